"""Makes a device of any .tflite or LightGBM model. The device file's `[options]` say how to use it."""

from __future__ import annotations

import importlib
from bisect import bisect_right
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hil.detectors.windows import NO_CURRENT_A, VotingDetector, min_max

MAX_WINDOW = 10_000_000
MAX_AMONG = 10_000

SCALINGS: dict[str, Callable[[Any], Any]] = {
    "none": lambda window: window,
    "min_max": min_max,
    "peak": lambda window: window / max(np.abs(window).max(), 1e-9),
    "standard": lambda window: (window - window.mean()) / max(window.std(), 1e-9),
}
FEATURES: dict[str, Callable[[Any], Any]] = {
    "samples": lambda window: window,
    "spectrum": lambda window: np.abs(np.fft.rfft(window)),
    # Imported when used, since it needs numba.
    "vmd_svd": lambda window: importlib.import_module("hil.detectors.vmd_lightgbm").features(window),
}


class OwnModel(VotingDetector):
    def __init__(
        self,
        model: str,
        window: int,
        scaling: str,
        arc_classes: Sequence[int],
        votes: int | Sequence[Sequence[float]],
        among: int | None = None,
        step: int | None = None,
        gain: float = 1.0,
        offset: float = 0.0,
        features: str = "samples",
        threshold: float | None = None,
        no_current_a: float = NO_CURRENT_A,
    ) -> None:
        window = _whole("window", window, 2, MAX_WINDOW)
        self.scale, self.extract = _one_of("scaling", scaling, SCALINGS), _one_of("features", features, FEATURES)
        self.gain, self.offset = _number("gain", gain), _number("offset", offset)
        self.no_current_a = _number("no_current_a", no_current_a)
        self.model = _loaded(model)
        if (given := self.row(np.linspace(-1, 1, window, dtype=np.float32)).size) != self.model.inputs:
            raise ValueError(f"{model} takes {self.model.inputs} values, but `window` and `features` give it {given}")

        classes = max(2, self.model.outputs)
        if not isinstance(arc_classes, (list, tuple)):
            raise ValueError(f"`arc_classes` is {arc_classes!r}; expected a list, such as [1]")
        self.arc_classes = {_whole("arc_classes", number, 0, classes - 1) for number in arc_classes}
        if not 0 < len(self.arc_classes) < classes:
            raise ValueError(f"`arc_classes` must name some of the model's {classes} classes, and not all")
        if threshold is None and self.model.outputs == 1:
            raise ValueError(f"{model} has one output, so give `threshold`: 0.5 for a probability, 0 for log-odds")
        self.threshold = None if threshold is None else _number("threshold", threshold)

        self.currents_a, self.counts = _votes_by_current(votes)
        self.in_a_row = among is None
        among = max(self.counts) if among is None else _whole("among", among, max(self.counts), MAX_AMONG)
        super().__init__(window, window if step is None else _whole("step", step, 1, window), self.counts[0], among)

    def row(self, window_a: NDArray[np.float32]) -> NDArray[np.float32]:
        return np.asarray(self.extract(self.scale(window_a) * self.gain + self.offset), np.float32)

    def sees_arc(self, window_a: NDArray[np.float32]) -> bool:
        if np.ptp(window_a) < self.no_current_a:
            return False
        scores = self.model(self.row(window_a))
        if np.isnan(scores).any():  # which would read as "no arc", and pass every hold
            raise ValueError("the model answered NaN: check `scaling`")
        if self.threshold is None:
            return int(scores.argmax()) in self.arc_classes
        if len(scores) == 1:
            return int(scores[0] > self.threshold) in self.arc_classes
        return bool(scores[list(self.arc_classes)].sum() > self.threshold)

    def trips(self, window_a: NDArray[np.float32]) -> bool:
        super().trips(window_a)
        if self.in_a_row and not self.recent[-1]:
            self.recent.clear()
        self.votes = self.counts[bisect_right(self.currents_a, float(window_a @ window_a / self.window) ** 0.5) - 1]
        return sum(self.recent) >= self.votes


def _loaded(path: str) -> Any:
    if path.lower().endswith(".tflite"):
        from hil.detectors.tflite import TfliteModel

        return TfliteModel(path)
    from hil.detectors.booster import BoosterModel

    return BoosterModel(path)


def _votes_by_current(votes: Any) -> tuple[list[float], list[int]]:
    rows = votes if isinstance(votes, (list, tuple)) else [[0, votes]]
    if all(isinstance(row, (list, tuple)) and len(row) == 2 for row in rows):
        currents_a = [_number("votes", row[0]) for row in rows]
        if currents_a[:1] == [0] and currents_a == sorted(set(currents_a)):
            return currents_a, [_whole("votes", row[1], 1, MAX_AMONG) for row in rows]
    raise ValueError(f"`votes` is {votes!r}; expected a number, or [amperes, number] pairs that rise from 0 A")


def _whole(key: str, value: Any, least: int, most: int) -> int:
    if type(value) is not int or not least <= value <= most:
        raise ValueError(f"`{key}` has {value!r}; expected a whole number from {least} to {most}")
    return value


def _number(key: str, value: Any) -> float:
    if type(value) not in (int, float) or not np.isfinite(value):
        raise ValueError(f"`{key}` has {value!r}; expected a number")
    return float(value)


def _one_of(key: str, name: Any, choices: dict[str, Callable[[Any], Any]]) -> Callable[[Any], Any]:
    if (chosen := str(name).lower().replace("-", "_")) not in choices:
        raise ValueError(f"`{key}` is {name!r}; expected one of {', '.join(choices)}")
    return choices[chosen]
