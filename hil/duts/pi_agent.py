"""Our agent on a board: what is sent there, and its shots on the board's own converter."""

import importlib.util
import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path, PurePosixPath
from shlex import quote
from typing import TYPE_CHECKING, Any

from hil.agent.detector import named_files
from hil.duts.board import Board, Remote
from hil.duts.device import STAND_IN, Response, agree, files_in
from hil.duts.hosted import HostedDevice
from hil.duts.pace import retried
from hil.errors import DeviceError, InputError
from hil.waveform import Samples

if TYPE_CHECKING:
    from hil.duts.pi import PiFile
    from hil.emulators.leads import Leads

ROOT = PurePosixPath(".afdd-hil-agent")  # in our folder on the board; emptied before each run
BUILT_IN = {name.lower(): f"hil.agent.pins:{name}" for name in ("Mcc118", "Spi", "Alsa", "Gpio")}
SLACK_S, SLACK_RATIO = 0.1, 0.01  # between the board's clock and the samples that its detector got


class AgentDevice(HostedDevice):
    level = "processor"
    file: "PiFile"
    opened: ExitStack

    def __init__(self, file: "PiFile", board: Board, leads: "Leads | None") -> None:
        assert file.entry
        self.board, self.leads = board, leads
        files, workplace = _bundle(file)
        root, workplace = board.folder / ROOT, board.folder / workplace
        board.must(
            f"rm -rf -- {quote(str(root))} && mkdir -p -- {quote(str(workplace))}", "emptying the agent's folder"
        )
        board.send(files)
        python = f'"$HOME"/{quote(file.python[2:])}' if file.python.startswith("~/") else quote(file.python)

        def launch() -> Remote:
            # The agent ignores its argument, which is there to be seen in its command line.
            return board.launch(
                f"export PYTHONPATH={quote(str(root / 'code'))}\n"
                f"cd {quote(str(workplace))} && exec {python} -u -m hil.agent {board.mark}"
            )

        super().__init__(file, file.entry, file.entry, file.options, launch)

    def identity(self) -> dict[str, str]:
        return super().identity() | (STAND_IN if self.file.stand_in else {})

    def arm(self) -> None:
        converter, line = self.file.converter, self.file.trip_line
        if not (converter and line):
            raise InputError(f"{self.file.path}: an instrument bench needs [converter] and [trip_line]")
        self._await_agent()
        scales = {name: (converter.zero.get(name, 0.0), converter.scale[name]) for name in self.file.input.channels}
        self.ask(
            "watch",
            rate_hz=self.file.input.sample_rate_hz,
            converter={"entry": _resolved(converter.entry), "options": converter.options, "scales": scales},
            line={"entry": _resolved(line.entry), "options": line.options},
        )
        if self.leads:
            self.leads.attach()

    def drive(self, channels: Mapping[str, Samples]) -> Response:
        if not self.leads:
            raise InputError("the emulated rack has no leads to a board's own converter: use devices/pi-emulated.toml")
        try:
            return self.leads.drive(channels)
        except DeviceError:
            self.ask("report")  # which says why
            raise

    def confirm(self, tripped: bool) -> Mapping[str, Any]:
        report = self.ask("report")
        self.patience.answered()
        heard_s, elapsed_s, latched = report["heard_s"], report["elapsed_s"], report["trip_sample"] is not None
        if report["overruns"]:
            raise DeviceError(f"the converter overran {report['overruns']} times, so the detector missed samples")
        # The emulated rack does not play in real time.
        off_clock = not self.leads and abs(heard_s - elapsed_s) > SLACK_S + SLACK_RATIO * elapsed_s
        if not latched and (off_clock or report["busy_s"] > heard_s + SLACK_S):
            raise DeviceError(
                f"the detector got {heard_s:.2f} s of samples in {elapsed_s:.2f} s, and computed for "
                f"{report['busy_s']:.2f} s: the board cannot keep up, or its converter is not at `sample_rate_hz`"
            )
        agree("the agent", latched, tripped)
        load = round(report["busy_s"] / heard_s, 4) if heard_s else 0.0
        return {**(report["diagnostics"] or {}), "trip_sample": report["trip_sample"], "load": load}

    def close(self) -> None:
        with self.opened:
            super().close()

    def _await_agent(self) -> None:
        """The bench may have just switched the board's power."""
        self.patience.check()
        if self.process:
            with suppress(DeviceError):
                self.ask("ping")
        if not self.process:
            try:
                retried(self.board.kill, self.file.ready_timeout_s)
            except DeviceError as error:
                raise self.patience.lost(error) from None


def _resolved(entry: str) -> str:
    return BUILT_IN.get(entry, entry)


def _bundle(file: "PiFile") -> tuple[dict[PurePosixPath, Path], PurePosixPath]:
    """Each file by its place on the board, and the place of the device file's folder."""
    here = file.path.parent
    code, data = dict(_package("hil.agent.wire", here)), set(files_in(file.files))
    for part in (file, file.converter, file.trip_line):
        if part and part.entry:
            # An absolute path is one on the board.
            data |= {here / path for path in named_files(part.options, here) if not path.is_absolute()}
            source = _resolved(part.entry).rpartition(":")[0]
            if not source.endswith(".py"):
                code |= dict(_package(source, here))
            elif not PurePosixPath(source).is_absolute():
                if not (here / source).is_file():
                    raise InputError(f"{file.path}: `entry`: there is no file {here / source}")
                data.add(here / source)
    here, data = Path(os.path.normpath(here)), {Path(os.path.normpath(path)) for path in data}
    top = os.path.commonpath([here, *data])  # so that a path such as ../models/x holds there too
    places = {ROOT / "files" / path.relative_to(top).as_posix(): path for path in data}
    return places | code, ROOT / "files" / here.relative_to(top).as_posix()


def _package(module: str, here: Path) -> Iterator[tuple[PurePosixPath, Path]]:
    """A module with its siblings, found without importing it. One that is not here must be installed on the board."""
    *packages, name = module.split(".")
    top = (packages or [name])[0]
    spec = importlib.util.find_spec(top)
    found = Path(spec.origin) if spec and spec.origin else None
    base = here if found is None else found.parents[1 if found.stem == "__init__" else 0]
    if base.joinpath(*packages, name).is_dir():
        packages.append(name)
    paths = [base.joinpath(*packages[:depth], "__init__.py") for depth in range(1, len(packages))]
    paths += base.joinpath(*packages).rglob("*.py") if packages else [base / f"{name}.py"]
    for path in paths:
        if path.is_file():
            yield ROOT / "code" / path.relative_to(base).as_posix(), path
