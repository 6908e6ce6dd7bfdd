"""Whatever is done to a file, the answer is a result or a clear error."""

import contextlib
import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hil.cli import main
from tests.recordings.test_binary import WRITERS, exported
from tests.recordings.test_text import LAYOUTS, SPELLINGS

PIECES = st.one_of(st.binary(max_size=6), st.text('0123456789,;."eE+- \t\n\r#()nan∞', max_size=8).map(str.encode))
PLACES = st.one_of(st.integers(0, 160), st.integers(0, 100_000))
EDITS = st.lists(st.tuples(PLACES, st.integers(0, 12), PIECES), max_size=4)
TEXTS = [*SPELLINGS.values(), *(text for text, _ in LAYOUTS.values())]


def answer(path, content, edits, length, *command):
    for place, removed, inserted in edits:
        place %= len(content) + 1
        content = content[:place] + inserted + content[place + removed :]
    path.write_bytes(content[:length])
    with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.redirect_stderr(io.StringIO()) as err:
        status = main([*command, str(path), "--json"])
    if status == 2:
        assert err.getvalue().startswith(f"hil: {path}: ")
    else:
        assert json.loads(out.getvalue(), parse_constant=pytest.fail)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("mangled")


@settings(max_examples=250)
@given(st.sampled_from(range(len(TEXTS))), EDITS, st.none() | PLACES)
def test_text(folder, which, edits, length):
    answer(folder / "a.csv", TEXTS[which].encode(), edits, length, "inspect")


@settings(max_examples=150)
@given(st.sampled_from(["unsigned.isf", "rate.npz", "columns.npy", "blocks.lvm", "a.wav"]), EDITS, st.none() | PLACES)
def test_other_formats(folder, name, edits, length):
    (WRITERS[name][0] if name in WRITERS else exported)(folder / name)
    answer(folder / name, (folder / name).read_bytes(), edits, length, "inspect")


@settings(max_examples=150)
@given(EDITS, st.none() | PLACES)
def test_readings(folder, edits, length):
    table = b"current_a,trip_time_ms,half_cycles\n5,400.5,\n13,no trip,\n100,,7\n"
    answer(folder / "r.csv", table, edits, length, "judge", "--standard=iec62606")
