"""What customers complain of: a device must hold through all of it."""

from hil.plugin import clause


@clause("bounce")
def test_switch_bounce(bench, nuisance):
    bench.expect_hold(nuisance)


@clause("plugging")
def test_plugging_in(bench, nuisance):
    bench.expect_hold(nuisance)


@clause("inverters")
def test_inverter_load(bench, nuisance):
    bench.expect_hold(nuisance)


@clause("dips")
def test_voltage_dips(bench, nuisance):
    bench.expect_hold(nuisance)


@clause("distortion")
def test_distorted_supply(bench, nuisance):
    bench.expect_hold(nuisance)


@clause("long-run")
def test_loads_switching_at_random(bench, nuisance):
    bench.expect_hold(nuisance)
