"""Checks a bench from its instruments' identity to its timing, and says what to fix."""

import math
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import NamedTuple

from hil.bench import probes
from hil.bench.instruments import InstrumentsFile
from hil.bench.opening import opened
from hil.bench.player import Player
from hil.bench.rig import Rig
from hil.bench.witness import ADVICE, Witness
from hil.duts.device import DeviceFile
from hil.errors import BenchError, HilError
from hil.standards.decision import MIN_BAND_COVERAGE
from hil.units import ms

LOWEST_PEAK_A = 2.5 * 2**0.5


class Finding(NamedTuple):
    check: str
    sound: bool
    text: str


def examine(file: InstrumentsFile, device: DeviceFile, log_folder: Path) -> Iterator[Finding]:
    """Stops where going on would be unsafe, or would only repeat the same fault."""
    with ExitStack() as stack:
        rig, rack = stack.enter_context(opened(file, device, log_folder))
        faults = rig.make_safe()
        findings = [_finding(role, partial(_identity, rig, role, faults.get(role))) for role in file.instruments]
        yield from findings
        if not all(finding.sound for finding in findings):
            return
        yield _finding("calibration", partial(_calibration, rig))

        try:
            player = Player(rig, device, log_folder)
        except HilError as error:
            yield Finding("wiring", False, str(error))
            return
        stack.callback(player.device.close)
        if rack:
            rack.plug(player.device)
        point = player.terminals.current_a.point
        longest = f", up to {player.longest_s:.1f} s at a time" if math.isfinite(player.longest_s) else ""
        yield Finding("wiring", True, f"into {point} at {player.rate_hz:g} S/s{longest}")
        yield from _signals(player)


def _signals(player: Player) -> Iterator[Finding]:
    try:
        response = probes.response(player)
    except HilError as error:
        yield Finding("gain", False, str(error))
        return
    yield Finding("gain", True, f"{response.gain:.3f}, with the right polarity")

    assert player.device_file.input.band_hz
    (low_hz, high_hz), (from_hz, to_hz) = player.device_file.input.band_hz, response.band_hz
    enough = min(high_hz, to_hz) - max(low_hz, from_hz) >= MIN_BAND_COVERAGE * (high_hz - low_hz)
    text = f"{from_hz:g} to {to_hz:g} Hz within 3 dB, of the device's {low_hz:g} to {high_hz:g} Hz"
    yield Finding(
        "bandwidth", enough, text if enough else f"{text}: use a faster source or amplifier, or shorter leads"
    )
    player.narrow_to(to_hz)
    yield _finding("noise", partial(_noise, player))
    yield _finding("timing", partial(_timing, player))
    yield _finding("trip", partial(_trip, player))


def _finding(check: str, run: Callable[[], str]) -> Finding:
    try:
        return Finding(check, True, run())
    except HilError as error:
        return Finding(check, False, str(error))


def _identity(rig: Rig, role: str, fault: str | None) -> str:
    if fault:
        raise BenchError(f"{fault}. Check that it is on, and its `address`")
    return ", ".join(filter(None, rig.identify(role)))


def _calibration(rig: Rig) -> str:
    if expired := rig.expired():
        raise BenchError(f"{'; '.join(expired)}. No run can pass until `calibration_due` is renewed")
    if rig.uncalibrated:
        return 'none, so reports will say "uncalibrated"'
    dates = [settings.calibration_due for settings in rig.file.instruments.values() if settings.calibration_due]
    return f"next due on {min(dates)}" if dates else "emulators need none"


def _noise(player: Player) -> str:
    noise_a, most_a = probes.noise_a(player), player.file.tolerances.noise_percent / 100 * LOWEST_PEAK_A
    text = f"{noise_a * 1000:.3g} mA at rest, where a shot at 2.5 A allows {most_a * 1000:.3g} mA"
    if noise_a > most_a:
        raise BenchError(f"{text}: check the grounding, or inject where an ampere is more volts")
    return text


def _timing(player: Player) -> str:
    error_s, uncertainty_s = probes.known_delay_error_s(player)
    text = f"a delay of {ms(probes.KNOWN_DELAY_S)} reads {error_s * 1e6:+.0f} µs off, U {uncertainty_s * 1e6:.0f} µs"
    if abs(error_s) > uncertainty_s:
        raise BenchError(f"{text}: check `timebase_ppm`, and any coupling or filter in the way")
    return text


def _trip(player: Player) -> str:
    """Twice, since the second shows that the first was reset."""
    witness = Witness(player)
    if not (witness.trips(reset=True) and witness.trips(reset=True)):
        raise BenchError(f"no trip was seen on a plain series arc: {ADVICE}")
    return "it trips on a plain series arc, is reset, and trips again"
