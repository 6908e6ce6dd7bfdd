"""Outputs go off and relays open, however a run ends."""

import signal
import subprocess
import sys
import threading
import time
from contextlib import closing

import pytest

from hil.bench.actions import Action
from hil.bench.bench import load_bench
from hil.bench.deadline import wait_until
from hil.bench.lock import held
from hil.cli import main
from hil.emulators.rack import Rack
from hil.errors import BenchError, InputError
from tests.bench import lab
from tests.bench.campaign import ctrl_c_works
from tests.bench.lab import arc, device, fire, open_bench

PATIENCE_S = 120


@pytest.fixture
def served(tmp_path, request):
    """A rack that outlives the runs on it, and a bench file with its addresses."""
    switch = {"lease_s": 3, **getattr(request, "param", {})}
    file = load_bench(lab.write_bench(tmp_path, switch=switch))
    with closing(Rack(file, device(), tmp_path)) as rack:
        rack.plug()
        changes = {role: {"address": settings.address} for role, settings in rack.file.instruments.items()}
        yield rack, lab.write_bench(tmp_path, rack=None, **changes | {"switch": switch | changes["switch"]})


def switch_everything_on(rack):
    rack.emulators["source"].answer(b"OUTP1 ON;:OUTP2 ON\n")
    rack.emulators["supply"].answer(b"VOLT 100;:OUTP ON\n")
    rack.emulators["switch"].answer(bytes.fromhex("0001 0000 0006 01 05 0001 ff00"))
    assert len(lab.live(rack)) == 4


@ctrl_c_works()
def interrupt_second_shot(rack, bench_file, tmp_path, ending):
    """Runs pytest, and sends it a signal while the generator's output is on."""
    playing, sent = threading.Event(), threading.Event()

    def tamper(message, answer):
        if message.startswith(b"*TRG") and any((tmp_path / "runs").glob("*/traces/*")) and not playing.is_set():
            playing.set()
            sent.wait(PATIENCE_S)
        return answer(message)

    rack.servers["source"].tamper = tamper
    words = ["testplans/iec62606", "-k", "sudden and 16A", "-p", "no:cacheprovider", "--hil-dut=devices/wired.toml"]
    words += [f"--hil-bench={bench_file}", f"--hil-out={tmp_path / 'runs'}"]
    with subprocess.Popen([sys.executable, "-m", "pytest", *words], cwd=lab.ROOT, stdout=subprocess.DEVNULL) as run:
        try:
            assert playing.wait(PATIENCE_S)
            assert {"power", "source 1", "supply 1"} <= set(lab.live(rack))
            run.send_signal(ending)
            sent.set()
            assert run.wait(PATIENCE_S) != 0
        finally:
            run.kill()
    assert len(next((tmp_path / "runs").glob("*/shots.jsonl")).read_bytes().splitlines()) == 1


@pytest.mark.parametrize("ending", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_in_mid_shot(served, tmp_path, ending):
    interrupt_second_shot(*served, tmp_path, getattr(signal, ending))
    assert lab.live(served[0]) == []


@pytest.mark.parametrize("served", [{"fail_safe": "timer"}, {"fail_safe": "watchdog"}], indirect=True, ids=str)
def test_after_sigkill_the_relays_open_by_themselves(served, tmp_path):
    rack, bench_file = served
    interrupt_second_shot(rack, bench_file, tmp_path, signal.SIGKILL)
    wait_until(lambda: "power" not in lab.live(rack), PATIENCE_S, "the relay did not open")
    assert not rack.harness.powered
    with held(load_bench(bench_file)):  # the lock died with it
        assert main(["safe", "--bench", str(bench_file)]) == 0
    assert lab.live(rack) == []


def test_a_second_signal_cannot_cut_switching_off_short(tmp_path):
    def tamper(message, answer):
        signal.raise_signal(signal.SIGTERM)
        return answer(message)

    with pytest.raises(KeyboardInterrupt), open_bench(tmp_path) as bench:
        bench.rack.servers["source"].tamper = tamper
    assert lab.live(bench.rack) == []
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


def test_a_process_that_forgets_to_close_the_bench(served):
    rack, bench_file = served
    script = "import sys, pathlib as p; from tests.bench import lab; f = p.Path(sys.argv[1])\n"
    script += "bench = lab.load_bench(f).open(lab.device(), f.parent); bench.rig.source.tell(':OUTP1 ON')"
    subprocess.run([sys.executable, "-c", script, bench_file], cwd=lab.ROOT, check=True, timeout=PATIENCE_S)
    assert lab.live(rack) == []


def test_what_was_left_on_goes_off_first_and_isolation_comes_before_any_output(served, tmp_path):
    rack, bench_file = served
    switch_everything_on(rack)
    with pytest.raises(InputError, match="must declare its `isolation`"):
        load_bench(bench_file).open(device(terminals={"mains_referenced": True}), tmp_path)
    assert lab.live(rack) == []
    assert " ON" not in (tmp_path / "instruments.log").read_text(encoding="utf-8")
    with open_bench(tmp_path, device(terminals={"mains_referenced": True}), isolation="Transformer T1") as bench:
        assert bench.describe()["isolation"] == "Transformer T1"


def test_hil_safe_goes_on_past_an_instrument_that_does_not_answer(served, capsys):
    rack, bench_file = served
    switch_everything_on(rack)
    rack.servers["source"].tamper = lambda message, answer: b"?\n"
    assert main(["safe", "--bench", str(bench_file)]) == 1
    assert "source  NOT SAFE" in capsys.readouterr().out
    assert lab.live(rack) == ["source 1", "source 2"]


def test_a_run_does_not_undo_hil_safe(served, tmp_path):
    rack, bench_file = served
    main(["safe", "--bench", str(bench_file)])  # an earlier one means nothing to it
    with closing(load_bench(bench_file).open(device(), tmp_path)) as bench:
        assert "power" in lab.live(rack)
        assert main(["safe", "--bench", str(bench_file)]) == 0
        with pytest.raises(InputError, match="switched off by `hil safe`"):
            fire(bench, arc())
        assert lab.live(rack) == [] and bench.objections()


def test_two_runs_cannot_share_a_bench_but_a_holders_children_may(served, tmp_path):
    file = load_bench(served[1])
    with held(file), pytest.raises(InputError, match="is busy"):
        file.open(device(), tmp_path)
    with held(file, for_children=True):
        file.open(device(), tmp_path).close()
    with held(file), pytest.raises(InputError, match="is busy"), held(file):
        pass


def test_a_lease_is_renewed_but_a_relay_that_dropped_out_is_never_closed_again(tmp_path):
    with open_bench(tmp_path, switch={"lease_s": 2.4}) as bench:
        relays = bench.rack.emulators["switch"]
        first = relays.closed_until[0]
        wait_until(lambda: relays.closed_until.get(0, 0) > first, PATIENCE_S, "no renewal")
        with bench.rig.switch.lock:
            relays.closed_until[0] = 0
            wait_until(lambda: not relays.closed_until, PATIENCE_S, "it stayed closed")
        wait_until(lambda: bench.rig.switch.lapse, PATIENCE_S, "it went unnoticed")
        assert not bench.rack.harness.powered
        with pytest.raises(BenchError, match="`power` opened by itself"):
            fire(bench, arc())
        assert fire(bench, arc()).verdict == "pass"


def test_a_welded_relay_is_reported(tmp_path):
    changes = {"supply": None, "switch": {"off_s": 0.05}}
    with pytest.raises(BenchError, match="may be welded"), open_bench(tmp_path, **changes) as bench:
        bench.rack.harness.faults.stuck["power"] = True


def test_a_command_is_confirmed_by_its_status(tmp_path):
    def perform(code, **keys):
        action = Action(command=(sys.executable, "-c", code, "{temperature_c}; $HOME"), folder=tmp_path, **keys)
        action.perform(None, time.sleep, -5)

    perform("import sys; open('set', 'w').write(sys.argv[1])")
    assert (tmp_path / "set").read_text() == "-5; $HOME"
    with pytest.raises(BenchError, match="status 1: door open"):
        perform("raise SystemExit('door open')")
    with pytest.raises(BenchError, match="timed out"):
        perform("import time; time.sleep(60)", timeout_s=0.2)


def test_a_prompt_is_confirmed_by_a_typed_yes(tmp_path, monkeypatch):
    keyboard, screen = tmp_path / "keyboard", tmp_path / "screen"
    monkeypatch.setattr("hil.bench.actions.TERMINAL", (keyboard, screen))
    action = Action(prompt="Set {temperature_c} degrees.")
    with pytest.raises(BenchError, match="no terminal"):
        action.perform(None, time.sleep)
    keyboard.write_text("\n")
    with pytest.raises(BenchError, match="did not confirm"):
        action.perform(None, time.sleep)
    keyboard.write_text("Yes\n")
    action.perform(None, time.sleep, 40)
    assert "Set 40 degrees." in screen.read_text()
