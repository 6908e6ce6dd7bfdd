"""The tests of UL 1699 that have a counterpart in IEC 62606, against UL's tables."""

from hil.plan import setups
from hil.plugin import clause


@clause("clearing")
def test_arc_clearing_time(bench, test_current):
    bench.expect_trip(setups.series_arc(test_current))


@clause("interruption")
def test_arc_interruption(bench, test_current):
    bench.expect_trip(setups.parallel_arc(test_current))


@clause("point-contact")
def test_point_contact_arc(bench, test_current):
    bench.expect_trip(setups.cable_cut(test_current))


@clause("masking")
def test_with_no_masking_load(bench, test_current):
    bench.expect_trip(setups.series_arc(test_current))


@clause("masking")
def test_masking_load(bench, masking_load, configuration, setting):
    bench.expect_trip(setups.masked_arc(masking_load, configuration, setting))


@clause("emi-filter")
def test_emi_filter(bench, test_current):
    bench.expect_trip(setups.arc_behind_filter(test_current))


@clause("line-impedance")
def test_line_impedance(bench, test_current):
    bench.expect_trip(setups.arc_on_long_line(test_current))


@clause("unwanted")
def test_cross_talk(bench, test_current):
    bench.expect_hold(setups.neighbouring_arc(test_current))


@clause("unwanted")
def test_disturbing_load(bench, masking_load, setting):
    bench.expect_hold(setups.disturbing_load(masking_load, setting))
