import numpy as np
import pytest

from hil.circuit.four_branch import RANGES, latin_hypercube
from hil.circuit.scenario import Scenario
from hil.circuit.solver import solve
from hil.config import load
from hil.plan.home import Home
from tests.conftest import ROOT

# Table 1 of the VMD-LightGBM paper.
WATTS = {
    "water_dispenser": 550,
    "kettle": 1500,
    "bathroom_heater": 1000,
    "vacuum_cleaner": 1500,
    "air_conditioner": 1600,
    "refrigerator": 600,
    "washing_machine": 160,
    "fluorescent_lamp": 800,
    "induction_cooker": 2100,
    "microwave_oven": 1150,
    "laptop": 140,
    "led_lamp": 120,
}


@pytest.mark.parametrize("name", WATTS)
def test_each_appliance_draws_its_rated_power(name):
    branch = {"load": load(Home, ROOT / "fixtures/household.toml").appliances[name].keys(230)}
    keys = {"duration_s": 1, "settle_s": 1, "step_s": 1e-5, "supply": {"resistance_ohm": 0.2}, "branch": [branch]}
    solution = solve(Scenario.model_validate(keys))
    assert np.mean(solution.current.samples * solution.voltage.samples) == pytest.approx(WATTS[name], rel=0.05)


def test_a_latin_hypercube_has_one_state_in_each_slice_of_each_axis():
    low, high = np.array(RANGES).T
    slices = ((latin_hypercube(24, np.random.default_rng(0)) - low) / (high - low) * 24).astype(int)
    assert (np.arange(24) == np.sort(slices, axis=0).T).all()
    assert len({tuple(column) for column in slices.T}) == len(RANGES)
