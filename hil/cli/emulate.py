"""Serve a rack of emulated instruments on loopback, wired to a device, until Ctrl-C."""

import argparse
from pathlib import Path


def arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--bench", type=Path, metavar="FILE", help="the bench to emulate (default: fixtures/benches/emulated.toml)")
    add("--dut", type=Path, metavar="FILE", help="the device on it (default: devices/reference.toml)")
    add("-o", "--out", type=Path, metavar="FILE", help="write a bench file with the rack's addresses, while it runs")
    add("--real-time", action="store_true", help="let bursts and transfers take their real time")


def run(args: argparse.Namespace) -> int:
    import time
    from contextlib import ExitStack, closing, suppress

    import tomli_w

    from hil.bench.bench import load_bench
    from hil.bench.instruments import InstrumentsFile, RackSettings
    from hil.bench.signals import ending_by_exception
    from hil.config import read_toml
    from hil.duts.device import load_device, scratch_folder
    from hil.emulators.rack import Rack
    from hil.errors import InputError
    from hil.project import Project

    project = Project.around(Path.cwd())
    path = args.bench or project.find("fixtures/benches/emulated.toml")
    file = load_bench(path)
    if not isinstance(file, InstrumentsFile) or not file.digitiser:
        raise InputError(
            f"{path} has no generator and scope to serve; for a card, add [rack] to the file and run a plan"
        )
    if args.out and args.out.exists():
        raise InputError(f"{args.out} exists, and is not overwritten: name another file, or remove it")
    device = load_device(args.dut or project.find("devices/reference.toml"))
    if args.real_time:
        file = file.model_copy(update={"rack": (file.rack or RackSettings()).model_copy(update={"real_time": True})})

    with suppress(KeyboardInterrupt), ending_by_exception(), ExitStack() as stack:
        logs = stack.enter_context(scratch_folder())
        rack = stack.enter_context(closing(Rack(file, device, logs)))
        rack.plug()
        keys = read_toml(path)
        keys = {name: keys[name] for name in keys.keys() - {"rack", *rack.left_out}}
        for role, settings in rack.file.instruments.items():
            keys[role]["address"] = settings.address
            keys[role].pop("serial_number", None)
            print(f"{role:10}{settings.driver:24}{settings.address}")
        if args.out:
            args.out.write_text(tomli_w.dumps(keys), encoding="utf-8")
            stack.callback(args.out.unlink, missing_ok=True)  # its ports mean nothing once the rack has gone
        print(f"Serving {device.name}. Ctrl-C stops the rack.", flush=True)
        while True:
            time.sleep(0.2)
            if error := rack.harness.error:
                rack.harness.error = None
                print(f"The device broke, so that shot was an error: {error}", flush=True)
    return 0
