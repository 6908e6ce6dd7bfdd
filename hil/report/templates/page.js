// What the pages share: tables that are filled with text only, and axes on a canvas.
const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const colours = { ink: "#17335c", pass: "#0d6629", fail: "#b31212", amber: "#8f5600", rule: "#e6e8eb", text: "#333" };
const fixed = (value, scale, digits) => (value == null ? "" : (value * scale).toFixed(digits));

function addRow(body, cells, choose) {
  const row = body.insertRow();
  for (const [text, className] of cells) Object.assign(row.insertCell(), { textContent: text, className: className ?? "" });
  if (choose) {
    row.tabIndex = 0;
    row.onfocus = () => {
      body.querySelector("[aria-selected]")?.removeAttribute("aria-selected");
      row.setAttribute("aria-selected", "true");
      choose();
    };
    row.onclick = row.onfocus;
    row.onkeydown = (event) => {
      const next = { ArrowDown: row.nextElementSibling, ArrowUp: row.previousElementSibling }[event.key];
      if (next) { event.preventDefault(); next.focus(); }
    };
  }
  return row;
}

function ticks(low, high, most) {
  const least = (high - low) / most, decade = 10 ** Math.floor(Math.log10(least));
  const step = [1, 2, 5, 10].map((m) => m * decade).find((s) => s >= least), found = [];
  for (let n = Math.ceil(low / step); n * step <= high; n++) found.push(+(n * step).toPrecision(10));
  return found;
}

// Clears the canvas, draws a grid, and clips to it. `xText` labels a tick, or returns "" to leave it out.
function axes(canvas, [x0, x1], [y0, y1], xLabel, yLabel, xText = String) {
  const ratio = devicePixelRatio, width = canvas.clientWidth, height = canvas.clientHeight;
  canvas.width = width * ratio;
  canvas.height = height * ratio;
  const pen = canvas.getContext("2d"), left = 56, right = width - 24, top = 8, bottom = height - 36;
  const x = (value) => left + ((value - x0) / (x1 - x0)) * (right - left);
  const y = (value) => bottom - ((value - y0) / (y1 - y0)) * (bottom - top);
  const line = (points, colour, thick = 1, dash = []) => {
    Object.assign(pen, { strokeStyle: colour, lineWidth: thick, lineJoin: "round" });
    pen.setLineDash(dash);
    pen.beginPath();
    for (const [a, b] of points) pen.lineTo(x(a), y(b));
    pen.stroke();
  };
  pen.scale(ratio, ratio);
  Object.assign(pen, { font: "12px system-ui, sans-serif", fillStyle: colours.text, textAlign: "center" });
  for (const tick of ticks(x0, x1, Math.max(2, width / 110)).filter((t) => xText(t) !== "")) {
    line([[tick, y0], [tick, y1]], colours.rule);
    pen.fillText(xText(tick), x(tick), bottom + 15);
  }
  pen.fillText(xLabel, (left + right) / 2, height - 4);
  pen.save();
  pen.rotate(-Math.PI / 2);
  pen.fillText(yLabel, -(top + bottom) / 2, 12);
  pen.restore();
  pen.textAlign = "right";
  for (const tick of ticks(y0, y1, 8)) {
    line([[x0, tick], [x1, tick]], colours.rule);
    pen.fillText(tick, left - 5, y(tick) + 4);
  }
  pen.strokeStyle = "#888";
  pen.beginPath();
  pen.rect(left, top, right - left, bottom - top);
  pen.stroke();
  pen.clip();
  pen.textAlign = "left";
  const at = (event) => x0 + ((event.clientX - canvas.getBoundingClientRect().left - left) / (right - left)) * (x1 - x0);
  return { pen, x, y, line, at, top };
}
