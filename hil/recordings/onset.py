"""Proposes when an arc began, from the voltage across it or else from the current alone.

In the current an arc shows as cycles that stop repeating, and stay so. A load that is switched changes one cycle.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from hil.recordings.break_time import gap_opens_s, resolution_s, stops_s
from hil.recordings.mains import Floats, thinned
from hil.recordings.unrepeated import CELLS, COMPARED, ONE_CYCLE, RUNNING_UP, Change, lasting_change, unrepeated
from hil.waveform import Waveform

CLEAR = math.log(2.0)  # the contrast of a change that an arc's own bursts and a load's own noise do not reach
FAINT = math.log(1.3)
RISE = 1.25  # a series arc lowers the current, so a rise by this ratio is a switch-on
START_UP = 1.2  # a current that falls by this ratio after its switch-on is a motor's
NEAR_ZERO_S = 0.3e-3  # around a zero of the supply, a gap has too little voltage to show
RUN_UP_S = 0.2  # at the least
KINK = 2.5  # a break in a run-up's smooth fall
ARC_DROP = 0.06  # more than a neighbour's start takes from a resistor's current, and less than an arc does
STEP = 0.04  # of the RMS current: the least change of shape that a steady arc makes
IRREGULAR = 0.012  # of the RMS current: how much an arc's edges differ from one cycle to the next


@dataclass(frozen=True)
class Onset:
    at_s: float
    uncertainty_s: float  # expanded, k = 2
    basis: str


def proposed_onset(current: Waveform, mains_hz: float, arc_voltage: Waveform | None = None) -> Onset | None:
    """None if nothing in it looks like an arc."""
    if arc_voltage is None:
        wave = thinned(current)
        # The silence after a break would pass for cycles that repeat again.
        return _from_current(wave.between(0, stops_s(wave, mains_hz, 0.0)), mains_hz)
    at_s = gap_opens_s(arc_voltage, current, mains_hz)
    return None if at_s is None else Onset(at_s, resolution_s(current) + NEAR_ZERO_S, "voltage appears across the gap")


def _from_current(wave: Waveform, mains_hz: float) -> Onset | None:
    half_s = 0.5 / mains_hz
    cell_s = half_s / CELLS
    if wave.duration_s < 10 * half_s or wave.rate_hz * cell_s < 1 or not np.ptp(wave.samples) > 0:
        return None
    cells, swing = unrepeated(wave, mains_hz, ONE_CYCLE), _swing(wave, mains_hz)
    best, on = lasting_change(cells, 2 * CELLS), _switch_on(swing, cells)
    change = best if best and best.contrast > CLEAR else None
    if on is not None and (change is None or change.cell > on - 2 * CELLS):
        running = swing[on // (2 * CELLS) + 1 :]
        if len(running) > 4 and running[:2].max() > START_UP * np.quantile(running[len(running) // 2 :], 0.9):
            return _in_start_up(wave, mains_hz, cells, on, running) if change else None
        change = change and Change(on, change.contrast)
    if _has_shoulders(wave.between(0, min(8 * half_s, change.cell * cell_s if change else math.inf))):
        # A calm arc that turns rough takes little more from the current. A dimmer's first arc takes much.
        before_a, after_a = _around(swing, change.cell if change else 0)
        rough = change or _is_irregular(cells[:, 2 * CELLS :], before_a / 3)
        if rough and on is None and after_a > (1 - ARC_DROP) * before_a:
            return Onset(0.0, half_s, "it has an arc's shoulders from its first cycle")
    if change:
        return _first_or_second(cells, swing, change, half_s)
    return _unclear(cells, float(swing.max()), best, on, half_s)


def _unclear(cells: Floats, rms_a: float, best: Change | None, on: int | None, half_s: float) -> Onset | None:
    """No change stands out: a noisy load hides it, the arc was there from the start, or it is a steady one."""
    cell_s = half_s / CELLS
    if _is_irregular(cells[:, 2 * CELLS :], rms_a):
        rough = 2 * CELLS + int((cells[1, 2 * CELLS :] >= np.quantile(cells[1, 2 * CELLS :], 0.97)).argmax())
        if best and best.contrast > FAINT and COMPARED * CELLS < best.cell <= rough + CELLS:
            return Onset((best.cell + 0.5) * cell_s, 4 * half_s, "the cycles repeat less well, under a load's noise")
        return Onset(0.0, rough * cell_s, "it is irregular, and shows no beginning")
    steps = np.flatnonzero(cells[0, 2 * CELLS :] > max(STEP * rms_a, 4 * np.quantile(cells[0], 0.75)))
    if len(steps) and on is None:
        return Onset((steps[0] + 2 * CELLS) * cell_s, half_s, "its shape changes once, as with a steady arc")
    return None


def _first_or_second(cells: Floats, swing: Floats, first: Change, half_s: float) -> Onset:
    """What came first was a noisy load if it took no current away, and regular cycles followed it."""
    cell_s, settled = half_s / CELLS, first.cell + 2 * CELLS + 2
    before_a, after_a = _around(swing, first.cell)
    second = lasting_change(cells, settled)
    if (
        second
        and second.contrast > 1.5 * CLEAR
        and after_a > (1 - ARC_DROP) * before_a
        and (after_a < RISE * before_a or second.cell - settled > 6 * CELLS)
        and not _is_irregular(cells[:, settled : second.cell + 1], after_a / 2)
    ):
        cell = _first_step(cells, settled, second.cell, after_a)
        doubt_s = (cell - first.cell) * cell_s if cell - first.cell < COMPARED * CELLS else 0.0
        return Onset((cell + 0.5) * cell_s, half_s + doubt_s, "the cycles stop repeating, after a load's switch-on")
    cell = _first_step(cells, 2 * CELLS, first.cell, before_a)
    # A series arc takes its share of the current at once. If that came later, a neighbour's start may have come first.
    burning = swing[cell // (2 * CELLS) + 3 :][:COMPARED]
    taken_a = before_a - np.quantile(burning, 0.75) if len(burning) else 0.0
    late = int((cells[0, cell:][: COMPARED * CELLS] > 0.6 * taken_a).argmax())
    if taken_a > 2 * ARC_DROP * before_a and late > CELLS:
        return Onset((cell + late) * cell_s, late * cell_s + half_s, "the current drops, soon after another change")
    rises = "the current rises, as a load's may too, and " * (after_a > RISE * before_a)
    # A burst of an arc that was already burning looks like a modest change, after few cycles or uneven ones.
    if not rises and cell > 2 * CELLS:
        is_soon, is_modest = cell < COMPARED // 2 * CELLS, first.contrast < 2 * CLEAR
        if (is_soon and first.contrast < 4 * CLEAR) or (
            is_modest and _is_irregular(cells[:, 2 * CELLS : cell], before_a)
        ):
            return Onset((cell + 0.5) * cell_s, (cell + 1) * cell_s, "it grows rough, but may have arced before")
    return Onset((cell + 0.5) * cell_s, half_s, f"{rises}the cycles stop repeating")


def _first_step(cells: Floats, start: int, clear: int, rms_a: float) -> int:
    """A change is clear by the cell `clear`, but the step with which it began may lie a little before."""
    start = max(start, clear - COMPARED // 2 * CELLS)
    usual = np.quantile(cells[0, max(start - COMPARED * CELLS, 0) : start], 0.5)
    slow = cells[0, start : clear + 1]
    steps = np.flatnonzero(slow > max(2 * STEP * rms_a, 5 * usual, 0.15 * slow.max(initial=0)))
    return start + int(steps[0]) if len(steps) else clear


def _in_start_up(wave: Waveform, mains_hz: float, cells: Floats, on: int, swing: Floats) -> Onset:
    """A motor's cycles differ anyway. If no change stands out, the arc may have come at any time in its run-up."""
    half_s = 0.5 / mains_hz
    cell_s, settled = half_s / CELLS, on + 3 * CELLS + 1
    smooth = unrepeated(wave, mains_hz, RUNNING_UP)
    run_up_s = max(RUN_UP_S, 2 * half_s * int((swing > START_UP * np.median(swing[len(swing) // 2 :])).argmin()))
    end = on + round(run_up_s / cell_s)
    for change in (lasting_change(cells, on + 2 * CELLS + 2), lasting_change(smooth, settled)):
        if (
            change
            and change.contrast > 2 * CLEAR
            and change.cell < end
            and _is_calm(smooth[:, settled:], change.cell - settled)
        ):
            return Onset((change.cell + 0.5) * cell_s, half_s, "the cycles stop repeating, after a load's switch-on")
    slow = smooth[0, settled:end]
    highs = sliding_window_view(slow, CELLS).max(axis=1)
    jumps = np.flatnonzero(slow[CELLS:] > KINK * np.minimum.accumulate(highs)[:-1])
    cell = settled + CELLS + int(jumps[0]) - 1 if len(jumps) else on + 3 * CELLS
    return Onset(cell * cell_s, max(cell - on, end - cell) * cell_s, "it lies somewhere in a motor's run-up")


def _swing(wave: Waveform, mains_hz: float) -> Floats:
    """The RMS of each whole cycle, without its mean."""
    edges = np.arange(0, len(wave.samples), wave.rate_hz / mains_hz).astype(int)
    mean, power = (np.add.reduceat(x, edges)[:-1] / np.diff(edges) for x in (wave.samples, np.square(wave.samples)))
    swing: Floats = np.sqrt(np.maximum(power - mean**2, 0))
    return swing


def _around(swing: Floats, cell: int) -> tuple[float, float]:
    """The current before a cell's cycle, and after it."""
    cycle = min(cell // (2 * CELLS), len(swing) - 2)
    return float(swing[max(cycle - 1, 0)]), float(np.median(swing[cycle + 1 : cycle + 4]))


def _has_shoulders(wave: Waveform) -> bool:
    """A sine spends as long in the lowest tenth of its height as in the next. A rectifier rests most of the time."""
    size = np.abs(wave.samples - wave.samples.mean())
    lowest, lower = (float(np.mean(size < share * size.max())) for share in (0.12, 0.24))
    return 2 * (lower - lowest) < lowest < 0.28


def _switch_on(swing: Floats, cells: Floats) -> int | None:
    """The cell in which the current first rises."""
    rises = np.flatnonzero(swing[1:] > RISE * np.maximum.accumulate(swing)[:-1] + 0.02 * swing.max())
    if not len(rises):
        return None
    near = slice(max(2, 2 * int(rises[0])) * CELLS, 2 * (int(rises[0]) + 2) * CELLS)
    highest, usual = cells[0, near].max(), np.median(cells[0, max(0, near.start - COMPARED * CELLS) : near.start])
    return near.start + int((cells[0, near] > np.clip(5 * usual, 0.01 * highest, 0.15 * highest)).argmax())


def _is_calm(cells: Floats, until: int) -> bool:
    """Before a true onset there is nothing like even the mildest of the edges that follow it."""
    edges = sliding_window_view(cells[1, until:][: COMPARED * CELLS], CELLS).max(axis=1)
    return bool(cells[1, max(until - CELLS, 0) // 2 : max(until - CELLS, 1)].max() < np.quantile(edges, 0.25))


def _is_irregular(cells: Floats, rms_a: float) -> bool:
    highs = sliding_window_view(cells[1], min(2 * CELLS, cells.shape[1])).max(axis=1)
    return bool(np.quantile(highs, 0.75) > max(IRREGULAR * rms_a, 4 * np.median(cells[1])))
