// Elements, figures and axes. Text only ever enters the page as text nodes.

const SVG = document.getElementById("blank").namespaceURI;

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value != null) node.setAttribute(name, value);
  }
  for (const child of children.flat(3)) {
    if (child != null && child !== false) node.append(child);
  }
  return node;
}

const el = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const shape = (tag, attributes, ...children) => fill(document.createElementNS(SVG, tag), attributes, children);
const tip = (text) => shape("title", {}, text);

function card(id, title, note, content, wide) {
  return el("section", { id, class: wide ? "wide" : null },
    el("h2", {}, title), note && el("p", { class: "dim" }, note), content);
}

function menu(label, names, chosen, change) {
  const node = el("select", { "aria-label": label, change: () => change(node.selectedIndex) },
    names.map((name) => el("option", {}, name)));
  node.selectedIndex = chosen;
  return node;
}

const count = (n) => n.toLocaleString("en-US");
const digits = (x) => (Math.abs(x) >= 1000 ? x.toFixed(0) : x.toPrecision(3));
const speedup = (x) => (x == null ? "-" : `${x.toFixed(2)}\u00d7`);
const interval = (e) => (e.interval ? `${e.interval[0].toFixed(2)} to ${e.interval[1].toFixed(2)}` : "-");
const clip = (text, length) => (text.length > length ? `${text.slice(0, length - 1)}\u2026` : text);

function time(problem, ms) {
  if (ms == null) return "-";
  if (problem.is_rate) return digits(1000 / ms);
  const [size, unit] = [[1e3, "s"], [1, "ms"], [1e-3, "\u00b5s"]].find(([s]) => ms >= s * 0.9995) || [1e-6, "ns"];
  return `${digits(ms / size)} ${unit}`;
}

const hasObjective = (problem) => problem.cost === "objective";
const cost = (problem, x) => (x != null && hasObjective(problem) ? digits(x) : time(problem, x));
const costName = (problem) => (hasObjective(problem) ? "objective" : problem.is_rate ? "rate" : "time");

function linearTicks(low, high) {
  const rough = (high - low) / 5, power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((m) => m * power >= rough * 0.999);
  const first = Math.ceil(low / step);
  return [0, 1, 2, 3, 4, 5].map((i) => (first + i) * step).filter((x) => x <= high);
}

function logTicks(low, high) {
  if (high / low < 6) return linearTicks(low, high);
  const decades = Math.log10(high / low), ticks = [];
  for (let e = Math.floor(Math.log10(low)); e <= Math.log10(high); e += Math.ceil(decades / 6)) {
    for (const m of decades > 3 ? [1] : decades > 1.8 ? [1, 3] : [1, 2, 5]) ticks.push(m * 10 ** e);
  }
  return ticks.filter((x) => x >= low && x <= high);
}

// A range of values, which `share` maps onto 0..1. It is logarithmic if asked and possible.
function range(low, high, label, log) {
  if (!(high - low > Math.abs(low) * 1e-6)) {
    const margin = Math.abs(low) * 0.02 || 1;
    [low, high] = [low - margin, high + margin];
  }
  const f = log && low > 0 ? Math.log : (x) => x;
  return {
    label,
    ticks: (f === Math.log ? logTicks : linearTicks)(low, high),
    share: (x) => (f(x) - f(low)) / (f(high) - f(low)),
  };
}

const wholeRange = (low, high) => {
  const all = range(low, high, count);
  return { ...all, ticks: all.ticks.filter(Number.isInteger) };
};

// An empty chart with its axes. `x` and `y` place values; `add` draws.
function chart(title, across, up, { width = 570, height = 190, left = 58 } = {}) {
  const x = (value) => left + across.share(value) * (width - left - 22);
  const y = (value) => height - 22 - up.share(value) * (height - 36);
  const node = shape("svg", { class: "chart", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": title },
    up.ticks.map((tick) => [
      shape("line", { class: "rule", x1: left, x2: width - 22, y1: y(tick), y2: y(tick) }),
      shape("text", { x: left - 7, y: y(tick) + 4, "text-anchor": "end" }, up.label(tick)),
    ]),
    across.ticks.map((tick) => shape("text", { x: x(tick), y: height - 4, "text-anchor": "middle" }, across.label(tick))));
  return { node, x, y, top: 14, bottom: height - 22, add: (...shapes) => fill(node, {}, shapes) };
}

// From the colour of the best (0) to that of the worst (1), with ink to suit.
function heatStyle(share) {
  const s = Math.min(Math.max(share, 0), 1), light = 34 + 60 * Math.sqrt(s);
  return `background: hsl(216 ${70 - 25 * s}% ${light}%); color: ${light < 58 ? "#fff" : "#1b2029"}`;
}
