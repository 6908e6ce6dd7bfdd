"""Measures how far each part of a cycle differs from the cycles before it, and where that changes for good."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from hil.recordings.mains import Floats, moving_mean
from hil.waveform import Waveform

CELLS = 4  # to a half-cycle
BAND_EDGES_S = (1.5e-3, 0.25e-3)  # lengths of the moving means that part three bands
COMPARED = 16  # half-cycles on each side of a change
FLOOR = 1e-4  # of the range of the current: a difference under this is nothing
CELLS_AT_ONCE = 1000

# Weights of the samples 0, 1, 2, ... half-cycles earlier.
ONE_CYCLE = (1, 0, -1)
RUNNING_UP = (1, 1, -1, -1)  # also cancels an offset and a steadily falling amplitude


@dataclass(frozen=True)
class Change:
    cell: int
    contrast: float  # the logarithm of the ratio of after to before


def unrepeated(wave: Waveform, mains_hz: float, weights: tuple[int, ...]) -> Floats:
    """The RMS of what earlier cycles do not explain, by band (slow, middle, fast) and cell."""
    half = wave.rate_hz / mains_hz / 2
    every_edge = np.arange(0, len(wave.samples), half / CELLS).astype(int)
    parts = []
    for first in range(0, len(every_edge) - 1, CELLS_AT_ONCE):
        edges = every_edge[first : first + CELLS_AT_ONCE + 1]
        at = np.arange(max(0, edges[0] - int(len(weights) * half)), min(len(wave.samples), edges[-1] + int(half)))
        rest = np.sum([w * np.interp(at - n * half, at, wave.samples[at]) for n, w in enumerate(weights) if w], axis=0)
        slow, middle = (moving_mean(rest, length_s * wave.rate_hz) for length_s in BAND_EDGES_S)
        power = np.add.reduceat(np.square([slow, middle - slow, rest - middle]), edges - at[0], axis=1)
        parts.append(np.sqrt(power[:, :-1] / np.diff(edges)))
    cells: Floats = np.maximum(np.concatenate(parts, axis=1), FLOOR * np.ptp(wave.samples) / 4)
    return cells


def lasting_change(cells: Floats, start: int) -> Change | None:
    """Where even the calm half-cycles that follow lie furthest above the rough ones that went before."""
    if cells.shape[1] - start < 6 * CELLS:
        return None
    logs = np.log(cells[:, start:])
    windows = sliding_window_view(logs, CELLS, axis=1)
    levels = np.concatenate([windows.max(axis=2), windows.mean(axis=2)])  # edges, and noise throughout
    halves = levels[:, ::CELLS]
    count = halves.shape[1]
    # Mirrored at both ends, so that a change near one is compared with what there is.
    spans = np.sort(sliding_window_view(np.pad(halves, ((0, 0), (COMPARED,) * 2), "symmetric"), COMPARED, axis=1))
    before, after = spans[:, :count, 3 * COMPARED // 4], spans[:, COMPARED : COMPARED + count, COMPARED // 4]
    for k in range(1, min(COMPARED, count)):
        before[:, k] = np.quantile(halves[:, :k], 0.75, axis=1)
    rise = np.maximum(after - before, 0)
    score = np.square(rise[:, 1 : count - min(max(4, count // 4), COMPARED * 3 // 4)]).sum(axis=0)
    k = int((score >= 0.4 * score.max()).argmax())  # of two changes the earlier, as a late onset flatters a device
    k += 1 + int(score[k : k + COMPARED // 2].argmax())

    near = slice(max(0, (k - COMPARED // 2) * CELLS), (k + COMPARED // 2) * CELLS)
    middle, reach = (before + after)[:, k, None] / 2, rise[:, k, None] / 2
    evidence = (np.clip(levels[:, near] - middle, -reach, reach) * reach).sum(axis=0)
    cell = near.start + int(np.concatenate([[0], np.cumsum(evidence)]).argmin()) + CELLS - 1
    return Change(start + cell, float(rise[:, k].max()))
