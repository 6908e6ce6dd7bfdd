from hil.plan.setups import masked_arc, parallel_arc, series_arc
from hil.plugin import clause


@clause("9.9.2.2")
def test_series(bench, test_current):
    bench.expect_trip(series_arc(test_current))


@clause("9.9.3.1")
def test_parallel(bench, test_current):
    bench.expect_trip(parallel_arc(test_current))


@clause("9.9.4.2")
def test_masking(bench, masking_load, configuration, setting):
    bench.expect_trip(masked_arc(masking_load, configuration, setting))
