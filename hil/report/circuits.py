"""Circuit diagrams, drawn from the branches and netlists that the simulator was given."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from reportlab.lib.colors import black, white
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Flowable

from hil.report import fonts
from hil.report.blocks import GREY, WIDTH, Heading, caption, write
from hil.report.findings import Findings, plain
from hil.report.plot import TICK, Figure, Pen

Keys = Mapping[str, Any]
Part = tuple[str, str]  # a symbol, and its label

WIRE = Pen(black, 0.7)
STEP, COLUMN, RAIL = 30.0, 96.0, 21.0  # the length of a part; the pitch of branches; the pitch of a netlist's nodes
UNITS = {"resistance_ohm": "Ω", "inductance_h": "H", "capacitance_f": "F"}
STAND_INS = {"R": "test resistor", "M": "masking load"}


def circuits(findings: Findings) -> Iterator[Flowable]:
    """Only those that were played."""
    basis, shots = findings.run.basis, [shot for shot in findings.played if shot.origin == "simulated"]
    used = {name for shot in shots for name in (shot.circuit, shot.masking_load)}
    if drawn := {name: keys for name, keys in basis.get("circuits", {}).items() if name in used}:
        yield Heading("Circuits")
        yield caption(
            "Each is drawn from the data that the simulator solved. R is set for the case's test current, and M is the "
            f"case's load. Supply: {plain(basis.get('supply', {}))}. Arc: {plain(basis.get('arc')) or 'its defaults'}."
        )
    for name, keys in drawn.items():
        yield Heading(f"Circuit {name}: {keys['title']}", 2)
        yield circuit(keys["branch"])
        arcs = [f" This arc: {plain(branch['arc'])}." for branch in _walk(keys["branch"]) if branch.get("arc")]
        yield caption(f"Provenance: {keys['provenance']}.{''.join(arcs)}")
    if loads := {name: keys for name, keys in basis.get("loads", {}).items() if name in used}:
        yield Heading("Loads")
        yield caption(
            "Each rail is a node, and each numbered box an element. Wires join only at dots. "
            "Values are for 230 V and 50 Hz, and the simulator scales them to any other supply."
        )
    for keys in loads.values():
        yield Heading(f"{keys['title']}: {keys['rating']}", 2)
        yield netlist(keys["element"])
        lines = [f"{number}  {_element(element)}" for number, element in enumerate(keys["element"], 1)]
        lines += [f"Settings: {plain(keys['settings'])}"] if keys.get("settings") else []
        yield caption("\n".join([*lines, f"Provenance: {keys['provenance']}."]))


def circuit(branches: Sequence[Keys]) -> Figure:
    """A ladder: the supply, any branches on its side, the device, and the branches behind it."""
    before = [branch for branch in branches if branch.get("side") == "supply"]
    behind = [branch for branch in branches if branch.get("side") != "supply"]
    top = STEP * max(2, *map(_depth, branches)) + 8
    scale = min(1.0, WIDTH / (130 + COLUMN * sum(map(_breadth, branches))))

    def paint(canvas: Canvas) -> None:
        canvas.scale(scale, scale)
        WIRE.use(canvas)
        device_x = 64 + COLUMN * sum(map(_breadth, before))
        canvas.line(10, 2, 10, top)
        _fan(canvas, before, 70, 10, top)
        _fan(canvas, behind, device_x + 66, 10, top)
        canvas.line(10, 2, device_x + 66 + COLUMN * (sum(map(_breadth, behind)) - 1), 2)
        _symbol(canvas, 10, top / 2, "supply", "supply")
        canvas.setFillColor(white)
        canvas.rect(device_x, top - 7, 42, 14, fill=1)
        write(canvas, device_x + 21, top - 2.5, "device", TICK, "centre", bold=True)

    return Figure((top + 9) * scale, paint)


def _fan(canvas: Canvas, branches: Sequence[Keys], x: float, from_x: float, top: float) -> None:
    """Branches side by side, from a wire at `top` down to the neutral."""
    for branch in branches:
        parts = _parts(branch)
        end = top - STEP * len(parts) if branch.get("branch") else 2
        canvas.lines([(from_x, top, x, top), (x, top, x, end)])
        for place, (symbol, label) in enumerate(parts):
            _symbol(canvas, x, top - STEP * (place + 0.5), symbol, label)
        _fan(canvas, branch.get("branch", ()), x, x, end)
        x += COLUMN * _breadth(branch)


def _parts(branch: Keys) -> list[Part]:
    parts = [("box", f"line {values}")] if (values := _values(branch)) else []
    parts += [("switch", "switch")] * ("on_s" in branch) + [("arc", "arc")] * ("arc" in branch)
    if isinstance(load := branch.get("load"), str):
        parts.append((load, STAND_INS.get(load, "")))
    elif load:
        words = [load["type"].replace("_", " "), load.get("setting"), _values(load)]
        words += [f"× {load['scale']:g}"] if "scale" in load else []
        parts.append(("capacitor" if load["type"] == "capacitor" else "box", ", ".join(filter(None, words))))
    return parts


def _symbol(canvas: Canvas, x: float, y: float, symbol: str, label: str) -> None:
    canvas.setFillColor(white)
    if symbol == "supply":
        canvas.circle(x, y, 8, fill=1)
        write(canvas, x, y - 3.4, "~", 11, "centre")
    elif symbol == "capacitor":
        canvas.rect(x - 7, y - 2, 14, 4, stroke=0, fill=1)
        canvas.lines([(x - 7, y + side, x + 7, y + side) for side in (-2, 2)])
    elif symbol in ("arc", "switch"):
        canvas.rect(x - 2, y - 7, 4, 14, stroke=0, fill=1)
        flash = [(x, y + 6, x - 4, y - 1), (x - 4, y - 1, x + 4, y + 1), (x + 4, y + 1, x, y - 6)]
        canvas.lines(flash if symbol == "arc" else [(x, y - 7, x - 7, y + 6)])
        canvas.setFillColor(black)
        for side in (-7, 7):
            canvas.circle(x, y + side, 1.2, fill=1)
    else:
        canvas.rect(x - 5.5, y - 9, 11, 18, fill=1)
        write(canvas, x, y - 2.5, "" if symbol == "box" else symbol, TICK, "centre", bold=True)
    lines = fonts.wrapped(label, COLUMN - 24, TICK)
    for number, line in enumerate(lines):
        write(canvas, x + 11, y - 2.3 + 7.5 * ((len(lines) - 1) / 2 - number), line, TICK)


def netlist(elements: Sequence[Keys]) -> Figure:
    inner = [node for element in elements for node in element["nodes"] if node not in ("line", "neutral")]
    heights = {node: 4 + RAIL * n for n, node in enumerate(reversed([*dict.fromkeys(["line", *inner, "neutral"])]))}
    pitch = min(46.0, (WIDTH - 70) / len(elements))

    def paint(canvas: Canvas) -> None:
        WIRE.use(canvas)
        for node, y in heights.items():
            last = max((n for n, element in enumerate(elements) if node in element["nodes"]), default=0)
            canvas.line(44, y, 66 + pitch * last, y)
            write(canvas, 40, y - 2.3, node, TICK, "right", colour=GREY)
        for number, element in enumerate(elements):
            x, ends = 66 + pitch * number, [heights[node] for node in element["nodes"]]
            canvas.line(x, ends[0], x, ends[1])
            canvas.setFillColor(black)
            for y in ends:
                canvas.circle(x, y, 1.3, fill=1)
            canvas.setFillColor(white)
            canvas.rect(x - 5.5, max(ends) - RAIL / 2 - 5.5, 11, 11, fill=1)
            write(canvas, x, max(ends) - RAIL / 2 - 2.3, str(number + 1), TICK, "centre")

    return Figure(heights["line"] + 4, paint)


def _element(element: Keys) -> str:
    behaviour = dict(element.get("behaviour", {}))
    kind = behaviour.pop("kind", "")
    charge = f"charged to {element['charged_v']:g} V" if element.get("charged_v") else ""
    said = [_values(element), charge, f"{kind} ({plain(behaviour)})" if behaviour else kind]
    return f"{element.get('name') or kind}, {' to '.join(element['nodes'])}: {', '.join(filter(None, said))}"


def _values(keys: Keys) -> str:
    def engineering(value: float, unit: str) -> str:
        power = 0 if unit == "Ω" and value < 1000 else min(max(math.floor(math.log10(value) / 3), -4), 2)
        return f"{value / 1000**power:.4g}\N{NO-BREAK SPACE}{'pnµm kM'[power + 4].strip()}{unit}"

    return ", ".join(engineering(keys[key], unit) for key, unit in UNITS.items() if keys.get(key))


def _walk(branches: Sequence[Keys]) -> Iterator[Keys]:
    for branch in branches:
        yield branch
        yield from _walk(branch.get("branch", ()))


def _breadth(branch: Keys) -> int:
    return sum(map(_breadth, branch.get("branch", ()))) or 1


def _depth(branch: Keys) -> int:
    return len(_parts(branch)) + max(map(_depth, branch.get("branch", ())), default=0)
