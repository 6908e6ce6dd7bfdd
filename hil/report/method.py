"""How the results were got: method, limits, decision rule, equipment and uncertainty."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from reportlab.platypus import Flowable

from hil.report.blocks import Heading, Text, caption, facts, table
from hil.report.findings import Findings, plain

ON_THE_COVER = ("name", "serial_number", "version", "identity", "rated_voltage_v", "rated_current_a", "mains_hz")


def method(findings: Findings) -> Iterator[Flowable]:
    yield Heading("Method")
    yield from map(Text, findings.wording("method"))
    if times := findings.run.basis.get("table"):
        yield Heading("Limits", 1)
        factor = findings.run.basis.get("limit_factor", 1)
        yield _limits(times, "Longest break time, ms", [1000 * factor * limit_s for limit_s in times["limits_s"]])
        yield caption(
            f"{findings.standard['title']}, {times['name']}, for {times['voltage_v']:g} V. Its currents flow "
            f"{times['currents_flow'].replace('_', ' ')}, and between them the limit is interpolated linearly. "
            f"Provenance: {times['provenance']}."
        )
    counts = findings.standard.get("parallel")
    if counts and any(shot.limit_half_cycles for shot in findings.standing):
        yield _limits(counts, "Most arcing half-cycles", counts["half_cycles"])
        yield caption(
            f"{findings.standard['title']}, {counts['name']}: within any {counts['window_s']:g} s, by prospective "
            f"current. Provenance: {counts['provenance']}."
        )
    yield Heading("Decision rule", 1)
    yield from map(Text, findings.wording("rule"))


def _limits(keys: Mapping[str, Any], name: str, limits: list[float]) -> Flowable:
    rows = [
        [title, *(f"{v:g}" for v in values)] for title, values in (("Current, A", keys["currents_a"]), (name, limits))
    ]
    return table(None, rows, (2.4, *[1] * len(limits)), centred=range(1, len(limits) + 1))


def equipment(findings: Findings) -> Iterator[Flowable]:
    run = findings.run
    yield Heading("Equipment and uncertainty")
    yield Heading("Bench and software", 1)
    yield facts(
        _named({key: value for key, value in run.bench.items() if key != "equipment"} | {"software": run.software})
    )
    if instruments := run.bench.get("equipment"):
        columns = list(dict.fromkeys(key for instrument in instruments for key in instrument))
        rows = [[plain(instrument.get(key) or "–") for key in columns] for instrument in instruments]
        yield table([_title(key) for key in columns], rows, [1] * len(columns))
    else:
        yield Text("The bench lists no instruments, so there are no serial numbers or calibration dates.")
    yield Heading("Settings of the device", 1)
    yield facts(
        {key: plain(value) for key, value in run.device.items() if key not in ON_THE_COVER and value is not None}
    )
    if timed := [shot for shot in findings.played if shot.uncertainty_s]:
        yield Heading("Uncertainty budget", 1)
        yield from map(Text, findings.wording("budget"))
        causes = dict.fromkeys(cause for shot in timed for cause in shot.budget_s)
        budget = {_title(cause): max(shot.budget_s.get(cause, 0) for shot in timed) for cause in causes}
        pairs = [(shot.uncertainty_s or 0, shot.limit_uncertainty_s or 0) for shot in timed]
        budget |= {
            "Expanded (k = 2), of the time": max(of_time for of_time, _ in pairs),
            "Expanded (k = 2), of the limit, through the error in current": max(of_limit for _, of_limit in pairs),
            "U, the two combined": max(math.hypot(*pair) for pair in pairs),
        }
        rows = [[cause, f"{size_s * 1000:.4f}"] for cause, size_s in budget.items()]
        yield table(("Cause", "Largest, ms"), rows, (4, 1), centred=(1,))


def _named(keys: Mapping[str, Any]) -> dict[str, str | None]:
    return {
        _title(key): "\n".join(map(plain, value)) if isinstance(value, list) else plain(value)
        for key, value in keys.items()
        if value not in (None, "", [], {})
    }


def _title(key: str) -> str:
    return (key[:1].upper() + key[1:]).replace("_", " ")
