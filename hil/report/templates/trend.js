// The trend page: the cases of one series of runs, and the chosen one's margin in each.
let series, chosen;

function draw() {
  const { runs, changes } = series, known = chosen.margins.filter((m) => m != null);
  const range = [Math.min(0, ...known) - 12, 100];
  const frame = axes($("trend"), [-0.5, runs.length - 0.5], range, "Runs, in order", "Margin, % of the limit",
    (n) => runs[n]?.started_at.slice(0, 10) ?? "");
  $("chosen").textContent = chosen.case;
  frame.line([[-1, 0], [runs.length, 0]], "#000", 2);
  for (const n of changes) frame.line(range.map((y) => [n - 0.5, y]), colours.amber, 1, [5, 4]);
  frame.line(chosen.margins.map((m, n) => [n, m]).filter(([, m]) => m != null), colours.ink);
  Object.assign(frame.pen, { textAlign: "center", textBaseline: "middle" });
  [...chosen.marks].forEach((mark, n) => {
    const [sign, colour] = { P: ["●", colours.pass], F: ["✕", colours.fail] }[mark] ?? ["□", colours.amber];
    frame.pen.fillStyle = colour;
    if (mark !== " ") frame.pen.fillText(sign, frame.x(n), frame.y(chosen.margins[n] ?? range[0] + 5));
  });
}

function show() {
  series = data[$("series").value];
  const { runs, changes } = series, flaky = new Map(Object.entries(series.flaky));
  $("about").textContent = `Runs: ${runs.length}. Changes of firmware: ${changes.length}. Flaky cases: ${flaky.size}.`;
  $("runs").replaceChildren();
  for (const [n, run] of [...runs.entries()].reverse()) {
    addRow($("runs"), [[run.id], [run.firmware.slice(0, 8) + (changes.includes(n) ? " (changed)" : "")], [run.seed, "number"], [run.verdict, run.verdict]]);
  }
  const cases = series.cases.map((c) => {
    const margins = c.shares.map((share) => (share == null ? null : 100 * (1 - share))), known = margins.filter((m) => m != null);
    return { ...c, margins, least: known.length ? Math.min(...known) : null, failed: c.marks.split("F").length - 1 };
  });
  cases.sort((a, b) => b.failed - a.failed || (a.least ?? 101) - (b.least ?? 101));
  $("cases").replaceChildren();
  cases.map((c) => addRow(
    $("cases"),
    [[c.case], [fixed(c.margins.at(-1), 1, 0), "number"], [fixed(c.least, 1, 0), "number"], [c.failed || "", "number fail"], [flaky.get(c.case) ?? ""]],
    () => { chosen = c; draw(); },
  ))[0]?.onclick();
}

data.forEach(({ name }, n) => $("series").add(new Option(name, n)));
$("series").onchange = show;
onresize = () => chosen && draw();
show();
