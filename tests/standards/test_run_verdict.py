import pytest

from hil.results.records import Exclusion, RequiredCase, Run, Shot
from hil.results.verdict import judge_run, worst

REQUIRED = [RequiredCase(case=name, clause="1", title="", expect=name, repeats=2) for name in ("trip", "hold")]
WHOLE = [Shot(case=name, expect=name, repeat=n, verdict="pass", reason="") for name in ("trip", "hold") for n in (1, 2)]


def judged(shots, **keys):
    keys = {"required": REQUIRED, "exclusions": (), "finished_at": "now", "objections": (), **keys}
    return judge_run(Run.model_construct(**keys), shots)


def but(place, **keys):
    return [shot.model_copy(update=keys) if n == place else shot for n, shot in enumerate(WHOLE)]


def test_a_whole_run_passes():
    assert judged(WHOLE) == ("pass", ())
    assert judged(but(3, verdict="not_applicable")) == ("pass", ())


@pytest.mark.parametrize("place", range(4))
@pytest.mark.parametrize(
    ("keys", "verdict", "why"),
    [
        ({"verdict": "fail"}, "fail", "1 shot failed"),
        ({"verdict": "error"}, "incomplete", "1 shot in error"),
        ({"verdict": "inconclusive"}, "incomplete", "1 shot inconclusive"),
        ({"verdict": "not_tested"}, "incomplete", "1 of 2 required cases not run in full"),
        ({"repeat": 3}, "incomplete", "1 of 2 required cases not run in full"),
        ({"case": "other"}, "incomplete", "1 of 2 required cases not run in full"),
    ],
)
def test_any_one_shot_spoils_it(place, keys, verdict, why):
    found, [shortfall] = judged(but(place, **keys))
    assert (found, shortfall[: len(why)]) == (verdict, why)


def test_a_hold_does_not_stand_for_a_required_trip():
    assert judged(but(0, expect="hold"))[0] == "incomplete"


def test_an_exclusion_excuses_its_own_cases_but_not_the_want_of_any_trip():
    def without(name):
        exclusion = Exclusion(clause="1", cases=[name], reason="", declared_by="plan")
        return judged([shot for shot in WHOLE if shot.case != name], exclusions=[exclusion])

    assert without("hold") == ("pass", ())
    assert without("trip") == ("incomplete", ("no shot showed that the device can trip in time",))


def test_an_unfinished_run_or_an_objection_bars_a_pass():
    assert judged(WHOLE, finished_at=None) == ("incomplete", ("the run did not finish",))
    assert judged(WHOLE, objections=("expired",)) == ("incomplete", ("expired",))


@pytest.mark.parametrize(
    ("first", "verdict"),
    [
        ({"verdict": "error", "fault": "bench"}, "pass"),
        ({"verdict": "error", "fault": "device"}, "incomplete"),
        ({"verdict": "inconclusive"}, "incomplete"),
        ({"verdict": "fail"}, "fail"),
    ],
)
def test_a_second_attempt_replaces_only_a_bench_error(first, verdict):
    assert judged([WHOLE[0].model_copy(update=first), *but(0, attempt=2)])[0] == verdict


def test_failures_are_counted_and_the_worst_shot_names_a_case():
    failed, broken, unsure = (but(0, verdict=verdict)[0] for verdict in ("fail", "error", "inconclusive"))
    assert judged([*WHOLE, failed, failed])[1] == ("2 shots failed",)
    shots = [*WHOLE, unsure, broken, failed]
    assert [worst(shots[:n]) for n in (4, 5, 6, 7)] == ["pass", "inconclusive", "error", "fail"]
