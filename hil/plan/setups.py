"""The set-ups that a test passes to `bench.expect_trip` or `bench.expect_hold`."""

from dataclasses import replace

from hil.plan.simulated import Sequence, Simulated

STARTING = "starting"  # the setting of a load whose arc comes during its start-up


def series_arc(test_current: float) -> Simulated:
    return _resistive("series_arc", "series", test_current)


def load_onto_arc(test_current: float) -> Simulated:
    return _resistive("load_onto_arc", "series", test_current, "load_on")


def closing_onto_arc(test_current: float) -> Simulated:
    return _resistive("closing_onto_arc", "series", test_current, "power_up")


def arc_at_limits(test_current: float, supply_ratio: float, temperature_c: float) -> Simulated:
    name = f"arc_at_limits/{test_current:g}A/{supply_ratio:g}Un/{temperature_c:g}C"
    return Simulated(name, "series", current_a=test_current, supply_ratio=supply_ratio, temperature_c=temperature_c)


def parallel_arc(test_current: float) -> Simulated:
    return replace(_resistive("parallel_arc", "parallel", test_current), fault=True)


def cable_cut(test_current: float) -> Simulated:
    return replace(_resistive("cable_cut", "cable-cut", test_current), fault=True)


def earth_arc(test_current: float) -> Simulated:
    return replace(_resistive("earth_arc", "earth", test_current), fault=True)


def arc_behind_filter(test_current: float) -> Simulated:
    return _resistive("arc_behind_filter", "emi-filter", test_current)


def arc_on_long_line(test_current: float) -> Simulated:
    return _resistive("arc_on_long_line", "long-line", test_current)


def neighbouring_arc(test_current: float) -> Simulated:
    return _resistive("neighbouring_arc", "cross-talk", test_current)


def masked_arc(masking_load: str, configuration: str, setting: str | None = None) -> Simulated:
    return Simulated(
        "/".join(filter(None, ("masked_arc", masking_load, setting, configuration))),
        configuration,
        "starting" if setting == STARTING else "sudden",
        masking_load=masking_load,
        setting=setting,
        configuration=configuration,
    )


def disturbing_load(masking_load: str, setting: str | None = None) -> Simulated:
    name = "/".join(filter(None, ("disturbing_load", masking_load, setting)))
    return Simulated(name, "load", "cycling", masking_load=masking_load, setting=setting)


def _resistive(name: str, circuit: str, current_a: float, sequence: Sequence = "sudden") -> Simulated:
    return Simulated(f"{name}/{current_a:g}A", circuit, sequence, current_a)
