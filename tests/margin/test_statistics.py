import pytest
from scipy import stats

from hil.margin.edges import bisect
from hil.margin.records import Campaign, Job, MarginCase, Piece, Trial
from hil.margin.statistics import Chance, summarise


@pytest.mark.parametrize(("passed", "tried"), [(0, 5), (3, 3), (270, 300), (299, 300), (1, 1000)])
def test_bounds_are_clopper_and_pearsons(passed, tried):
    chance = Chance.of(passed, tried)
    assert (chance.low, chance.high) == pytest.approx(tuple(stats.binomtest(passed, tried).proportion_ci()))


def test_three_shots_pass_a_device_that_misses_one_in_ten_73_percent_of_the_time():
    assert (Chance.of(270, 300) ** 3).estimate == pytest.approx(0.729)


def margins_of(**verdicts):
    """A letter a shot: pass, fail, error or inconclusive."""
    names = {"p": "pass", "f": "fail", "e": "error", "i": "inconclusive"}
    cases = [MarginCase(case=name, expect="hold" if name == "hold" else "trip", repeats=3) for name in verdicts]
    job = Job(plan="p", seed=1, shots=9)
    campaign = Campaign(job=job, title="", device="", whole_plan=True, cases=cases, spread={}, started_at="")
    pieces = [
        Piece(
            id=name,
            fingerprint={},
            case=name,
            trials=[
                Trial(number=n, verdict=names[v], duration_s=400, tripped=(v == "f") == (name == "hold"), share=n / 10)
                for n, v in enumerate(letters, 1)
            ],
        )
        for name, letters in verdicts.items()
    ]
    return summarise(campaign, pieces)


def test_a_sitting_passes_only_if_every_shot_in_it_does():
    margins = margins_of(strong="ppppppppp", weak="pepppppip", hold="fpppppppp")
    assert (margins.rounds, margins.plan.estimate, margins.errors, margins.complete) == (3, 1 / 3, 1, True)
    assert [own.case.case for own in margins.cases] == ["weak", "hold", "strong"]
    assert [own.worst.number for own in margins.cases] == [8, 1, 9]
    assert margins.nuisance_per_h == pytest.approx((1, stats.chi2.ppf(0.95, 4) / 2))


def test_an_unfinished_sitting_is_no_sitting():
    margins = margins_of(first="ppppppppp", second="ppppp")
    assert (margins.rounds, margins.complete) == (1, False)
    assert margins_of(first="ppp", second="").plan is None


@pytest.mark.parametrize(("easy", "hard", "low", "high"), [(63, 0.5, 1.7, 1.87), (0.5, 60, 1.7 / 1.1, 1.7)])
def test_bisection_ends_on_the_passing_side_of_the_edge(easy, hard, low, high):
    assert low <= bisect(lambda value: (value >= 1.7) == (easy > hard), easy, hard) <= high
    assert bisect(lambda value: True, easy, hard) == hard
    assert bisect(lambda value: False, easy, hard) is None
