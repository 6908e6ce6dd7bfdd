"""9.9.5: the device must hold when there is no arc in its own circuit."""

from hil.plan.setups import disturbing_load, neighbouring_arc
from hil.plugin import clause


@clause("9.9.5")
def test_cross_talk(bench, test_current):
    bench.expect_hold(neighbouring_arc(test_current))


@clause("9.9.5")
def test_disturbing_load(bench, masking_load, setting):
    bench.expect_hold(disturbing_load(masking_load, setting))
