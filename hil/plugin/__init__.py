"""The pytest plugin's entry point. It loads in every run, so it only declares options until a test needs a bench."""

import os
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

import pytest

from hil.errors import HilError

if TYPE_CHECKING:
    from hil.plugin.fixture import BenchFixture

DEFAULT_SEED = 62606
MARKER = "hil_clause"
START = pytest.StashKey[tuple[str, str]]()

T = TypeVar("T")


def clause(number: str) -> pytest.MarkDecorator:
    """Ties a test to a clause. Its arguments beside `bench` take the values of that clause's required cases."""
    marker: pytest.MarkDecorator = getattr(pytest.mark, MARKER)(number)
    return marker


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("hil", "arc fault detection devices (afdd-hil)").addoption
    add("--hil-dut", metavar="FILE", help="the device file (default: devices/reference.toml)")
    add("--hil-bench", metavar="FILE", help="the bench file (default: the virtual bench)")
    add("--hil-lab", metavar="FILE", help="the laboratory's details (default: reports/laboratory.toml)")
    add("--hil-out", metavar="DIR", default="reports/runs", help="where run folders go (default: %(default)s)")
    add("--hil-seed", metavar="N", type=int, help=f"the run's seed (default: {DEFAULT_SEED})")
    add("--hil-recordings", metavar="DIR", help="a folder of recording manifests")
    add("--hil-repeat", metavar="N", type=int, help="play only this repeat of each case")
    add("--hil-resume", metavar="RUN", help="continue the interrupted run in this folder")
    add("--hil-keep-failures", action="store_true", help="store the whole stimulus and capture of each failed shot")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", f"{MARKER}(number): a test of this clause of an afdd-hil plan")
    if not hasattr(config, "workerinput"):
        config.pluginmanager.register(_Lookout(config))


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if marker := metafunc.definition.get_closest_marker(MARKER):
        from hil.plugin.session import Session

        the(Session, metafunc.config).parametrize(metafunc, marker.args[0])


@pytest.fixture
def bench(request: pytest.FixtureRequest) -> "BenchFixture":
    """The bench of --hil-bench, with the device of --hil-dut on it."""
    from hil.plugin.session import Session

    return the(Session, request.config).fixture(request.node)


def the(kind: Callable[[pytest.Config], T], config: pytest.Config) -> T:
    """This run's one plugin of that class, registered when it is first asked for."""
    name = kind.__module__
    if not config.pluginmanager.has_plugin(name):
        config.pluginmanager.register(kind(config), name)
    return cast(T, config.pluginmanager.get_plugin(name))


def path_option(config: pytest.Config, name: str) -> Path | None:
    value = config.getoption(f"hil_{name}")
    return config.invocation_params.dir / Path(value).expanduser() if value else None


def start_of(config: pytest.Config) -> tuple[str, str]:
    """When this pytest began, and a random token: the same in all its workers, so that they share a run folder."""
    if worker := getattr(config, "workerinput", None):
        return worker["hil_start"][0], worker["hil_start"][1]
    return config.stash.setdefault(START, (datetime.now(UTC).isoformat(timespec="seconds"), os.urandom(4).hex()))


class _Lookout:
    """Under pytest-xdist the controller collects nothing, so it learns of a run from its workers' reports."""

    def __init__(self, config: pytest.Config) -> None:
        self.config = config

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self) -> None:
        if (repeat := self.config.option.hil_repeat) is not None and repeat < 1:
            raise pytest.UsageError(f"--hil-repeat is {repeat}; repeats count from 1")
        if path := path_option(self.config, "resume"):
            from hil.plugin.closing import Closing

            try:
                the(Closing, self.config).hold_for_resuming(path)
            except (HilError, OSError) as error:
                raise pytest.UsageError(str(error)) from None

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["hil_start"] = start_of(self.config)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: Any) -> None:
        if hasattr(report, "hil"):
            from hil.plugin.closing import Closing

            the(Closing, self.config).note(report)
