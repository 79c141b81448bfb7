// Puts the page together.

const report = JSON.parse(document.getElementById("data").textContent);
const details = el("div", { class: "cards" });
const chooser = menu("Problem", report.problems.map((p) => p.title), 0, showProblem);

function headline(p) {
  const figure = (value, note, tone) => el("div", {}, el("b", { class: tone }, value), el("span", { class: "dim" }, note));
  const tried = p.costs.length - p.counts.not_measured, wins = p.outcome === "winner";
  const valid = p.space.valid == null ? "" : ` of ${p.space.estimated ? "about " : ""}${count(p.space.valid)} valid`;
  return el("section", { id: "headline", class: "wide" },
    el("div", { class: "figures" },
      p.best && figure(speedup(p.best.speedup), p.best.interval && wins ? `speed-up; 99%: ${interval(p.best)}` : "speed-up", wins ? "good" : null),
      figure(time(p, p.best?.time_ms), p.outcome),
      figure(time(p, p.baseline?.time_ms), "baseline"),
      p.gflops > 0 && figure(digits(p.gflops), "GFLOP/s"),
      figure(count(tried), `tried${valid}`),
      figure(count(tried - p.counts.ok), "failed")),
    p.best && el("code", {}, p.best.label),
    p.outcome === "baseline stays" && el("div", { class: "dim" }, "No candidate was shown to be faster than the baseline."),
    p.why && el("pre", { class: "bad" }, p.why));
}

function showProblem(index) {
  const p = report.problems[index];
  const charts = p.best_so_far.length ? [spreadCard(p), progressCard(p), effectsCard(p), heatCard(p)] : [];
  chooser.selectedIndex = index;
  details.replaceChildren();
  fill(details, {}, [headline(p), raceCard(p), charts, driftCard(p), failuresCard(p), tableCard(p)]);
}

function problemCell(index) {
  const choose = () => { showProblem(index); scrollTo(0, 0); };
  return el("td", { class: "left" }, el("button", { class: "plain", click: choose }, report.problems[index].title));
}

function outcomesCard() {
  const titles = ["problem", "baseline", "best", "speed-up", "99% interval", "outcome", "configuration"];
  const table = el("table", { class: "full" },
    el("thead", {}, el("tr", {}, titles.map((title, i) => el("th", { class: i % 6 ? null : "left" }, title)))),
    el("tbody", {}, report.problems.map((p, i) => el("tr", {}, problemCell(i),
      [time(p, p.baseline?.time_ms), time(p, p.best?.time_ms), speedup(p.best?.speedup), interval(p.best ?? {}), p.outcome]
        .map((text) => el("td", {}, text)),
      el("td", { class: "left" }, el("code", {}, p.best?.label))))));
  return card("outcomes", "All problems", null, el("div", { class: "scroll" }, table), true);
}

function matrixCard(matrix, index) {
  if (!matrix.configs.length) return null;
  const letter = (i) => String.fromCharCode(65 + i);
  const cell = (share) => (share == null ? el("td", { class: "dim" }, "-") : share === 0 ? el("td", { class: "bad" }, "failed")
    : el("td", { style: heatStyle(2 * (1 - share)) }, `${Math.round(100 * share)}%`));
  const table = el("table", { class: "heat" },
    el("thead", {}, el("tr", {}, el("th", {}), matrix.configs.map((c, i) => el("th", { title: c.label }, letter(i))))),
    el("tbody", {}, matrix.configs[0].shares.map((_, row) => el("tr", {},
      problemCell(matrix.first_problem + row), matrix.configs.map((c) => cell(c.shares[row]))))));
  const legend = matrix.configs.map((c, i) => el("div", {},
    el("b", {}, `${letter(i)} `), el("code", {}, c.label), el("span", { class: "dim" }, ` ${c.role}`)));
  return card(`matrix${index}`, "Problems by configurations", "Each configuration's speed, as a share of the problem's best.",
    [el("div", { class: "scroll" }, table), legend], true);
}

fill(document.getElementById("report"), {}, [
  el("header", {}, el("h1", {}, report.name),
    el("span", { class: "dim" }, `${count(report.work.compiled)} compiled and ${count(report.work.timed)} timed in this run`),
    report.problems.length > 0 && chooser),
  !report.complete && el("p", { class: "warning" }, "The run has not ended, so these results are partial."),
  report.warnings.map((warning) => el("p", { class: "warning" }, `Warning: ${warning}`)),
  details,
  report.problems.length > 1 && el("div", { class: "cards" }, outcomesCard(), report.matrices.map(matrixCard)),
]);
if (report.problems.length) showProblem(0);
