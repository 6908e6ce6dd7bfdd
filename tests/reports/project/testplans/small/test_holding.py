from hil.plan.setups import neighbouring_arc
from hil.plugin import clause


@clause("9.9.5")
def test_cross_talk(bench, test_current):
    bench.expect_hold(neighbouring_arc(test_current))
