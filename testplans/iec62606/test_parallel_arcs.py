"""9.9.3: an arc across the line or to earth must be cleared within a count of arcing half-cycles."""

from hil.plan.setups import cable_cut, earth_arc, parallel_arc
from hil.plugin import clause


@clause("9.9.3.1")
def test_parallel_arc(bench, test_current):
    bench.expect_trip(parallel_arc(test_current))


@clause("9.9.3.2")
def test_cable_cutting(bench, test_current):
    bench.expect_trip(cable_cut(test_current))


@clause("9.9.3.3")
def test_arc_to_earth(bench, test_current):
    bench.expect_trip(earth_arc(test_current))
