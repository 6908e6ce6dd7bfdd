"""The pytest plugin's entry point. It loads in every run, so it only declares options until a test needs a bench."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from hil.plugin.fixture import BenchFixture

DEFAULT_SEED = 62606
MARKER = "hil_clause"


def clause(number: str) -> pytest.MarkDecorator:
    """Ties a test to a clause. Its arguments beside `bench` take the values of that clause's required cases."""
    marker: pytest.MarkDecorator = getattr(pytest.mark, MARKER)(number)
    return marker


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("hil", "arc fault detection devices (afdd-hil)").addoption
    add("--hil-dut", metavar="FILE", help="the device file (default: devices/reference.toml)")
    add("--hil-bench", metavar="FILE", help="the bench file (default: the virtual bench)")
    add("--hil-out", metavar="DIR", default="reports/runs", help="where run folders go (default: %(default)s)")
    add(
        "--hil-seed",
        metavar="N",
        type=int,
        default=DEFAULT_SEED,
        help="the run's seed (default: %(default)s)",
    )
    add("--hil-recordings", metavar="DIR", help="a folder of recording manifests")
    add("--hil-repeat", metavar="N", type=int, help="play only this repeat of each case")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", f"{MARKER}(number): a test of this clause of an afdd-hil plan")
    config.pluginmanager.register(_Lookout(config))


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if marker := metafunc.definition.get_closest_marker(MARKER):
        from hil.plugin.session import session_of

        session_of(metafunc.config).parametrize(metafunc, marker.args[0])


@pytest.fixture
def bench(request: pytest.FixtureRequest) -> Iterator["BenchFixture"]:
    """The bench of --hil-bench, with the device of --hil-dut on it."""
    from hil.plugin.session import session_of

    yield session_of(request.config).fixture(request.node)


class _Lookout:
    """Under pytest-xdist the controller collects nothing, so it learns of a run from its workers' reports."""

    def __init__(self, config: pytest.Config) -> None:
        self.config = config

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: Any) -> None:
        if hasattr(report, "hil_run") and not hasattr(self.config, "workerinput"):
            from hil.plugin.closing import closing_of

            closing_of(self.config).note(report)
