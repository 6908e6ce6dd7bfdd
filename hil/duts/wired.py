"""The `wired` kind: a black box that an instrument bench drives, and sees only by its trip."""

from pathlib import Path
from typing import Any

from pydantic import model_validator

from hil.duts.device import Device, DeviceFile
from hil.duts.terminals import Terminals

RATE_PER_BAND = 2.5


class WiredFile(DeviceFile):
    terminals: Terminals

    @model_validator(mode="before")
    @classmethod
    def _rate_follows_band(cls, keys: Any) -> Any:
        """A black box may have no sample rate, but the stimuli made for it need one."""
        match keys:
            case {"input": {"band_hz": [_, int() | float() as top_hz]} as given}:
                return {**keys, "input": {"sample_rate_hz": min(max(RATE_PER_BAND * top_hz, 1e3), 1e7), **given}}
            case {"input": dict() as given} if "band_hz" not in given:
                raise ValueError("the key `input.band_hz` is required: the band that detection depends on")
        return keys

    @property
    def contacts_measured(self) -> bool:
        return self.terminals.trip.signal == "current"

    def open(self, log_folder: Path) -> Device:
        return Device()


FILE = WiredFile
