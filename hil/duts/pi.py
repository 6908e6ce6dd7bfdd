"""The `pi` kind: a Linux board reached over SSH, running our agent or the user's own software."""

import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from pydantic import Field, JsonValue, PositiveFloat, model_validator

from hil.config import RelativePath, Section
from hil.duts.board import Board
from hil.duts.device import Device, DeviceFile, claimed
from hil.duts.front_end import Channel
from hil.duts.hosted import ENTRY
from hil.duts.pi_agent import AgentDevice
from hil.duts.pi_commands import CommandDevice, Commands
from hil.duts.ssh import Ssh


class Converter(Section):
    entry: str = Field(pattern=r"^(mcc118|spi|alsa|.+:\w+)$")
    scale: dict[Channel, float]  # amperes or volts for each unit that it reads
    zero: dict[Channel, float] = {}  # what it reads with no signal
    options: dict[str, JsonValue] = {}


class TripLine(Section):
    entry: str = Field("gpio", pattern=r"^(gpio|.+:\w+)$")
    options: dict[str, JsonValue] = {}


class PiFile(DeviceFile):
    ssh: Ssh | None = None
    stand_in: bool = False  # an sshd on this computer, in place of a board
    folder: str = Field("afdd-hil", min_length=1)  # on the board
    files: tuple[RelativePath, ...] = ()  # further files or folders to send
    logs: tuple[str, ...] = ()  # files on the board, to fetch as the run ends
    ready_timeout_s: PositiveFloat = 60.0

    entry: str | None = Field(None, pattern=ENTRY)
    options: dict[str, JsonValue] = {}
    python: str = "python3"
    converter: Converter | None = None
    trip_line: TripLine | None = None

    commands: Commands | None = None

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.stand_in == (self.ssh is not None):
            raise ValueError("give either [ssh] or `stand_in = true`")
        if (self.entry is None) == (self.commands is None):
            raise ValueError("give either `entry`, a detector for our agent, or [commands] for your own software")
        if self.commands and (self.options or self.converter or self.trip_line):
            raise ValueError("[options], [converter] and [trip_line] are our agent's, which [commands] replaces")
        if self.commands and not (self.files or self.commands.version):
            raise ValueError("give `files` or `commands.version`, so that a run can record what it tested")
        if (self.converter is None) != (self.trip_line is None):
            raise ValueError("[converter] and [trip_line] go together")
        if self.converter and not all(self.converter.scale.get(name) for name in self.input.channels):
            raise ValueError(f"`converter.scale` needs a figure other than 0 for {', '.join(self.input.channels)}")
        if missing := [path for path in self.files if not path.exists()]:
            raise ValueError(f"`files`: there is no {missing[0]}")
        return self

    def open(self, log_folder: Path) -> Device:
        with ExitStack() as opened:
            file, leads = self, None
            if self.ssh:
                opened.enter_context(claimed(f"the board {self.ssh}"))
            else:
                from hil.emulators.sshd import Sshd

                sshd = opened.enter_context(Sshd())
                own = {"python": sys.executable} if "python" not in self.model_fields_set else {}
                folder = str(sshd.home / self.folder.removeprefix("~/").lstrip("/"))
                file = self.model_copy(update={"ssh": Ssh(**sshd.login), "folder": folder, **own})
                if self.entry and not self.converter:
                    from hil.emulators.leads import Leads

                    leads = opened.enter_context(Leads(self))
                    converter, line = leads.pins
                    file = file.model_copy(update={"converter": Converter(**converter), "trip_line": TripLine(**line)})
            assert file.ssh
            board = Board(file.ssh, file.folder, log_folder)
            opened.callback(board.close)
            device = CommandDevice(file, board) if file.commands else AgentDevice(file, board, leads)
            for name in file.logs:
                opened.callback(board.fetch, name)
            device.opened = opened.pop_all()
            return device


FILE = PiFile
