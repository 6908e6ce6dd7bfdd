"""The pytest process that plays shots: its plans, its one open bench and a runner for each plan."""

import gc
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

import pytest

from hil.bench.bench import Bench, BenchFile, load_bench
from hil.duts.device import DeviceFile, load_device
from hil.errors import HilError, InputError
from hil.plan.attempts import fault_of
from hil.plan.plan import Entry, Plan, default_device
from hil.plan.run_record import run_record
from hil.plan.runner import Runner
from hil.plugin import DEFAULT_SEED, MARKER, path_option, start_of, the
from hil.plugin.closing import Closing
from hil.plugin.fixture import BenchFixture
from hil.plugin.parameters import Cases, following, parametrize
from hil.project import Project
from hil.report.letterhead import laboratory_files
from hil.results.folder import RunFolder, run_id
from hil.results.laboratory import LABORATORY_FILE, read_laboratory
from hil.results.resume import check_same
from hil.shell import command_line

REPLAYED_OPTIONS = ("dut", "bench", "recordings")
FIXTURE = pytest.StashKey[BenchFixture]()


class Session:
    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.is_worker = hasattr(config, "workerinput")
        self.plans: dict[Path, Plan] = {}
        self.runners: dict[Path, Runner] = {}
        self.bench: Bench | None = None
        self.entry_of: Cases = {}
        self.following: dict[str, Entry] = {}
        self.refusal: str | None = None
        self.plan_folder = cache(_plan_folder)
        # Full collections among all that numba and reportlab load would take a tenth of a short run.
        config.add_cleanup(partial(gc.set_threshold, *gc.get_threshold()))
        gc.set_threshold(*gc.get_threshold()[:2], 100)

    @cached_property
    def project(self) -> Project:
        return Project.around(next(iter(self.plans), self.config.invocation_params.dir))

    def plan(self, test_file: Path) -> tuple[Path, Plan]:
        folder = self.plan_folder(test_file)
        if folder is None:
            raise InputError(f"{test_file} lies in no plan: put a plan.toml beside it, as in testplans/iec62606")
        if folder not in self.plans:
            self.plans[folder] = Plan.load(folder, self._device(folder), path_option(self.config, "recordings"))
        return folder, self.plans[folder]

    def _device(self, folder: Path) -> DeviceFile:
        path = path_option(self.config, "dut") or default_device(folder)
        device = next((plan.conditions.device for plan in self.plans.values()), None) or load_device(path)
        if device.path != path.absolute():
            raise InputError(
                f"{folder.name} tests {path.name} by default, and the plan before it {device.path.name}. "
                "One run tests one device: give --hil-dut, or run the plans apart"
            )
        return device

    @cached_property
    def bench_file(self) -> BenchFile:
        file = load_bench(path_option(self.config, "bench") or self.project.find("fixtures/benches/virtual.toml"))
        if self.is_worker and file.exclusive:
            raise InputError(f"the bench `{file.name}` plays one shot at a time: leave out -n")
        return file

    @cached_property
    def laboratory_file(self) -> Path:
        return path_option(self.config, "lab") or self.project.find(LABORATORY_FILE)

    def parametrize(self, metafunc: pytest.Metafunc, clause: str) -> None:
        try:
            self.entry_of |= parametrize(metafunc, clause, self.plan(metafunc.definition.path)[1].entries.values())
        except HilError as error:
            self.refusal = str(error)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        if not self.is_worker:  # a worker can refuse only by failing a test, and does not know which it will get
            if self.refusal:
                raise pytest.UsageError(self.refusal)
            self.following = following(session.items, self.entry_of)

    def fixture(self, item: pytest.Item) -> BenchFixture:
        marker = item.get_closest_marker(MARKER)
        with self._refusing(item):
            folder, plan = self.plan(item.path)
            if folder not in self.runners:
                self.runners[folder] = self._runner(plan)
        runner, clause = self.runners[folder], marker.args[0] if marker else "own"
        command = self._command(item, runner.seed)
        item.stash[FIXTURE] = BenchFixture(
            runner, item, clause, self.following.get(item.nodeid), lambda repeat: f"{command} --hil-repeat={repeat}"
        )
        return item.stash[FIXTURE]

    def _command(self, item: pytest.Item, seed: int) -> str:
        """Plays this test again, from the folder in which pytest was started."""
        path = item.path
        with suppress(ValueError):
            path = path.relative_to(self.config.invocation_params.dir)
        options = [
            f"--hil-{name}={value}" for name in REPLAYED_OPTIONS if (value := self.config.getoption(f"hil_{name}"))
        ]
        return command_line(["pytest", f"{path}::{item.nodeid.partition('::')[2]}", *options, f"--hil-seed={seed}"])

    @contextmanager
    def _refusing(self, item: pytest.Item) -> Iterator[None]:
        """What stops one shot before the bench is open stops them all, so it is said once."""
        try:
            if self.refusal:
                raise InputError(self.refusal)
            yield
        except (HilError, OSError) as error:
            self.refusal = str(error)
            item.user_properties += [("fault", fault_of(error)), ("refusal", self.refusal)]
            item.session.shouldfail = "the run cannot start"
            raise pytest.fail.Exception(self.refusal, pytrace=False) from None

    def _runner(self, plan: Plan) -> Runner:
        started_at, token = start_of(self.config)
        resumed, seed = path_option(self.config, "resume"), self.config.option.hil_seed
        path = resumed or (path_option(self.config, "out") or Path()) / run_id(started_at, plan.name, token)
        if any(runner.folder.path == path for runner in self.runners.values()):
            raise InputError("--hil-resume continues one plan" if resumed else f"two plans are named {plan.name}")
        folder = RunFolder(path, shared=self.is_worker)
        earlier = folder.read()[0] if resumed else None
        if seed is None:
            seed = earlier.seed if earlier else DEFAULT_SEED
        letterhead = laboratory_files(read_laboratory(self.laboratory_file))
        if self.bench is None:
            logs = folder.resumed_logs(started_at) if resumed else folder.logs
            with ThreadPoolExecutor(1, "report") as meanwhile:  # opening is mostly waiting, on a process or a link
                if not self.is_worker:
                    meanwhile.submit(_load_reporting)
                self.bench = self.bench_file.open(plan.conditions.device, logs)
        run = run_record(path.name, plan, self.bench_file, self.bench, seed)
        if earlier:
            check_same(earlier, run)
            folder.reopen(started_at)
        else:
            folder.begin(run, letterhead)
        if not self.is_worker:
            the(Closing, self.config).take(str(path), str(self.laboratory_file))
        return Runner(plan, self.bench, folder, keep_failures=self.config.option.hil_keep_failures)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, Any]:
        report = yield
        fixture = item.stash.get(FIXTURE, None)
        if (fixture or item.get_closest_marker(MARKER)) and (folder := self.plan_folder(item.path)):
            report.hil = {"plan": str(folder)}
            if fixture:
                run, laboratory = str(fixture.runner.folder.path), str(self.laboratory_file)
                report.hil |= {"run": run, "laboratory": laboratory, "verdict": fixture.verdict}
        return report

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        objections = []
        try:
            if self.bench:
                try:
                    objections += self.bench.objections()
                finally:
                    self.bench.close()
        except HilError as error:
            objections.append(f"the bench did not close cleanly: {error}")
        for runner in self.runners.values():
            runner.folder.object(objections)
            runner.close()


def _load_reporting() -> None:
    from hil.report.publish import load_fonts_and_templates

    load_fonts_and_templates()


def _plan_folder(test_file: Path) -> Path | None:
    return next((folder for folder in test_file.parents if (folder / "plan.toml").exists()), None)
