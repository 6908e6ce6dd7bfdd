"""Plays a plan's cases on an open bench, and records each shot before the next begins."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cache, partial
from itertools import islice
from typing import Any

from hil.bench.bench import Bench
from hil.case import Case, Stimulus, shot_seed
from hil.errors import HilError
from hil.measure.capture import Capture
from hil.plan.attempts import attempts
from hil.plan.plan import Entry, Plan
from hil.plan.shooting import make_stimulus, unplayed
from hil.results.folder import RunFolder
from hil.results.recorder import Recorder
from hil.results.records import Shot
from hil.results.resume import last_word
from hil.results.signals import Signals
from hil.results.trace import Trace

AHEAD = 2  # stimuli in the making, each on a thread: a large circuit takes longer to solve than to play


class Runner:
    def __init__(self, plan: Plan, bench: Bench, folder: RunFolder, *, keep_failures: bool = False) -> None:
        """The folder holds the run's record and, if the run is resumed, its earlier shots."""
        run, shots = folder.read()
        self.plan, self.bench, self.folder, self.keep_failures = plan, bench, folder, keep_failures
        self.seed, self.device = run.seed, plan.conditions.device
        self.excluded = {case: exclusion.reason for exclusion in run.exclusions for case in exclusion.cases}
        self.earlier = last_word(shots) if run.resumed_at else {}
        self.recorder = Recorder(folder)
        self.maker = ThreadPoolExecutor(AHEAD, "stimulus")
        self.coming: dict[tuple[str, int], Future[Stimulus]] = {}

    def play(
        self,
        entry: Entry,
        node_id: str = "",
        replay: Callable[[int], str | None] = lambda repeat: None,
        only: int | None = None,
        then: Entry | None = None,
    ) -> list[Shot]:
        """The last attempt at each repeat. `then` is the case likely to follow, to be made while this one plays."""
        case = self.plan.case(entry)
        shots = {n: shot for n in _repeats(entry, only) if (shot := self._settled(entry, n))}
        due = self._due(entry, only)
        if reason := self.excluded.get(case.id) or case.waiver:
            verdict = "not_tested" if case.id in self.excluded else "not_applicable"
            shots |= {n: self.recorder.add(unplayed(case, verdict, reason, repeat=n, node_id=node_id)) for n in due}
            due = []
        for place, repeat in enumerate(due, 1):
            coming = self.coming.pop((case.id, repeat), None)
            made = coming.result if coming else cache(partial(self._make, case, repeat))
            self._make_ahead(islice(self._following(case, due[place:], then, only), AHEAD))
            shots[repeat] = self._attempts(case, made, repeat, node_id=node_id, replay=replay(repeat))
        return [shots[repeat] for repeat in sorted(shots)]

    def close(self) -> None:
        self.maker.shutdown(cancel_futures=True)
        self.recorder.close()

    def _settled(self, entry: Entry, repeat: int) -> Shot | None:
        """What a resumed run has already recorded, unless that may be tried again."""
        shot = self.earlier.get((entry.id, repeat))
        return shot if shot and not shot.may_be_retried else None

    def _due(self, entry: Entry, only: int | None) -> list[int]:
        return [repeat for repeat in _repeats(entry, only) if not self._settled(entry, repeat)]

    def _following(
        self, case: Case, left: Sequence[int], then: Entry | None, only: int | None
    ) -> Iterator[tuple[Case, int]]:
        yield from ((case, repeat) for repeat in left)
        if then and then.id not in self.excluded:
            with suppress(HilError):  # its own test will say so
                if not (case := self.plan.case(then)).waiver:
                    yield from ((case, repeat) for repeat in self._due(then, only))

    def _make_ahead(self, shots: Iterable[tuple[Case, int]]) -> None:
        stale, self.coming = self.coming, {}
        for case, repeat in shots:
            key = (case.id, repeat)
            self.coming[key] = stale.pop(key) if key in stale else self.maker.submit(self._make, case, repeat)
        for future in stale.values():
            future.cancel()

    def _make(self, case: Case, repeat: int) -> Stimulus:
        return make_stimulus(case, shot_seed(self.seed, case.id, repeat), self.device)

    def _attempts(self, case: Case, made: Callable[[], Stimulus], repeat: int, **keys: Any) -> Shot:
        earlier = self.earlier.get((case.id, repeat))
        first, seed = earlier.attempt + 1 if earlier else 1, shot_seed(self.seed, case.id, repeat)
        for shot, capture in attempts(self.plan, self.bench, case, seed, made, first, repeat=repeat, **keys):
            stored = self._keep(shot, made(), capture) if capture else self.recorder.add(shot)
        return stored

    def _keep(self, shot: Shot, stimulus: Stimulus, capture: Capture) -> Shot:
        if self.keep_failures and shot.verdict == "fail":
            name = f"failures/{re.sub(r'[^A-Za-z0-9.-]+', '_', shot.case)[:80].lstrip('.')}_{stimulus.seed:012x}.npz"
            signals = Signals.of(stimulus.current, capture.current, capture.tripped, capture.start_s, shot.duration_s)
            signals.save(self.folder.path / name)
            shot = shot.model_copy(update={"signals": name})
        return self.recorder.add(shot, Trace.of(capture.current, capture.start_s, shot.arc_onset_s, shot.trip_at_s))


def _repeats(entry: Entry, only: int | None) -> list[int]:
    return [repeat for repeat in range(1, entry.repeats + 1) if only in (None, repeat)]
