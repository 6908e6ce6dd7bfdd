"""Seeded faults, each thrown at a run in progress. The right verdict of every shot is known beforehand."""

import random
import signal
import time
from collections import Counter
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass

from hil.bench.bench import load_bench
from hil.bench.signals import ENDINGS
from hil.emulators.harness import Faults
from hil.plan.plan import Entry, Plan
from hil.plan.run_record import run_record
from hil.plan.runner import Runner
from hil.results.folder import RunFolder
from tests.bench import lab

DELAY_S = 0.15
HANG_S = 120

# The late shot would seem in time at twice the gain, and the nuisance would seem to hold at half, or unseen.
SHOTS = {
    "in time": (lab.arc(), 0.2, "pass"),
    "late": (lab.arc(), 0.12, "fail"),
    "holds": (lab.load(), None, "pass"),
    "nuisance": (lab.load(peak_a=16), None, "fail"),
}
LINK_FAULTS = ("dropped link", "late reply", "garbled reply", "short block", "instrument error", "signal")
WIRING_FAULTS = ("wrong gain", "stuck relay", "open trip wire", "cut-off replay")
KINDS = LINK_FAULTS + WIRING_FAULTS


@dataclass(frozen=True)
class Setup:
    name: str

    def case(self, conditions, clause, title, expect, repeats):
        stimulus, limit_s, _ = SHOTS[self.name]
        return lab.case_of(stimulus, f"own/{self.name}", limit_s)


def entry(name):
    return Entry("own", "", "trip" if SHOTS[name][1] else "hold", 1, Setup(name), {})


def break_link(rack, kind, rng, timeout_s, struck):
    role = rng.choice(["source", "digitiser"] + ["switch", "supply"] * (kind in LINK_FAULTS[:3]))
    role = "digitiser" if kind == "short block" else role
    left = rng.randrange(2 if kind == "short block" or role == "supply" else 7 if role == "switch" else 11)

    def tamper(message, answer):
        nonlocal left
        left -= kind != "short block" or b"DATA?" in message
        if left != -1 or struck:
            return answer(message)
        struck.append(f"{role} {message[:30]}")
        if kind == "instrument error":
            rack.emulators[role].errors.append('-310,"System error"')
        if kind == "dropped link" and rng.random() < 0.5:
            raise OSError
        reply = bytearray(answer(message))
        match kind:
            case "dropped link":
                raise OSError
            case "late reply":
                time.sleep(1.2 * timeout_s)
            case "garbled reply" if reply:
                reply[rng.randrange(len(reply))] = rng.choice(b"0123456789-#\x00\xff")
            case "short block":
                size = rng.randrange(len(reply) - 12)
                reply = rng.choice([reply[:11], b"#9%09d" % size]) + reply[11 : 11 + size] + b"\n"
            case "signal":
                signal.raise_signal(
                    rng.choice([signal.SIGINT, signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)])
                )
        return bytes(reply)

    rack.servers[role].tamper = tamper


def break_wiring(rig, harness, kind, rng, struck):
    harness.faults = {
        "wrong gain": Faults(gain=rng.choice([2, 2, 0.5, 0.5, -1, 0, 0.8, 1.1])),
        "stuck relay": Faults(stuck={rng.choice(["power", "reset"]): rng.random() < 0.5}),
        "open trip wire": Faults(trip_wire_open=True),
        "cut-off replay": Faults(cut_at_s=rng.uniform(0, 0.15)),
    }[kind]
    harness.update()
    struck.append(str(harness.faults))
    if rng.random() < 0.5:  # it heals by itself after one burst
        rig.after_burst = lambda: (setattr(harness, "faults", Faults()), harness.update())


@contextmanager
def ctrl_c_works():
    """A job started in the background inherits an ignored SIGINT, and under nohup an ignored SIGHUP."""
    with ExitStack() as stack:
        for ending in ENDINGS:
            usual = signal.default_int_handler if ending == signal.SIGINT else signal.SIG_DFL
            stack.callback(signal.signal, ending, signal.signal(ending, usual))
        yield


@ctrl_c_works()
def trial(seed, folder, timeout_s):
    """Returns the kind of fault, and what became of the shot that it struck."""
    rng, kind, struck = random.Random(seed), KINDS[seed % len(KINDS)], []
    name = rng.choice(list(SHOTS))
    folder.mkdir()
    quick = {"timeout_s": timeout_s}
    changes = {"source": quick, "switch": quick | {"off_s": 0.05}, "supply": quick}
    changes["digitiser"] = quick | (lab.RIGOL["digitiser"] if rng.random() < 0.3 else {})
    file, device = load_bench(lab.write_bench(folder, **changes)), lab.device(delay_s=DELAY_S)
    plan, stored = Plan.load(lab.ROOT / "testplans/iec62606", device), RunFolder(folder / "run")

    began, finished, outcome = time.monotonic(), [], "interrupted"
    with closing(file.open(device, stored.logs)) as bench:
        stored.begin(run_record("run", plan, file, bench, seed))
        with closing(Runner(plan, bench, stored)) as runner, suppress(KeyboardInterrupt):
            finished += runner.play(entry("in time"))
            if kind in LINK_FAULTS:
                break_link(bench.rack, kind, rng, timeout_s, struck)
            else:
                break_wiring(bench.rig, bench.rack.harness, kind, rng, struck)
            finished += runner.play(entry(name))
            outcome = "error" if finished[-1].verdict == "error" else "retried" if finished[-1].attempt > 1 else "right"
        about = f"seed {seed}: {kind} at {struck} on `{name}`"
        assert struck and (kind == "signal") == (outcome == "interrupted"), about
        if outcome in ("error", "interrupted"):
            assert lab.live(bench.rack) == [], about
        bench.rack.harness.faults = Faults()
        bench.rack.harness.update()

    assert time.monotonic() - began < HANG_S, about
    assert lab.live(bench.rack) == [], about
    shots = stored.read()[1]
    assert all(shot in shots for shot in finished), about
    for shot in shots:
        assert shot.verdict in (SHOTS[shot.case.removeprefix("own/")][2], "error"), f"{about}: {shot.reason}"
        if shot.trip_time_s:
            assert abs(shot.trip_time_s - DELAY_S - lab.OPENING_S) <= shot.uncertainty_s + 1 / 40_000, about
    return kind, outcome


def campaign(seeds, folder, timeout_s):
    return Counter(trial(seed, folder / str(seed), timeout_s) for seed in seeds)
