"""Arcs that a standard does not try: often a small branch under a large healthy total."""

from hil.plugin import clause


@clause("load-alone")
def test_appliance_alone(bench, fault):
    bench.expect_trip(fault)


@clause("load-in-circuit")
def test_appliance_in_its_circuit(bench, fault):
    bench.expect_trip(fault)


@clause("circuit-alone")
def test_circuit_alone(bench, fault):
    bench.expect_trip(fault)


@clause("load-in-home")
def test_appliance_with_everything_on(bench, fault):
    bench.expect_trip(fault)


@clause("circuit-in-home")
def test_circuit_with_everything_on(bench, fault):
    bench.expect_trip(fault)


@clause("circuits-in-home")
def test_several_circuits_with_everything_on(bench, fault):
    bench.expect_trip(fault)


@clause("four-branch")
def test_four_branch_network(bench, fault):
    bench.expect_trip(fault)
