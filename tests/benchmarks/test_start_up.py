"""What a user waits for before anything happens."""

import pytest

from tests.benchmarks.timing import cost

ONE_CASE = ("pytest", "testplans/iec62606", "-k", "sudden and 10A")


@pytest.fixture(autouse=True)
def cached_bytecode(monkeypatch):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)


@pytest.fixture
def unrelated(tmp_path):
    (tmp_path / "test_one.py").write_text("def test_one():\n    assert 1 + 1 == 2\n")
    return lambda *words: cost("pytest", *words, cwd=tmp_path, times=7).wall_s


def test_help_beside_pytests_version():
    ratio = cost("hil", "--help", times=7).wall_s / cost("pytest", "--version", times=7).wall_s
    print(f"\nhil --help: {ratio:.2f}x pytest --version")
    assert ratio <= 1.5


def test_one_case_beside_one_bare_test(unrelated, tmp_path):
    one_s = cost(*ONE_CASE, f"--hil-out={tmp_path / 'runs'}", times=5).wall_s
    ratio = one_s / unrelated()
    print(f"\none case with its reports: {one_s:.2f} s, {ratio:.1f}x one bare test")
    assert ratio <= 8


def test_an_unrelated_run_with_and_without_the_plugin(unrelated):
    ratio = unrelated() / unrelated("-p", "no:hil")
    print(f"\nan unrelated pytest run: {ratio:.2f}x its time without the plugin")
    assert ratio <= 1.1


def test_the_first_run_beside_the_second(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "numba"))
    first_s, second_s = (cost(*ONE_CASE, f"--hil-out={tmp_path / 'runs'}").wall_s for _ in range(2))
    print(f"\nthe first run: {first_s - second_s:.1f} s more than the second")
    assert first_s - second_s < 10
