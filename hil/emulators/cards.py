"""Stand-ins for the `nidaqmx` and `sounddevice` libraries, wired into the emulated rack."""

from concurrent.futures import Future
from types import SimpleNamespace
from typing import Any, Self

import numpy as np

from hil.bench.programme import LEAD
from hil.bench.rig import EMULATED
from hil.bench.roles import BEFORE_S
from hil.bench.take import ac_coupled
from hil.emulators.harness import Harness
from hil.emulators.scene import Scene
from hil.waveform import Samples, Waveform

DAQ_CLOCK_HZ = 100e6
DAQ_TOTAL_RATE_HZ = 500e3
DAQ_TIMEOUT_S = 10.0
LATENCY_S = (0.02, 0.3)


class _Card:
    def __init__(self, harness: Harness) -> None:
        self.harness = harness
        self.random = np.random.default_rng(0)
        self.scene: Future[Scene] = Future()

    def start(self, volts: dict[int, Samples], rate_hz: float) -> None:
        """The device listens from where the signal begins, as it does behind a generator."""
        self.rate_hz, self.rest = rate_hz, round(BEFORE_S * rate_hz)
        self.count = len(next(iter(volts.values())))
        outputs = {n: Waveform(samples[self.rest :], rate_hz) for n, samples in volts.items()}
        self.scene = self.harness.burst(lambda: outputs, self.count / rate_hz, sync=False)

    def recorded(self, wire: int, late_s: float, noise_v: float) -> Samples:
        scene = self.scene.result()
        self.harness.clock.pause(self.harness.busy_for_s)
        volts = scene.sampled(wire, self.rate_hz, self.rest + round(late_s * self.rate_hz), self.count)
        return volts + noise_v * self.random.standard_normal(self.count, np.float32)


class NiDaqmx(_Card):
    """A multiplexed 16-bit card."""

    constants = SimpleNamespace(
        AcquisitionType=SimpleNamespace(FINITE="finite"), TerminalConfiguration=dict.fromkeys(("DIFF", "RSE", "NRSE"))
    )
    system = SimpleNamespace(Device=lambda name: SimpleNamespace(product_type=f"USB-6343 {EMULATED}", serial_num=0))

    def __init__(self, harness: Harness) -> None:
        super().__init__(harness)
        self.waiting: _Task | None = None
        self.reserved: set[str] = set()
        self.resting_v: dict[int, float] = {}

    def Task(self) -> "_Task":
        return _Task(self)


class _Task:
    def __init__(self, card: NiDaqmx) -> None:
        self.card = card
        self.reach_v: dict[str, float] = {}
        self.ao_channels = self.ai_channels = self.timing = self.triggers = self.start_trigger = self
        self.trigger = ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.card.reserved -= set(self.reach_v)
        if self.card.waiting is self:
            self.card.waiting = None

    @property
    def wires(self) -> list[int]:
        return [int(name.rpartition("/")[2][2:]) for name in self.reach_v]

    def add_ao_voltage_chan(self, physical_channel: str, *, min_val: float, max_val: float) -> None:
        if physical_channel in self.card.reserved:
            raise RuntimeError("-50103: The specified resource is reserved")
        if not -10 <= min_val < max_val <= 10:
            raise RuntimeError("-200077: Requested value is not a supported value for this property")
        self.card.reserved.add(physical_channel)
        self.reach_v[physical_channel] = max(max_val, -min_val)

    def add_ai_voltage_chan(self, physical_channel: str, *, terminal_config: object, **limits: float) -> None:
        self.add_ao_voltage_chan(physical_channel, **limits)

    def cfg_samp_clk_timing(self, rate: float, *, sample_mode: object, samps_per_chan: int) -> None:
        if rate * len(self.reach_v) > DAQ_TOTAL_RATE_HZ:
            raise RuntimeError("-200081: Sample rate exceeds the maximum sample rate for the number of channels")
        self.samp_clk_rate = DAQ_CLOCK_HZ / round(DAQ_CLOCK_HZ / rate)

    def cfg_dig_edge_start_trig(self, trigger_source: str) -> None:
        self.trigger = trigger_source

    def write(self, data: Any, *, auto_start: bool) -> None:
        rows = np.asarray(data, np.float32).reshape(len(self.reach_v), -1)
        if np.abs(rows).max() > max(self.reach_v.values()):
            raise RuntimeError("-200561: Attempted writing analog data that is too large or too small")
        self.volts = dict(zip(self.wires, _quantised(rows, 10.0), strict=True))
        for wire, samples in self.volts.items():
            self.card.resting_v[wire] = float(samples[-1])
            self.card.harness.note_rest(wire, float(samples[0]))

    def start(self) -> None:
        if self.trigger.endswith("/ai/StartTrigger"):
            self.card.waiting = self
        elif writer := self.card.waiting:
            self.card.start(writer.volts, writer.samp_clk_rate)

    def read(self, number_of_samples_per_channel: int, timeout: float = DAQ_TIMEOUT_S) -> list[Any]:
        if not self.card.waiting or number_of_samples_per_channel / self.samp_clk_rate > timeout:
            raise RuntimeError("-200284: Some or all of the samples requested have not yet been acquired")
        rows = []
        for wire, reach_v in zip(self.wires, self.reach_v.values(), strict=True):
            range_v = next(range_v for range_v in (0.2, 1, 5, 10) if range_v >= reach_v)
            rows.append(_quantised(self.card.recorded(wire, 0.0, range_v * 1e-4), range_v))
        return rows if len(rows) > 1 else list(rows[0])

    def wait_until_done(self, timeout: float = DAQ_TIMEOUT_S) -> None:
        self.card.scene.result(timeout)


class SoundDevice(_Card):
    """AC-coupled both ways, with a new latency on every call."""

    def __init__(self, harness: Harness, settings: Any) -> None:
        super().__init__(harness)
        self.settings = settings
        self.dropouts: str | None = None

    def query_devices(self, device: object = None, kind: object = None) -> dict[str, str]:
        return {"name": f"Sound card {EMULATED}"}

    def playrec(self, data: Samples, samplerate: float, input_mapping: list[int], device: object) -> Samples:
        volts = data.clip(-1, 1).T * np.float32(self.settings.output_full_scale_v)
        corner_hz = self.settings.coupling_hz[0]
        self.start(
            {n: ac_coupled(Waveform(v, samplerate), corner_hz).samples for n, v in enumerate(volts, 1)}, samplerate
        )
        self.inputs, self.heard = input_mapping, np.empty((len(data), len(input_mapping)), np.float32)
        return self.heard

    def wait(self) -> str | None:
        late_s = self.random.uniform(*LATENCY_S)
        for column, wire in enumerate(self.inputs):
            volts = self.recorded(wire, late_s, 1e-5)
            coupled = ac_coupled(Waveform(volts - volts[:LEAD].mean(), self.rate_hz), self.settings.coupling_hz[1])
            self.heard[:, column] = (coupled.samples / self.settings.input_full_scale_v).clip(-1, 1)
        return self.dropouts

    def stop(self) -> None:
        pass


def _quantised(volts: Samples, range_v: float) -> Samples:
    step_v = np.float32(range_v / 2**15)
    return np.asarray(np.rint(volts.clip(-range_v, range_v) / step_v) * step_v)
