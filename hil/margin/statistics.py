"""From a campaign's shots to chances of passing, with exact 95 % bounds."""

import math
from array import array
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from scipy import special

from hil.margin.records import Campaign, Edge, MarginCase, Piece, Trial

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Chance:
    estimate: float
    low: float
    high: float

    @classmethod
    def of(cls, passed: int, tried: int) -> "Chance":
        """Clopper and Pearson's two-sided interval."""
        tail = (1 - CONFIDENCE) / 2
        low = special.betaincinv(passed, tried - passed + 1, tail) if passed else 0.0
        high = special.betaincinv(passed + 1, tried - passed, 1 - tail) if passed < tried else 1.0
        return cls(passed / tried, float(low), float(high))

    def __pow__(self, times: int) -> "Chance":
        return Chance(self.estimate**times, self.low**times, self.high**times)

    def __str__(self) -> str:
        """Rounded outwards."""
        return f"{self.estimate:.1%} ({math.floor(self.low * 1000) / 10:g} to {math.ceil(self.high * 1000) / 10:g})"


@dataclass
class CaseMargin:
    """An error or an inconclusive shot counts as not passed."""

    case: MarginCase
    tried: int = 0
    missed: set[int] = field(default_factory=set)  # the numbers of the shots that did not pass
    shares: "array[float]" = field(default_factory=lambda: array("f"))
    worst: Trial | None = None

    @property
    def shot(self) -> Chance:
        return Chance.of(self.tried - len(self.missed), self.tried)

    @property
    def whole(self) -> Chance:
        return self.shot**self.case.repeats


@dataclass(frozen=True)
class Margins:
    campaign: Campaign
    fingerprint: dict[str, str]
    cases: list[CaseMargin]  # weakest first
    rounds: int  # independent plays of every case with all its repeats
    plan: Chance | None
    healthy_h: float
    nuisance_trips: int
    errors: int
    edges: list[Edge]

    @property
    def complete(self) -> bool:
        return sum(case.tried for case in self.cases) == len(self.campaign.cases) * self.campaign.job.shots

    @property
    def nuisance_per_h(self) -> tuple[float, float] | None:
        """The rate, and its one-sided upper bound for a Poisson process."""
        if not self.healthy_h:
            return None
        bound = float(special.gammaincinv(self.nuisance_trips + 1, CONFIDENCE))
        return self.nuisance_trips / self.healthy_h, bound / self.healthy_h


def _badness(trial: Trial) -> tuple[bool, float, int]:
    missed = trial.verdict != "pass"
    return missed, trial.share if trial.share is not None else math.inf if missed else 0.0, -trial.number


def summarise(campaign: Campaign, pieces: Iterable[Piece]) -> Margins:
    cases = {case.case: CaseMargin(case) for case in campaign.cases}
    played: Counter[int] = Counter()  # shots by round
    healthy_s, nuisance_trips, errors, edges, fingerprint = 0.0, 0, 0, {}, {}
    for piece in pieces:
        fingerprint = piece.fingerprint
        if piece.edge:
            edges[piece.id] = piece.edge
        for trial in piece.trials:
            own = cases[piece.case or ""]
            own.tried += 1
            played[(trial.number - 1) // own.case.repeats] += 1
            errors += trial.verdict == "error"
            if trial.verdict != "pass":
                own.missed.add(trial.number)
            if trial.share is not None:
                own.shares.append(trial.share)
            if own.case.expect == "hold":
                healthy_s, nuisance_trips = healthy_s + trial.duration_s, nuisance_trips + trial.tripped
            own.worst = max(trial, own.worst or trial, key=_badness)

    # A round is one sitting of the whole plan, so the share of rounds passed is a plain binomial.
    whole = {n for n, count in played.items() if count == sum(case.repeats for case in campaign.cases)}
    spoilt = {(number - 1) // own.case.repeats for own in cases.values() for number in own.missed}
    tried = [own for own in cases.values() if own.tried]
    return Margins(
        campaign,
        fingerprint,
        sorted(tried, key=lambda own: (own.shot.estimate, -max(own.shares, default=0.0), own.case.case)),
        len(whole),
        Chance.of(len(whole - spoilt), len(whole)) if whole else None,
        healthy_s / 3600,
        nuisance_trips,
        errors,
        [edges[name] for name in sorted(edges, key=lambda name: (name != "edge/lowest-arc", name))],
    )
