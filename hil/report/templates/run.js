// A run's page: the list of shots, and the waveform of the chosen one.
const NARROWEST_S = 1e-4;
let shot, points, view, frame, dragFrom, order = {};

const rounded = (_, value) => (typeof value === "number" && !Number.isInteger(value) ? +value.toPrecision(7) : value);

function unpack({ span: [from, to], step, codes }) {
  const samples = new Int16Array(Uint8Array.from(atob(codes), (c) => c.charCodeAt(0)).buffer);
  return Array.from(samples, (code, n) => [from + ((to - from) * n) / samples.length, code * step]);
}

function choose(chosen) {
  shot = chosen;
  $("chosen").textContent = `${shot.case}, shot ${shot.repeat}`;
  $("reason").textContent = `${shot.verdict}: ${shot.reason}`;
  $("keys").replaceChildren();
  for (const [key, value] of Object.entries(shot)) {
    const text = typeof value === "string" ? value : JSON.stringify(value, rounded);
    if (!["trace", "share", "deadline", "case", "reason"].includes(key) && !["[]", "{}", ""].includes(text)) addRow($("keys"), [[key, "number"], [text]]);
  }
  $("plot").hidden = !shot.trace;
  if (!shot.trace) return;
  // Every sample where they were kept, and the lows and highs elsewhere.
  const outline = unpack(shot.trace.outline), [from, to] = shot.trace.detail.span;
  points = [...outline.filter(([t]) => t < from), ...unpack(shot.trace.detail), ...outline.filter(([t]) => t > to)];
  zoom(...shot.trace.outline.span);
}

function zoom(from, to) {
  const [start, end] = shot.trace.outline.span;
  from = Math.min(Math.max(from, start), end - NARROWEST_S);
  view = [from, Math.max(Math.min(to, end), from + NARROWEST_S)];
  $("span").textContent = `${view[0].toFixed(4)} to ${view[1].toFixed(4)}`;
  draw();
}

function draw(dragTo) {
  const seen = points.filter((_, n) => (points[n + 1] ?? points[n])[0] >= view[0] && (points[n - 1] ?? points[n])[0] <= view[1]);
  const [low, high] = seen.reduce(([a, b], [, value]) => [Math.min(a, value), Math.max(b, value)], [Infinity, -Infinity]);
  const room = 0.12 * (high - low) || 1, range = seen.length ? [low - room, high + room] : [-1, 1];
  frame = axes($("wave"), view, range, "Time from the start of the replay, s", "Current, A");
  frame.line(seen, colours.ink);
  const events = [["arc onset", shot.arc_onset_s, colours.amber, [6, 3]], ["trip", shot.trip_at_s, colours.fail, []], ["limit", shot.deadline, "#000", [2, 3]]];
  events.forEach(([name, at, colour, dash], place) => {
    if (!Number.isFinite(at) || at < view[0] || at > view[1]) return;
    frame.line([[at, range[0]], [at, range[1]]], colour, 2, dash);
    const late = at > (view[0] + view[1]) / 2;
    Object.assign(frame.pen, { fillStyle: colour, textAlign: late ? "right" : "left" });
    frame.pen.fillText(name, frame.x(at) + (late ? -5 : 5), place === 1 ? frame.y(range[0]) - 6 : frame.top + 13 + 6 * place);
  });
  if (dragTo !== undefined) {
    frame.pen.fillStyle = "#17335c30";
    frame.pen.fillRect(frame.x(dragFrom), 0, frame.x(dragTo) - frame.x(dragFrom), 1000);
  }
}

function list() {
  const words = $("search").value.toLowerCase().split(/\s+/);
  const shown = data.filter((s) =>
    ["verdict", "clause"].every((key) => ["", s[key]].includes($(`by-${key}`).value)) &&
    words.every((word) => `${s.case} ${s.reason}`.toLowerCase().includes(word)));
  const { key, sign } = order;
  if (key) shown.sort((a, b) => (a[key] == null) - (b[key] == null) || sign * ((a[key] > b[key]) - (a[key] < b[key])));
  $("shots").replaceChildren();
  const rows = shown.map((s) => {
    const limit = s.limit_half_cycles ? `${s.half_cycles ?? "–"} of ${s.limit_half_cycles}` : fixed(s.limit_s, 1000, 1);
    const numbers = [s.repeat, fixed(s.test_current_a, 1, 1), s.share == null ? "" : fixed(s.trip_time_s, 1000, 1), limit, fixed(s.share, 100, 0)];
    return addRow($("shots"), [[s.case], ...numbers.map((text) => [text, "number"]), [s.verdict.replace("_", " "), s.verdict]], () => choose(s));
  });
  $("count").textContent = `${shown.length} of ${data.length} shots`;
  const first = rows[key ? 0 : Math.max(0, shown.findIndex((s) => s.verdict === "fail"))];
  first?.onclick();
  first?.closest(".scroll").scrollTo(0, first.offsetTop - 80);
}

for (const key of ["verdict", "clause"]) {
  for (const value of new Set(data.map((s) => s[key]))) $(`by-${key}`).add(new Option(key === "verdict" ? value.replace("_", " ") : value, value));
}
for (const button of document.querySelectorAll("[data-sort]")) {
  button.onclick = () => {
    order = { key: button.dataset.sort, sign: order.key === button.dataset.sort ? -order.sign : -1 };
    list();
  };
}
$("search").oninput = $("by-verdict").onchange = $("by-clause").onchange = list;
$("whole").onclick = $("wave").ondblclick = () => zoom(...shot.trace.outline.span);
$("detail").onclick = () => zoom(...shot.trace.detail.span);
$("wave").onwheel = (event) => {
  event.preventDefault();
  const at = frame.at(event), factor = event.deltaY > 0 ? 1.4 : 1 / 1.4;
  zoom(...view.map((edge) => at + (edge - at) * factor));
};
$("wave").onpointerdown = (event) => {
  dragFrom = frame.at(event);
  $("wave").setPointerCapture(event.pointerId);
};
$("wave").onpointermove = (event) => dragFrom !== undefined && draw(frame.at(event));
$("wave").onpointerup = (event) => {
  const ends = [dragFrom, frame.at(event)].sort((a, b) => a - b);
  dragFrom = undefined;
  frame.x(ends[1]) - frame.x(ends[0]) > 4 ? zoom(...ends) : draw();
};
onresize = () => shot?.trace && draw();
list();
