import json
from dataclasses import dataclass

import pytest

from hil.cli import main


@dataclass
class Done:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.out, self.err
        return json.loads(self.out, parse_constant=lambda name: pytest.fail(f"{name} is not JSON"))


@pytest.fixture
def hil(capsys):
    """Runs the `hil` command in this process."""

    def run(*words):
        status = main([str(word) for word in words])
        return Done(status, *capsys.readouterr())

    return run
