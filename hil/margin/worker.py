"""The pytest plugin that turns a campaign's pieces into items, so that pytest-xdist can share them out.

Results travel back in pytest's own reports, so a worker on another host needs no shared folder.
"""

import tempfile
import time
from collections.abc import Callable, Generator
from pathlib import Path
from typing import Any

import pytest

from hil.errors import HilError
from hil.margin.records import Campaign
from hil.margin.work import Work
from hil.results.records import Record

WORK = pytest.StashKey[Work]()


class Orders(Record):
    campaign: Campaign
    done: frozenset[str]
    budget_s: float | None
    log_folder: str


class PieceItem(pytest.Item):
    def __init__(self, *, play: Callable[[], dict[str, Any]], deadline: float, **keys: Any) -> None:
        super().__init__(**keys)
        self.play, self.deadline = play, deadline

    def runtest(self) -> None:
        if time.monotonic() > self.deadline:
            pytest.skip("out of time")
        try:
            piece = self.config.stash[WORK].piece(self.name, self.play)
        except HilError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        self.user_properties = [("piece", piece.model_dump_json())]


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--hil-margin-orders")


def pytest_ignore_collect() -> bool:
    return True


def pytest_collection_modifyitems(session: pytest.Session, config: pytest.Config, items: list[pytest.Item]) -> None:
    orders = Orders.model_validate_json(config.getoption("hil_margin_orders"))
    logs = Path(orders.log_folder)
    if not logs.parent.is_dir():  # on another host
        scratch = tempfile.TemporaryDirectory()
        config.add_cleanup(scratch.cleanup)
        logs = Path(scratch.name)
    work = config.stash[WORK] = Work(orders.campaign.job, logs)
    deadline = time.monotonic() + (float("inf") if orders.budget_s is None else orders.budget_s)
    items[:] = [
        PieceItem.from_parent(session, name=name, nodeid=name, play=play, deadline=deadline)
        for name, play in work.pieces(orders.campaign.cases)
        if name not in orders.done
    ]


def pytest_unconfigure(config: pytest.Config) -> None:
    if work := config.stash.get(WORK, None):
        work.close()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, Any, Any]:
    """A result goes out in one report, and is then let go, so that memory stays flat."""
    report = yield
    item.user_properties = []
    return report
