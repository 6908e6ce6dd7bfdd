"""A bench's instruments, open: who they are, the device's power, and the way back to safety."""

import time
from collections.abc import Callable
from datetime import date
from typing import Any

from hil.bench.deadline import wait_until
from hil.bench.instruments import InstrumentsFile
from hil.bench.lock import halts
from hil.bench.roles import Digitiser, Identity, Source, Supply, Switch
from hil.bench.signals import uninterrupted
from hil.bench.traffic import Traffic
from hil.errors import BenchError, HilError, InputError
from hil.instruments import find_driver

EMULATED = "EMULATED"  # in the identity of every emulator
SUPPLY_TOLERANCE = 0.02
TRIES = 3


class Rig:
    def __init__(self, file: InstrumentsFile, traffic: Traffic) -> None:
        self.file = file
        # An emulated rack in this process replaces both: its time may be skipped, and its device may raise.
        self.pause: Callable[[float], None] = time.sleep
        self.after_burst: Callable[[], None] = lambda: None
        self.by_role: dict[str, Any] = {
            role: find_driver(settings.driver)(settings, traffic) for role, settings in file.instruments.items()
        }
        self.source: Source = self.by_role["source"]
        self.digitiser: Digitiser = self.by_role.get("digitiser", self.source)
        self.switch: Switch | None = self.by_role.get("switch")
        self.supply: Supply | None = self.by_role.get("supply")
        self.identities: dict[str, Identity] = {}
        self.earlier_halts = halts(file)
        self.powered = False
        self.supplied_v: float | None = None

    def identify(self, role: str) -> Identity:
        identity: Identity = self.by_role[role].identify()
        if (wanted := self.file.instruments[role].serial_number) not in (None, identity.serial_number):
            raise InputError(f"the {role} is unit {identity.serial_number!r}, but `serial_number` is {wanted!r}")
        self.identities[role] = identity
        return identity

    @property
    def emulated(self) -> bool:
        return any(EMULATED in " ".join(identity) for identity in self.identities.values())

    @property
    def uncalibrated(self) -> bool:
        dated = self.file.source.calibration_due and self.file.recording.calibration_due
        return not self.source.calibratable or not (dated or self.emulated)

    def expired(self) -> list[str]:
        return [
            f"the calibration of the {role} was due on {settings.calibration_due}"
            for role, settings in self.file.instruments.items()
            if settings.calibration_due and settings.calibration_due < date.today()
        ]

    def make_safe(self) -> dict[str, str]:
        """Tries every instrument, whatever the others do. Returns what went wrong, by role."""
        faults = {}
        with uninterrupted():
            self.powered, self.supplied_v = False, None
            for role, instrument in self.by_role.items():
                for _ in range(TRIES):
                    try:
                        instrument.make_safe()
                    except Exception as error:  # a laboratory's own driver may raise anything
                        faults[role] = str(error) if isinstance(error, HilError) else repr(error)
                    else:
                        faults.pop(role, None)
                        break
        return faults

    def insist_on_safety(self) -> None:
        if faults := self.make_safe():
            raise BenchError(f"the bench may not be safe, so switch it off by hand: {'; '.join(faults.values())}")
        if (switch := self.switch) and self.file.switches_power and "powered" in switch.settings.inputs:
            complaint = "the relay `power` may be welded, so switch off by hand: the device did not lose its power"
            wait_until(lambda: not switch.read("powered"), switch.settings.off_s, complaint)

    def close(self) -> None:
        for instrument in self.by_role.values():
            instrument.close()

    def check_not_halted(self) -> None:
        if halts(self.file) - self.earlier_halts:
            raise InputError("the bench was switched off by `hil safe`, so this run switches nothing on again")

    def supply_with(self, voltage_v: float, frequency_hz: float) -> None:
        if not self.supply or voltage_v == self.supplied_v:
            return
        if round(voltage_v, 6) > self.supply.settings.max_v:
            raise InputError(f"the shot needs {voltage_v:g} V, over `supply.max_v`, {self.supply.settings.max_v:g} V")
        self.supply.apply(voltage_v, frequency_hz)
        self.pause(self.supply.settings.settle_s)
        self.supplied_v = voltage_v
        self._check_supply()

    def power(self, on: bool, *, settle: bool = True) -> None:
        if self.switch and self.file.switches_power and on != self.powered:
            self.switch.set("power", on)
            if settle:
                self.pause(self.switch.settings.settle_s if on else self.switch.settings.off_s)
        self.powered = on

    def check_power(self) -> None:
        """That the device's power is, and has stayed, as it was set."""
        self.check_not_halted()
        self._check_supply()
        if self.switch:
            self.switch.verify()
            if "powered" in self.switch.settings.inputs and self.switch.read("powered") != self.powered:
                state = "no power with its relay closed" if self.powered else "power with its relay open"
                raise BenchError(f"the device has {state}: check the relay's contacts and the supply")

    def _check_supply(self) -> None:
        if self.supply and self.supplied_v:
            found_v = self.supply.measure_v()
            if abs(found_v / self.supplied_v - 1) > SUPPLY_TOLERANCE:
                raise BenchError(f"the supply gives {found_v:.1f} V, not {self.supplied_v:.1f} V: check `max_a`")
