import pytest

from hil.circuit.solver import solve
from tests.benchmarks.timing import fastest_s
from tests.circuit.spice import TWINS

DURATION_S = 0.5


@pytest.mark.parametrize("name", ["resistive", "rectifier", "household"])
def test_the_solver_beside_ngspice_at_1_us(name, tmp_path):
    twin = TWINS[name]
    ours_s = fastest_s(lambda: solve(twin.scenario(DURATION_S)))
    theirs_s = fastest_s(lambda: twin.run_ngspice(DURATION_S, tmp_path), 2)
    print(f"\n{name}: {theirs_s / ours_s:.0f}x ngspice ({ours_s / DURATION_S:.3f} µs a step)")
    assert theirs_s / ours_s >= 20
