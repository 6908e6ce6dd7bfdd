"""Write the stimulus of one shot of a plan, for other equipment to play. With no case, list the plan's cases."""

import argparse
from pathlib import Path

from hil.errors import InputError
from hil.recordings.options import positive


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("plan", type=Path, metavar="PLAN", help="such as testplans/iec62606")
    parser.add_argument("case", nargs="?", metavar="CASE", help="such as 9.9.2.2/series_arc/5A")
    parser.add_argument("-o", "--out", type=Path, help="a .csv, .wav, .cfg (COMTRADE), .npz or .png file")
    parser.add_argument("--dut", type=Path, metavar="FILE", help="the device file, whose rating sets the cases")
    parser.add_argument("--recordings", type=Path, metavar="DIR", help="as --hil-recordings")
    parser.add_argument("--seed", type=int, metavar="N", help="as --hil-seed, and with the same default")
    parser.add_argument("--repeat", type=int, default=1, metavar="N", help="which of the case's shots")
    parser.add_argument("--sample-rate-hz", type=positive, metavar="HZ", help="default: the stimulus's own")


def run(args: argparse.Namespace) -> int:
    from difflib import get_close_matches

    from hil.case import shot_seed
    from hil.duts.device import load_device
    from hil.plan.plan import Plan, default_device
    from hil.plugin import DEFAULT_SEED
    from hil.recordings.compose import sample_count
    from hil.recordings.export import exporter

    device = load_device(args.dut or default_device(args.plan))
    plan = Plan.load(args.plan, device, args.recordings)
    if args.case is None:
        print("\n".join(plan.entries))
        return 0
    if args.case not in plan.entries:
        near = ", ".join(get_close_matches(args.case, plan.entries, cutoff=0.3))
        raise InputError(f"{args.plan} has no case `{args.case}`; the nearest are: {near or 'none'}")
    if args.out is None:
        raise InputError("give -o, the file to write")
    export, case = exporter(args.out), plan.case(plan.entries[args.case])
    if not 1 <= args.repeat <= case.repeats:
        raise InputError(f"--repeat is {args.repeat}, and {case.id} has shots 1 to {case.repeats}")
    if case.waiver:
        raise InputError(f"{case.id} is waived, so it has no stimulus: {case.waiver}")
    stimulus = case.stimulus(shot_seed(DEFAULT_SEED if args.seed is None else args.seed, case.id, args.repeat))
    rate_hz = args.sample_rate_hz or stimulus.current.rate_hz
    if rate_hz < 1000:
        raise InputError(f"a rate of {rate_hz:g} Hz is too low to carry an arc: give --sample-rate-hz 1000 or more")
    sample_count(stimulus.current.duration_s, rate_hz)
    current = stimulus.current.resampled(rate_hz)
    export(current, stimulus.voltage and stimulus.voltage.resampled(rate_hz), device.mains_hz, stimulus.arc_onset_s)

    asked = "no trip is allowed"
    if stimulus.arc_onset_s is not None:
        limit = f"{case.limit.time_s:g} s" if case.limit.time_s else f"{case.limit.half_cycles} arcing half-cycles"
        asked = f"arc from {stimulus.arc_onset_s:.6f} s, limit {limit}"
    peak_a = abs(current.samples).max()
    print(f"{args.out}: {len(current.samples):,} samples at {rate_hz:,.0f} Hz, peak {peak_a:.1f} A; {asked}")
    if args.out.suffix.lower() == ".wav":
        from hil.recordings.wav import full_scale

        print(f"full scale is {full_scale(current.samples):g} A")
    print(f"stimulus_sha256 {stimulus.sha256}")
    return 0
