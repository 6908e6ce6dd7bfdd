"""The emulated rack: an emulator for each instrument of a bench file, wired as that file says."""

import threading
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from hil.bench.instruments import InstrumentsFile, RackSettings
from hil.bench.rig import Rig
from hil.duts.device import Device, DeviceFile, load_device
from hil.emulators import cards, scopes, supplies
from hil.emulators.generator import Generator
from hil.emulators.harness import Harness
from hil.emulators.relays import Relays
from hil.emulators.server import HOST, Server
from hil.errors import InputError
from hil.project import Project


class Rack:
    def __init__(self, file: InstrumentsFile, device: DeviceFile, log_folder: Path) -> None:
        settings = file.rack or RackSettings()
        self.behind, self.is_black_box, self.log_folder = device, device.kind == "wired", log_folder
        if self.is_black_box:
            self.behind = load_device(settings.device or Project.around(device.path).find("devices/reference.toml"))
        harness = self.harness = Harness(file, device, self.behind)
        lock = threading.RLock()
        makers: dict[str, Callable[[Any], Any]] = {
            "keysight_33500": lambda _: Generator(harness, settings.generator_points),
            "keysight_infiniivision": lambda own: scopes.InfiniiVision(harness, own.sync),
            "rigol_ds1000z": lambda own: scopes.Rigol(harness, own.sync),
            "modbus_relays": lambda own: stack.enter_context(closing(Relays(harness, own, lock))),
            "keysight_ac6800": lambda _: supplies.Ac6800(harness),
            "chroma_61500": lambda _: supplies.Chroma61500(harness),
            "ni_daq": lambda _: cards.NiDaqmx(harness),
            "sound_card": lambda own: cards.SoundDevice(harness, own),
        }
        self.emulators: dict[str, Any] = {}
        self.servers: dict[str, Server] = {}
        moved: dict[str, Any] = {}
        with ExitStack() as stack:
            for role, own in file.instruments.items():
                if own.driver not in makers:
                    raise InputError(f"the rack has no emulator for the driver {own.driver}")
                emulator = self.emulators[role] = makers[own.driver](own)
                address = own.address
                if hasattr(emulator, "answer"):
                    server = self.servers[role] = stack.enter_context(closing(Server(emulator, lock)))
                    address = f"TCPIP0::{HOST}::{server.port}::SOCKET"
                    if isinstance(emulator, Relays):
                        address = f"{'rtu+' * emulator.rtu}tcp://{HOST}:{server.port}"
                moved[role] = own.model_copy(update={"address": address, "serial_number": None})
            self.stack = stack.pop_all()
        # A rehearsal must not run the laboratory's commands, nor call its operator.
        actions = {name: getattr(file, name) for name in ("reset", "reclose", "climate")}
        self.left_out = [name for name, action in actions.items() if action and not action.relay]
        for name in self.left_out:
            moved[name] = (
                None if name == "climate" else actions[name].model_copy(update={"command": None, "prompt": None})
            )
        self.file = file.model_copy(update=moved)

    def connect(self, rig: Rig) -> None:
        """For a bench in this process."""
        rig.pause, rig.after_burst = self.harness.clock.settle, self._raise_device_error
        if "source" not in self.servers:
            rig.by_role["source"].library = self.emulators["source"]

    def plug(self, opened: Device | None = None) -> None:
        """The rack drives the device that a bench has opened. With none, or a black box, it opens its own."""
        if opened is None or self.is_black_box:
            own = self.stack.enter_context(closing(self.behind.open(self.log_folder)))
            self.harness.device, self.harness.arms_device = own, True
        else:
            self.harness.device = opened

    def close(self) -> None:
        self.stack.close()

    def _raise_device_error(self) -> None:
        error, self.harness.error = self.harness.error, None
        if error:
            raise error
