"""Constructed currents and the files that hold them."""

import json

import numpy as np

RATE_HZ = 20_000


def times(duration_s, rate_hz=RATE_HZ):
    return np.arange(round(duration_s * rate_hz)) / rate_hz


def sine(duration_s, rms=10.0, hz=50.0, rate_hz=RATE_HZ, phase=0.0):
    return rms * 2**0.5 * np.sin(2 * np.pi * hz * times(duration_s, rate_hz) + phase)


def arc(duration_s, onset_s, rms=10.0, hz=50.0, rate_hz=RATE_HZ, seed=0):
    """Current and gap voltage of a resistor behind a 40 V arc that strikes at random. `rms` is while arcing."""
    t = times(duration_s, rate_hz)
    supply = 325 * np.sin(2 * np.pi * hz * t)
    half = (2 * hz * t).astype(int)
    strike = np.random.default_rng(seed).uniform(60, 200, half[-1] + 1)[half]
    burning = (np.abs(supply) > strike) | ((2 * hz * t % 1 > 0.5) & (np.abs(supply) > 40))
    gap = np.where(burning, 40 * np.sign(supply), supply) * (t >= onset_s)
    current = supply - gap
    return current * rms / np.sqrt(np.mean(current[t >= onset_s] ** 2)), gap


def write_csv(path, rate_hz=RATE_HZ, **channels):
    columns = list(channels.values())
    rows = np.column_stack([np.arange(len(columns[0])) / rate_hz, *columns])
    np.savetxt(path, rows, "%.9g", ",", header=",".join(["time_s", *channels]), comments="")
    return path


def write_manifest(path, current=None, rate_hz=RATE_HZ, voltage=None, **keys):
    """With `current`, also its file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if current is not None:
        supply = {} if voltage is None else {"voltage_v": voltage}
        np.savez(path.with_suffix(".npz"), current_a=current, sample_rate_hz=rate_hz, **supply)
        keys = {"file": f"{path.stem}.npz", **({"voltage_channel": "voltage_v"} if supply else {}), **keys}
    keys = {"expect": "trip" if "arc_onset_s" in keys else "hold", **keys}
    path.write_text("".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items()))
    return path


def rms(samples):
    return float(np.sqrt(np.mean(np.square(samples, dtype=float))))
