"""Opens small devices of each kind."""

from contextlib import ExitStack, closing

import pytest

from hil.duts.device import load_device
from hil.emulators.sshd import Sshd
from tests.devices.kit import ABOVE


@pytest.fixture
def logs(tmp_path):
    return tmp_path / "logs"


@pytest.fixture
def opened():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def open_device(write_device, logs, opened):
    """`tables` is further TOML. A board's kind gets its stand-in, unless `stand_in=None`."""

    def open_(source=ABOVE, kind="python", tables="", **keys):
        keys = {"stand_in": True if kind in ("pi", "stm32") else None, **keys}
        file = load_device(write_device(source, kind=kind, input=tables, **keys))
        return opened.enter_context(closing(file.open(logs)))

    return open_


@pytest.fixture
def sshd(opened):
    return opened.enter_context(Sshd())
