"""9.9.4: no load, filter or length of cable may hide a series arc."""

from hil.plan.setups import arc_behind_filter, arc_on_long_line, masked_arc, series_arc
from hil.plugin import clause


@clause("9.9.4.2")
def test_with_no_masking_load(bench, test_current):
    bench.expect_trip(series_arc(test_current))


@clause("9.9.4.2")
def test_masking_load(bench, masking_load, configuration, setting):
    bench.expect_trip(masked_arc(masking_load, configuration, setting))


@clause("9.9.4.3")
def test_emi_filter(bench, test_current):
    bench.expect_trip(arc_behind_filter(test_current))


@clause("9.9.4.4")
def test_line_impedance(bench, test_current):
    bench.expect_trip(arc_on_long_line(test_current))
