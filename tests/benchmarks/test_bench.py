"""The instrument bench at full size: the whole plan, the fault campaign, and its pace in real time."""

import time
from contextlib import closing

from hil.bench.bench import load_bench
from hil.duts.device import load_device
from hil.plan.plan import Plan
from hil.plan.run_record import run_record
from hil.plan.runner import Runner
from hil.results.folder import RunFolder
from tests.bench import lab
from tests.bench.campaign import KINDS, campaign

PLAN = "testplans/iec62606"


def test_the_whole_plan_gives_the_virtual_benchs_verdicts(run_plan):
    virtual = run_plan(PLAN)
    began = time.perf_counter()
    rack = run_plan(PLAN, bench=lab.EMULATED, timeout=3600)
    wall_s = time.perf_counter() - began
    assert rack.run["verdict"] == virtual.run["verdict"] == "pass", rack.output
    pairs = list(zip(rack.shots, virtual.shots, strict=True))
    assert all(a[key] == b[key] for a, b in pairs for key in ("case", "repeat", "verdict", "stimulus_sha256"))
    most_s = max(shot["uncertainty_s"] or 0 for shot in rack.shots)
    played_s = sum(shot["duration_s"] for shot in rack.shots)
    print(
        f"\n{len(pairs)} shots alike; largest U {most_s * 1000:.3f} ms (target 0.2); {played_s / wall_s:.1f}x real time"
    )
    assert most_s <= 0.2e-3


def test_the_fault_campaign(tmp_path):
    outcomes = campaign(range(100, 340), tmp_path, timeout_s=1.0)
    print(f"\n{outcomes.total()} faults: no false pass or fail, no hang, no lost shot, outputs off")
    for kind in KINDS:
        print(f"  {kind:18}", {outcome: count for (of, outcome), count in sorted(outcomes.items()) if of == kind})


def test_in_real_time_the_bench_waits_on_the_signal(tmp_path):
    """From opening the bench to closing it, over series arcs, parallel arcs and a hold."""
    device = load_device(lab.ROOT / "devices/reference.toml")
    file = load_bench(lab.write_bench(tmp_path, rack={"real_time": True}))
    plan, folder = Plan.load(lab.ROOT / PLAN, device), RunFolder(tmp_path / "run")
    entries = [e for e in plan.entries.values() if e.id.startswith(("9.9.2.2", "9.9.3.1", "9.9.5/neighbouring"))]
    plan.case(entries[0]).stimulus(0)  # loads the solver

    began = time.perf_counter()
    with closing(file.open(device, folder.logs)) as bench:
        folder.begin(run_record("run", plan, file, bench, 1))
        with closing(Runner(plan, bench, folder)) as runner:
            shots = [
                s for e, then in zip(entries, [*entries[1:], None], strict=True) for s in runner.play(e, then=then)
            ]
    wall_s, spent_s = time.perf_counter() - began, bench.rack.harness.clock.spent_s

    assert {shot.verdict for shot in shots} == {"pass"}
    ratio = (wall_s - spent_s["transfer"] - spent_s["settling"]) / spent_s["signal"]
    print(f"\nwall {wall_s:.1f} s; " + ", ".join(f"{k} {v:.1f} s" for k, v in spent_s.items()))
    print(f"wall time, less transfer and settling, is {ratio:.3f}x the signal (target 1.1)")
    assert ratio <= 1.1
