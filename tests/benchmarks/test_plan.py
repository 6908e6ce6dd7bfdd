import json
import secrets

from tests.benchmarks.timing import cost


def test_the_whole_plan_beside_its_own_signal(tmp_path):
    cost("pytest", "testplans/iec62606", "-k", "sudden and 10A", f"--hil-out={tmp_path / 'warm'}")
    seed = secrets.randbelow(10**6)
    whole = cost("pytest", "testplans/iec62606", f"--hil-seed={seed}", f"--hil-out={tmp_path / 'runs'}")
    [shots] = (tmp_path / "runs").glob("*/shots.jsonl")
    signal_s = sum(json.loads(line)["duration_s"] for line in shots.read_bytes().splitlines())
    print(f"\nseed {seed}: {signal_s:.0f} s of signal at {signal_s / whole.wall_s:.0f}x, in {whole.peak_mb:.0f} MB")
    assert signal_s / whole.wall_s >= 15
    assert whole.peak_mb < 1000
