"""The plan must fail each of these, for the right reason."""

import pytest

from tests.plans import detectors

PLAN = "testplans/iec62606"
SOME = "(sudden and 16A) or (hand_tool and not masking_load) or hand_tool-B"


def reasons(run, clause):
    return [shot["reason"] for shot in run.shots if shot["clause"] == clause and shot["verdict"] == "fail"]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("NEVER", {"9.9.2.2": "no trip in", "9.9.4.2": "no trip in"}),
        ("TIMER", {"9.9.5": "unwanted trip at 650 ms, with no arc"}),
        ("A_SECOND_LATE", {"9.9.2.2": "late: tripped in 1", "9.9.4.2": "late: tripped in 1"}),
        ("ANY_CHANGE_OF_RMS", {"9.9.5": "with no arc"}),
        ("ANY_HIGH_FREQUENCY", {"9.9.4.2": "before the arc began", "9.9.5": "with no arc"}),
    ],
)
def test_a_faulty_device_fails(run_plan, write_device, name, expected):
    run = run_plan(PLAN, "-k", SOME, dut=write_device(getattr(detectors, name)), repeat=1)
    assert (run.status, run.run["verdict"]) == (1, "fail")
    for clause, words in expected.items():
        [reason] = reasons(run, clause)
        assert words in reason
    assert "Traceback" not in run.output


def test_backdating_a_late_trip_does_not_save_it(run_plan, write_device):
    run = run_plan(PLAN, "-k", "sudden and 32A", dut=write_device(detectors.BACKDATES, rated_current_a=32))
    assert [shot["verdict"] for shot in run.shots] == ["fail"] * 3
    assert all(reason.startswith("late") for reason in reasons(run, "9.9.2.2"))
    assert any("backdated" in reason for reason in reasons(run, "9.9.2.2"))


def test_a_device_blind_to_parallel_arcs_fails_that_clause_alone(run_plan, write_device):
    run = run_plan(PLAN, "-k", "not disturbing", dut=write_device(detectors.BLIND_TO_PARALLEL_ARCS), repeat=1)
    assert {shot["clause"] for shot in run.shots if shot["verdict"] == "fail"} == {"9.9.3.1", "9.9.3.2", "9.9.3.3"}
    assert all("arcing half-cycles; the limit is" in reason for reason in reasons(run, "9.9.3.2"))
