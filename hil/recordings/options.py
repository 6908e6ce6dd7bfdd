"""The command-line options that say how to read a recording. Each is the manifest's key of the same name."""

import argparse
import math


def positive(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"expected a number above zero, not {text}")
    return float(text)
