// The charts of one problem. Each function gives a card, or nothing if it has nothing to show.

const costRange = (p, low = p.spread.best, high = p.spread.worst) => range(low, high, (x) => cost(p, x), true);
const varying = (p) => p.parameters.filter((f) => f.values.length > 1).sort((a, b) => b.importance - a.importance);
const baselineCost = (p) => (hasObjective(p) ? null : p.baseline?.time_ms);

function entrants(p) {
  const others = p.finalists.filter((f) => f.label !== p.best.label);
  const all = [{ ...p.best, role: p.outcome }, ...others.map((f) => ({ ...f, role: f.tied ? "tied" : "finalist" }))];
  if (p.baseline && p.baseline.label !== p.best.label) all.push({ ...p.baseline, speedup: 1, role: "baseline" });
  return all;
}

function intervalBar(entrant, scale, isBest) {
  const x = (value) => 8 + 224 * scale.share(value);
  const [low, high] = entrant.interval || [];
  return shape("svg", { width: 240, height: 16, style: "display: block" },
    shape("line", { class: "mark", x1: x(1), x2: x(1), y1: 0, y2: 16 }),
    low != null && shape("line", { class: "range", x1: x(low), x2: x(high), y1: 8, y2: 8 }),
    entrant.speedup != null && shape("circle", { class: isBest ? "good" : "main", cx: x(entrant.speedup), cy: 8, r: 3.5 }));
}

function raceCard(p) {
  if (!p.best) return null;
  const all = entrants(p), ends = all.flatMap((e) => e.interval || e.speedup || []);
  const scale = range(Math.min(1, ...ends), Math.max(1, ...ends));
  const titles = ["", "configuration", p.is_rate ? "rate" : "time", "speed-up", "99% interval", ""];
  const table = el("table", { class: "full" },
    el("thead", {}, el("tr", {}, titles.map((title, i) => el("th", { class: i < 2 ? "left" : null }, title)))),
    el("tbody", {}, all.map((e, i) => el("tr", { class: i ? null : "good" },
      el("td", { style: "text-align: left" }, e.role), el("td", { class: "left" }, el("code", {}, e.label)),
      el("td", {}, time(p, e.time_ms)), el("td", {}, speedup(e.speedup)), el("td", {}, interval(e)),
      el("td", {}, intervalBar(e, scale, !i))))));
  return card("race", "Against the baseline", null, el("div", { class: "scroll" }, table), true);
}

function spreadCard(p) {
  const across = costRange(p), size = Math.min(Math.max(Math.ceil(2 * Math.sqrt(p.counts.ok)), 8), 48);
  const bins = new Array(size).fill(0);
  for (const x of p.costs) if (x != null) bins[Math.min(Math.max(Math.floor(across.share(x) * size), 0), size - 1)]++;
  const c = chart("Histogram", across, wholeRange(0, Math.max(...bins)));
  const left = 58, width = (570 - left - 22) / size, baseline = baselineCost(p);
  c.add(bins.map((n, i) => shape("rect",
    { class: "soft", x: left + i * width, width: width - 1, y: c.y(n), height: c.bottom - c.y(n) }, tip(`${count(n)} candidates`))));
  if (baseline != null) {
    const x = Math.min(Math.max(c.x(baseline), left), 548);
    c.add(shape("line", { class: "mark", x1: x, x2: x, y1: c.top - 2, y2: c.bottom }),
      shape("text", { x, y: 9, "text-anchor": "middle" }, "baseline"));
  }
  const { best, median, worst } = p.spread;
  return card("spread", `Spread of ${costName(p)}s`,
    `As first timed: best ${cost(p, best)}, median ${cost(p, median)}, worst ${cost(p, worst)}.`, c.node);
}

// One path holds every try, and a spot is drawn once: 30,000 elements would be slow.
function dotsPath(p, c) {
  const spots = new Set();
  p.costs.forEach((x, i) => x != null && spots.add(`M${Math.round(c.x(i + 1) / 2) * 2} ${Math.round(c.y(x) / 2) * 2}h0`));
  return shape("path", { class: "dots", d: [...spots].join("") });
}

function progressCard(p) {
  const steps = p.best_so_far, c = chart("Best so far", wholeRange(1, p.costs.length), costRange(p));
  const path = steps.map((s, i) => `${i ? "H" : "M"}${c.x(s.tries)}${i ? "V" : " "}${c.y(s.cost)}`).join("");
  c.add(dotsPath(p, c), shape("path", { class: "line", d: `${path}H${c.x(p.costs.length)}` }),
    steps.slice(-200).map((s) => shape("circle", { class: "main", cx: c.x(s.tries), cy: c.y(s.cost), r: 3 },
      tip(`try ${count(s.tries)}: ${cost(p, s.cost)}`))));
  return card("progress", "Best so far against tries",
    `The best came at try ${count(steps.at(-1).tries)} of ${count(p.costs.length)}.`, c.node);
}

function effectChart(p, factor, up) {
  const values = factor.values, every = Math.ceil(values.length / 6), shown = Math.min(values.length, 6);
  const across = {
    share: (i) => (i + 0.5) / values.length,
    ticks: [...values.keys()].filter((i) => i % every === 0),
    label: (i) => clip(values[i].label, Math.floor(30 / shown)),
  };
  const c = chart(`Effect of ${factor.name}`, across, up, { width: 270, height: 112 });
  const stride = Math.ceil(values.length / 200);
  values.forEach((v, i) => {
    if (i % stride) return;
    const x = c.x(i), text = `${factor.name}=${v.label}: best ${cost(p, v.best)}, median ${cost(p, v.median)}, ` +
      `${count(v.ok)} ok, ${count(v.failed)} failed`;
    c.add(shape("g", {}, tip(text), v.ok
      ? [shape("line", { class: "range", x1: x, x2: x, y1: c.y(v.best), y2: c.y(v.median) }),
        shape("circle", { class: "main", cx: x, cy: c.y(v.best), r: 3.5 })]
      : v.failed > 0 && shape("text", { class: "bad", x, y: c.top + 4, "text-anchor": "middle" }, "\u00d7")));
  });
  return c.node;
}

function effectsCard(p) {
  const factors = varying(p);
  if (!factors.length) return null;
  const high = factors.flatMap((f) => f.values).reduce((most, v) => Math.max(most, v.median ?? most), p.spread.best);
  const up = costRange(p, p.spread.best, high);
  return card("effects", "Which parameters matter, and how",
    "The share of the variation that each explains. A dot is a value's best, and its bar reaches the median.",
    el("div", { class: "effects" }, factors.map((f) => el("div", {},
      el("div", {}, el("code", {}, f.name), el("span", { class: "dim" }, ` ${Math.round(100 * f.importance)}%`)),
      el("div", { class: "meter" }, el("div", { style: `width: ${100 * f.importance}%` })),
      effectChart(p, f, up)))), true);
}

const MAX_HEAT_VALUES = 100;

function heatTable(p, down, across) {
  const rows = down.values.slice(0, MAX_HEAT_VALUES), columns = across.values.slice(0, MAX_HEAT_VALUES);
  const cells = rows.map(() => new Array(columns.length));
  p.costs.forEach((x, i) => {
    const row = cells[down.column[i]], at = across.column[i];
    if (row && at < columns.length && p.failures[p.causes[i]]?.status !== "not_measured") {
      row[at] = Math.min(row[at] ?? Infinity, x ?? Infinity);
    }
  });
  const scale = costRange(p, p.spread.best, Math.max(p.spread.best, ...cells.flat().filter(Number.isFinite)));
  const cell = (x) => (x == null ? el("td", {}) : x === Infinity ? el("td", { class: "bad" }, "failed")
    : el("td", { style: heatStyle(scale.share(x)), class: x === p.spread.best ? "top" : null }, cost(p, x)));
  const cut = Math.max(down.values.length, across.values.length) > MAX_HEAT_VALUES;
  return el("table", { class: "heat" },
    cut && el("caption", { class: "dim" }, `The first ${MAX_HEAT_VALUES} values of each`),
    el("thead", {}, el("tr", {}, el("th", {}), columns.map((v) => el("th", {}, v.label)))),
    el("tbody", {}, rows.map((v, r) => el("tr", {}, el("th", {}, v.label), Array.from(cells[r], cell)))));
}

function heatCard(p) {
  const factors = varying(p), chosen = [0, 1], holder = el("div", { class: "scroll" });
  if (factors.length < 2) return null;
  const redraw = () => holder.replaceChildren(heatTable(p, factors[chosen[0]], factors[chosen[1]]));
  const menus = ["Down", "Across"].map((label, i) => el("label", {}, `${label} `,
    menu(label, factors.map((f) => f.name), i, (index) => { chosen[i] = index; redraw(); })));
  redraw();
  return card("heat", "Heat map", `The best ${costName(p)} for each pair of values.`,
    [el("div", { class: "controls" }, menus), holder]);
}

function driftCard(p) {
  if (!p.baseline) return null;
  const tracks = p.baseline.checks.map((t) => ({ ...t, times: t.times_ms.filter((x) => x > 0) })).filter((t) => t.times.length > 1);
  const note = p.baseline.drift == null ? "" : `The baseline drifted by ${(100 * p.baseline.drift).toFixed(1)}%. `;
  if (!tracks.length) return card("drift", "Drift", `${note}This run has no series of baseline timings.`);
  const changes = tracks.map((t) => t.times.map((x) => 100 * (x / t.times[0] - 1)));
  const [low, high] = changes.flat().reduce(([a, b], x) => [Math.min(a, x), Math.max(b, x)], [-4, 4]);
  const c = chart("Drift", wholeRange(1, Math.max(...changes.map((t) => t.length))), range(low, high, (x) => `${+x.toFixed(1)}%`));
  const color = (i) => `hsl(${216 + 67 * i} 60% 52%)`;
  c.add([-3, 3].map((x) => shape("line", { class: "mark", x1: 58, x2: 548, y1: c.y(x), y2: c.y(x) })),
    changes.map((t, i) => shape("polyline",
      { class: "line", style: `stroke: ${color(i)}`, points: t.map((x, k) => `${c.x(k + 1)},${c.y(x)}`).join(" ") })));
  return card("drift", "Drift", `${note}Its time at each check, against the first:`,
    [c.node, el("div", { class: "controls" }, tracks.map((t, i) => el("span", { style: `color: ${color(i)}` }, t.device)))]);
}

const MAX_CAUSES = 200;

function failuresCard(p) {
  if (!p.failures.length) return null;
  const more = p.failures.length - MAX_CAUSES;
  return card("failures", "Failures by cause", more > 0 ? `${count(more)} rarer causes are only in the table.` : null,
    el("div", { class: "scroll" }, p.failures.slice(0, MAX_CAUSES).map((f) => el("details", {},
      el("summary", {}, el("b", {}, count(f.count)), " ", el("span", { class: "bad" }, f.status), ` ${f.cause} `,
        f.all_have && el("span", { class: "dim" }, `(with ${f.all_have})`)),
      el("code", {}, f.label), el("pre", {}, f.detail)))), true);
}
