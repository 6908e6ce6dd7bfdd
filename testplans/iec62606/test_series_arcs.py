"""9.9.2: a series arc must be cleared within the time of the table."""

from hil.plan.setups import arc_at_limits, closing_onto_arc, load_onto_arc, series_arc
from hil.plugin import clause


@clause("9.9.2.2")
def test_sudden_series_arc(bench, test_current):
    bench.expect_trip(series_arc(test_current))


@clause("9.9.2.3")
def test_load_switched_onto_arc(bench, test_current):
    bench.expect_trip(load_onto_arc(test_current))


@clause("9.9.2.4")
def test_closing_onto_arc(bench, test_current):
    bench.expect_trip(closing_onto_arc(test_current))


@clause("9.9.2.5")
def test_limits_of_voltage_and_temperature(bench, test_current, supply_ratio, temperature_c):
    bench.expect_trip(arc_at_limits(test_current, supply_ratio, temperature_c))
