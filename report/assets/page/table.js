// The table of candidates. It sorts and filters indices, and shows a page of them.

const PAGE_ROWS = 100;
const COMPARISONS = {
  "<=": (a, b) => a <= b, ">=": (a, b) => a >= b, "<": (a, b) => a < b, ">": (a, b) => a > b,
  "!=": (a, b) => a !== b, "==": (a, b) => a === b, "=": (a, b) => a === b,
};

// `order` sorts a column, `value` is what a filter compares, and `text` is shown.
function tableColumns(p) {
  const failure = (i) => p.failures[p.causes[i]];
  const status = (i) => failure(i)?.status ?? "ok";
  const costValue = (i) => (p.costs[i] == null ? NaN : costName(p) === "rate" ? 1000 / p.costs[i] : p.costs[i]);
  const parameter = (f) => ({
    name: f.name,
    order: (i) => f.column[i],
    value: (i) => f.values[f.column[i]].value,
    text: (i) => f.values[f.column[i]].label,
  });
  const cause = (i) => failure(i)?.cause ?? "";
  return [
    { name: "try", order: (i) => i, value: (i) => i + 1, text: (i) => String(i + 1) },
    { name: costName(p), order: (i) => p.costs[i], value: costValue, text: (i) => cost(p, p.costs[i]) },
    ...p.parameters.map(parameter),
    { name: "status", order: status, value: status, text: status, searched: true },
    ...(p.failures.length ? [{ name: "cause", order: cause, value: cause, text: cause, searched: true }] : []),
  ];
}

// A word is NAME=VALUE, NAME<VALUE and so on, or else text to look for.
function wordTest(word, columns) {
  const [, name, operator, wanted] = word.match(/^([^<>=!]+)(<=|>=|!=|==|<|>|=)(.+)$/) || [];
  const column = columns.findLast((c) => c.name === name) || columns.find((c) => c.name.toLowerCase() === name?.toLowerCase());
  if (!column) {
    const lower = word.toLowerCase(), searched = columns.slice(2);
    return (i) => searched.some((c) => (c.searched ? c.text(i).toLowerCase().includes(lower) : c.text(i).toLowerCase() === lower));
  }
  const compare = COMPARISONS[operator], number = Number(wanted);
  return (i) => (typeof column.value(i) === "number" ? compare(column.value(i), number) : compare(column.text(i), wanted));
}

function selectRows(p, columns, view) {
  const words = view.filter.replace(/\s*(<=|>=|!=|==|<|>|=)\s*/g, "$1").split(/\s+/).filter(Boolean);
  const tests = words.map((word) => wordTest(word, columns));
  const keys = p.costs.map((_, i) => columns[view.column].order(i));
  const rows = [...p.costs.keys()].filter((i) => tests.every((test) => test(i)));
  // What has no figure goes last, either way.
  return rows.sort((a, b) => (keys[a] == null) - (keys[b] == null) || view.direction * ((keys[a] > keys[b]) - (keys[a] < keys[b])));
}

function tableCard(p) {
  if (!p.costs.length) return null;
  const columns = tableColumns(p), view = { filter: "", column: 1, direction: 1, first: 0, rows: [] };
  const body = el("tbody", {}), place = el("span", { class: "dim", role: "status" });
  const side = (column) => (column.name === "cause" && column.searched ? "left" : null);
  const turn = (pages) => () => { view.first += pages * PAGE_ROWS; show(); };
  const back = el("button", { click: turn(-1) }, "Previous"), forth = el("button", { click: turn(1) }, "Next");
  const input = el("input", {
    type: "search",
    "aria-label": "Filter",
    placeholder: `Filter: ${p.parameters[0]?.name ?? "try"}>=4 status=ok, or a word of a cause`,
    input: () => select({ filter: input.value }),
  });
  const heads = columns.map((column, i) => el("th", { class: side(column) }, el("button", {
    class: "plain",
    click: () => select({ column: i, direction: view.column === i ? -view.direction : 1 }),
  }, column.name)));

  function show() {
    const rows = view.rows.slice(view.first, view.first + PAGE_ROWS), end = view.first + rows.length;
    body.replaceChildren(...rows.map((i) => el("tr", { class: p.causes[i] < 0 ? null : "bad" },
      columns.map((column) => el("td", { class: side(column) }, column.text(i))))));
    place.textContent = `${count(Math.min(view.first + 1, end))} to ${count(end)} of ${count(view.rows.length)}`;
    back.disabled = view.first === 0;
    forth.disabled = end === view.rows.length;
  }

  function select(change) {
    Object.assign(view, change, { first: 0 });
    view.rows = selectRows(p, columns, view);
    for (const head of heads) head.removeAttribute("aria-sort");
    heads[view.column].setAttribute("aria-sort", view.direction > 0 ? "ascending" : "descending");
    show();
  }

  select({});
  return card("candidates", "Candidates", null, [
    el("div", { class: "controls" }, input, place, back, forth),
    el("div", { class: "scroll" }, el("table", { class: "full" }, el("thead", {}, el("tr", {}, heads)), body)),
  ], true);
}
