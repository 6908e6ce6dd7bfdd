from tests.benchmarks.timing import cost
from tests.plans import detectors


def test_two_workers_beside_one(tmp_path):
    one, two = (cost("hil", "margin", "-k", "9.9.2.2", "--shots", 300, "-n", n, "--out", tmp_path) for n in (1, 2))
    print(f"\n1,800 shots: {one.wall_s:.1f} s on one worker, {one.wall_s / two.wall_s:.2f}x as fast on two")
    assert one.wall_s / two.wall_s >= 1.7


def test_memory_from_1000_shots_to_10000(write_device, tmp_path):
    words = ["hil", "margin", "--dut", write_device(detectors.MISSES_ONE_IN_TEN), "-k", "9.9.3.1", "--out", tmp_path]
    few, many = (cost(*words, "--shots", shots // 2, "-n", 1, statuses=(1,)) for shots in (1000, 10_000))
    print(f"\npeak memory: {few.peak_mb:.0f} MB at 1,000 shots, {many.peak_mb / few.peak_mb:.2f}x that at 10,000")
    assert many.peak_mb < 1.1 * few.peak_mb
