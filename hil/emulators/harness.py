"""What joins the emulated instruments: their clock, the device's power and trip, and any fault in the wiring."""

import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field

from hil.bench.instruments import InstrumentsFile, RackSettings
from hil.bench.paths import terminals_of
from hil.duts.device import Device, DeviceFile
from hil.emulators.scene import Scene, scene_of
from hil.errors import HilError
from hil.waveform import Waveform


class Clock:
    """Accelerated, it jumps over every wait."""

    def __init__(self, real_time: bool) -> None:
        self.real_time = real_time
        self.skipped_s = 0.0
        self.spent_s = {"signal": 0.0, "transfer": 0.0, "settling": 0.0}

    def now(self) -> float:
        return time.monotonic() + self.skipped_s

    def pause(self, seconds: float) -> None:
        if self.real_time:
            time.sleep(seconds)
        else:
            self.skipped_s += seconds

    def transfer(self, seconds: float, begun_s: float = 0.0) -> None:
        self.spent_s["transfer"] += seconds
        self.pause(max(seconds - begun_s, 0.0))

    def settle(self, seconds: float) -> None:
        self.spent_s["settling"] += seconds
        self.pause(seconds)


@dataclass
class Faults:
    """What can be wrong with the wiring. The first five bend the current's way to the device and the digitiser."""

    gain: float = 1.0
    clip_ratio: float = math.inf  # of each burst's peak
    noise_ratio: float = 0.0  # likewise
    bandwidth_hz: float = math.inf
    cut_at_s: float = math.inf
    trip_wire_open: bool = False
    input_wire_open: bool = False  # beyond the digitiser's tee
    stuck: dict[str, bool] = field(default_factory=dict)  # contacts by their coil's name, whatever the coil does


class Harness:
    def __init__(self, file: InstrumentsFile, wired_for: DeviceFile, behind: DeviceFile) -> None:
        """`behind` answers for the device: it is `wired_for` itself, unless that is a black box."""
        self.file, self.behind, self.terminals = file, behind, terminals_of(wired_for, emulated=True)
        self.settings = file.rack or RackSettings()
        self.channels = wired_for.input.channels
        self.clock, self.faults = Clock(self.settings.real_time), Faults()
        self.device: Device | None = None
        self.arms_device = False  # true where no bench in this process does
        self.on_power: list[Callable[[], object]] = []
        self.on_sync: list[Callable[[Future[Scene]], None]] = []
        self.coils: dict[str, bool] = {}
        self.supply_on = file.supply is None
        self.powered, self.awake_at, self.tripped = file.always_powered and self.supply_on, 0.0, False
        self.busy_until = 0.0
        self.bursts = 0
        self.error: HilError | None = None
        self.abuse: list[str] = []  # all that would have harmed a real device

    @property
    def busy_for_s(self) -> float:
        return max(self.busy_until - self.clock.now(), 0.0)

    @property
    def latches(self) -> bool:
        """A trip lasts until a reset that the rack can see. After any other kind, it is taken as done."""
        if actions := [action for action in (self.file.reset, self.file.reclose) if action]:
            return any(action.relay for action in actions)
        return self.file.switches_power and self.device is not None and self.device.level != "processor"

    @property
    def resetting(self) -> bool:
        return any(action and self.closed(action.relay) for action in (self.file.reset, self.file.reclose))

    def closed(self, coil: str | None) -> bool:
        return self.faults.stuck.get(coil or "", self.coils.get(coil or "", False))

    def update(self) -> None:
        """After any change of a relay or of the supply."""
        was, self.powered = self.powered, self.supply_on and (self.file.always_powered or self.closed("power"))
        powered_at = self.clock.now()
        if self.resetting or (not self.powered and not self.file.reclose):
            self.tripped = False
        if self.powered and not was:
            self.awake_at = math.inf  # a burst that the power triggers finds it deaf for all its start-up time
            for notify in self.on_power:
                notify()
            self.awake_at = powered_at + self.behind.startup_time_s

    def note_rest(self, output: int, volts: float) -> None:
        if abs(volts) > 0.01 and not self.powered:
            self.abuse.append(f"output {output} rested at {volts:.2f} V on a device with no power")

    def burst(self, outputs: Callable[[], dict[int, Waveform]], duration_s: float, sync: bool = True) -> Future[Scene]:
        """The scene is worked out on a thread of its own, so that the instruments go on answering."""
        deaf_s = min(max(self.awake_at - self.clock.now(), 0.0), self.behind.startup_time_s)
        self.bursts += 1
        self.busy_until = self.clock.now() + duration_s
        self.clock.spent_s["signal"] += duration_s
        scene: Future[Scene] = Future()
        for notify in self.on_sync if sync else ():
            notify(scene)
        on_edge = self.awake_at == math.inf

        def work() -> None:
            try:
                scene.set_result(scene_of(self, outputs(), deaf_s, on_edge))
            except Exception as error:
                scene.set_exception(error)

        threading.Thread(target=work, daemon=True).start()
        if not self.clock.real_time:
            self.clock.pause(duration_s)
        return scene
