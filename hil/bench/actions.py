"""What a bench has done to the device between shots: by a relay, a command or the operator, and confirmed."""

import os
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from hil.bench.deadline import wait_until, within
from hil.bench.roles import Switch
from hil.config import RelativePath, Section
from hil.errors import BenchError, InputError
from hil.shell import located

TERMINAL = ("CONIN$", "CONOUT$") if os.name == "nt" else ("/dev/tty", "/dev/tty")  # pytest captures the usual streams


class Action(Section):
    """In `relay`, `command` and `prompt`, `{temperature_c}` stands for the temperature that is wanted."""

    relay: str | None = None
    pulse_s: float = Field(0.05, gt=0, le=60)
    command: tuple[str, ...] | None = Field(None, min_length=1)  # confirmed by exit status 0
    folder: RelativePath = Field(Path(), validate_default=True)  # where the command runs
    prompt: str | None = None  # confirmed by a typed "yes"
    confirm: str | None = None  # an input of the switch that must then come on
    timeout_s: float = Field(60.0, gt=0, le=86_400)
    settle_s: float = Field(0.0, ge=0, le=86_400)

    @model_validator(mode="after")
    def _has_one_means(self) -> Self:
        if sum(map(bool, (self.relay, self.command, self.prompt))) != 1:
            raise ValueError("give exactly one of `relay`, `command` and `prompt`")
        return self

    def perform(self, switch: Switch | None, pause: Callable[[float], None], temperature_c: float = 0.0) -> None:
        def filled(text: str) -> str:
            return text.replace("{temperature_c}", f"{temperature_c:g}")

        if self.relay:
            if not switch or (coil := filled(self.relay)) not in switch.settings.coils:
                raise InputError(f"`switch.coils` has no coil `{filled(self.relay)}`")
            switch.set(coil, True)
            pause(self.pulse_s)
            switch.set(coil, False)
        elif self.command:
            self._run([filled(word) for word in self.command])
        elif self.prompt:
            self._ask(filled(self.prompt))
        if switch and (name := self.confirm):
            wait_until(lambda: switch.read(name), self.timeout_s, f"the input `{name}` did not come on")
        pause(self.settle_s)

    def _run(self, words: list[str]) -> None:
        try:
            done = subprocess.run(
                located(words, self.folder),
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=self.timeout_s,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise BenchError(f"`{' '.join(words)}` did not run to its end: {error}") from error
        if done.returncode:
            said = (done.stderr or done.stdout).decode(errors="replace").strip()[-300:]
            raise BenchError(f"`{' '.join(words)}` ended with status {done.returncode}: {said}")

    def _ask(self, prompt: str) -> None:
        def answer() -> str:
            with Path(TERMINAL[0]).open() as keyboard, Path(TERMINAL[1]).open("w") as screen:
                print(f"\n{prompt}\nType yes when that is done: ", end="", file=screen, flush=True)
                return keyboard.readline().strip().lower()

        try:
            typed = within(self.timeout_s, answer, f"nobody answered `{prompt}`")
        except OSError as error:
            raise BenchError(f"there is no terminal at which to ask `{prompt}`: use a relay or a command") from error
        if typed not in ("y", "yes"):
            raise BenchError(f"the operator did not confirm `{prompt}`")
