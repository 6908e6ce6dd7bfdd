"""The pytest process that plays shots: its plans, its one open bench and a runner for each plan."""

import inspect
import secrets
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

import pytest

from hil.bench.bench import Bench, BenchFile, load_bench
from hil.duts.device import DeviceFile, load_device
from hil.errors import HilError, InputError
from hil.plan.plan import Entry, Plan
from hil.plan.runner import Runner
from hil.plugin import MARKER
from hil.plugin.closing import closing_of
from hil.plugin.fixture import BenchFixture
from hil.project import Project
from hil.results.folder import RunFolder


def session_of(config: pytest.Config) -> "Session":
    session = config.pluginmanager.get_plugin("hil-session")
    if session is None:
        config.pluginmanager.register(session := Session(config), "hil-session")
    assert isinstance(session, Session)
    return session


class Session:
    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.worker = getattr(config, "workerinput", None)
        self.plans: dict[Path, Plan] = {}
        self.runners: dict[Path, Runner] = {}
        self.bench: Bench | None = None
        self.entry_of: dict[tuple[str, str], Entry] = {}  # (test function, parameter id) -> its case
        self.following: dict[str, Entry] = {}
        self.refusal: str | None = None

    def path_option(self, name: str) -> Path | None:
        value = self.config.getoption(name)
        return self.config.invocation_params.dir / Path(value).expanduser() if value else None

    @cached_property
    def project(self) -> Project:
        return Project.around(next(iter(self.plans), self.config.invocation_params.dir))

    def plan(self, test_file: Path) -> tuple[Path, Plan]:
        folder = next((p for p in test_file.parents if (p / "plan.toml").exists()), None)
        if folder is None:
            raise InputError(f"{test_file} lies in no plan: put a plan.toml beside it, as in testplans/iec62606")
        if folder not in self.plans:
            self.plans[folder] = Plan.load(folder, self._device(folder), self.path_option("hil_recordings"))
        return folder, self.plans[folder]

    def _device(self, folder: Path) -> DeviceFile:
        if self.plans:
            return next(iter(self.plans.values())).conditions.device
        return load_device(self.path_option("hil_dut") or Project.around(folder).find("devices/reference.toml"))

    @cached_property
    def bench_file(self) -> BenchFile:
        file = load_bench(self.path_option("hil_bench") or self.project.find("fixtures/benches/virtual.toml"))
        if self.worker and file.exclusive:
            raise InputError(f"the bench `{file.name}` plays one shot at a time: leave out -n")
        return file

    def parametrize(self, metafunc: pytest.Metafunc, clause: str) -> None:
        """Gives a test the required cases of its clause whose parameters are exactly its arguments."""
        try:
            entries = self.plan(metafunc.definition.path)[1].entries.values()
        except HilError as error:
            self.refusal = str(error)
            return
        given = {name for mark in metafunc.definition.iter_markers("parametrize") for name in _names(mark.args[0])}
        arguments = set(inspect.signature(metafunc.function).parameters) - given
        known = {name for entry in entries for name in entry.parameters}
        names = sorted(arguments & known)
        if names:
            own = [e for e in entries if e.clause == clause and set(e.parameters) == set(names)]
            ids = [e.setup.name.partition("/")[2].replace("/", "-") or e.setup.name for e in own]
            self.entry_of |= {(metafunc.definition.nodeid, key): e for key, e in zip(ids, own, strict=True)}
            metafunc.parametrize(names, [[e.parameters[name] for name in names] for e in own], ids=ids)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        if self.refusal and not self.worker:
            raise pytest.UsageError(self.refusal)
        if not self.worker:  # a worker does not know which tests it will get
            for item, after in pairwise(session.items):
                key = (after.nodeid.partition("[")[0], getattr(getattr(after, "callspec", None), "id", ""))
                if key in self.entry_of and item.path.parent == after.path.parent:
                    self.following[item.nodeid] = self.entry_of[key]

    def fixture(self, item: pytest.Item) -> BenchFixture:
        marker = item.get_closest_marker(MARKER)
        with self._refusing(item):
            folder, plan = self.plan(item.path)
            if folder not in self.runners:
                self.runners[folder] = self._runner(plan)
        return BenchFixture(
            self.runners[folder], item, marker.args[0] if marker else "own", self.following.get(item.nodeid)
        )

    @contextmanager
    def _refusing(self, item: pytest.Item) -> Iterator[None]:
        """What stops one shot before the bench is open stops them all, so it is said once."""
        try:
            if self.refusal:
                raise InputError(self.refusal)
            yield
        except (HilError, OSError) as error:
            self.refusal = str(error)
            item.session.shouldfail = "the run cannot start"
            raise pytest.fail.Exception(self.refusal, pytrace=False) from None

    def _runner(self, plan: Plan) -> Runner:
        folder = RunFolder(self._new_folder(plan.name))
        if self.bench is None:
            self.bench = self.bench_file.open(plan.conditions.device, folder.logs)
        runner = Runner(plan, self.bench_file, self.bench, folder, self.config.getoption("hil_seed"))
        if not self.worker:
            closing_of(self.config).folders[folder.path] = None
        return runner

    def _new_folder(self, plan: str) -> Path:
        """Workers of one run share its token, and the first to arrive dates the folder."""
        from filelock import FileLock

        out = self.path_option("hil_out") or Path()
        out.mkdir(parents=True, exist_ok=True)
        tail = f"{plan}-{self.worker['testrunuid'][:8] if self.worker else secrets.token_hex(4)}"
        with FileLock(out / ".lock"):
            folder = next((path for path in out.iterdir() if self.worker and path.name.endswith(tail)), None)
            if folder is None:
                (folder := out / f"{datetime.now(UTC):%Y%m%dT%H%M%SZ}-{tail}").mkdir()
        return folder

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, Any]:
        report = yield
        used = getattr(item, "funcargs", None) or {}
        if isinstance(fixture := used.get("bench"), BenchFixture):
            report.hil_run, report.hil_verdict = str(fixture.runner.folder.path), fixture.verdict
        elif self.refusal and report.failed:
            report.hil_run, report.hil_verdict = None, None
        return report

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        for runner in self.runners.values():
            runner.close()
        if self.bench:
            objections = []
            try:
                try:
                    objections += self.bench.objections()
                finally:
                    self.bench.close()
            except HilError as error:
                objections.append(f"the bench did not close cleanly: {error}")
            for runner in self.runners.values():
                runner.folder.object(objections)


def _names(argnames: Any) -> list[str]:
    return [name.strip() for name in argnames.split(",")] if isinstance(argnames, str) else list(argnames)
