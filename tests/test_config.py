import pytest

from hil.circuit.scenario import Scenario
from hil.config import load
from hil.errors import InputError
from hil.results.laboratory import Laboratory

GOOD = 'duration_s = 1\n[[branch]]\nload = { type = "resistor", resistance_ohm = 10 }\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("colour = 1\n" + GOOD, "unknown key `colour`"),
        (GOOD.replace("resistance_ohm", "ohms"), r"unknown key `branch\[1\].load.*ohms`"),
        (GOOD.replace("duration_s = 1", ""), "the key `duration_s` is required"),
        (GOOD.replace("= 1\n", "= nan\n"), "`duration_s` = nan"),
        (GOOD.replace("= 1\n", "= true\n"), "`duration_s` = True"),
        (GOOD.replace("= 1\n", "= 1e9\n"), "over 200,000,000 steps"),
        (GOOD.replace("= 1\n", "= 1,5\n"), "not valid TOML.*line 1"),
        (GOOD.replace("= 1\n", "=\xa01\n"), r"line 1.*'duration_s =\\xa01'"),
        (GOOD.replace('"resistor"', "“resistor”"), r"line 3.*\\u201cresistor"),
        ("duration_s = 1\n[[branch]]\nlod = 1", r"unknown key `branch\[1\].lod`$"),
        ("duration_s = 1\nbranch = []", "`branch` = .*at least 1"),
        ("schema = 2\n" + GOOD, "`schema` = 2"),
        ("a = " + "[" * 5000, "nested too deeply|not valid TOML"),
        ("#" * 1_000_001, "over the limit"),
        (GOOD + "on_s = [[2, 1]]", "rising order"),
    ],
    ids=lambda value: value[:20],
)
def test_a_wrong_file_is_refused_with_its_cause(tmp_path, text, message):
    (tmp_path / "s.toml").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=f"s.toml: .*({message})"):
        load(Scenario, tmp_path / "s.toml")


def test_a_file_from_notepad_reads_the_same(tmp_path):
    (tmp_path / "plain.toml").write_text(GOOD)
    (tmp_path / "notepad.toml").write_text("schema = 1\n" + GOOD, encoding="utf-8-sig", newline="\r\n")
    assert load(Scenario, tmp_path / "notepad.toml") == load(Scenario, tmp_path / "plain.toml")


@pytest.mark.parametrize(
    ("typed", "message"),
    [('""', "leave the key out"), (r'"art\new.png"', "single quotes"), (r'"C:\Users\logo.png"', "single quotes")],
)
def test_a_path_is_never_taken_for_another(tmp_path, typed, message):
    (tmp_path / "lab.toml").write_text(f"logo = {typed}")
    with pytest.raises(InputError, match=f"logo.*{message}"):
        load(Laboratory, tmp_path / "lab.toml")


def test_a_path_between_single_quotes_keeps_its_backslashes(tmp_path):
    (tmp_path / "lab.toml").write_text(r"logo = 'art\new.png'")
    assert load(Laboratory, tmp_path / "lab.toml").logo == tmp_path / r"art\new.png"
