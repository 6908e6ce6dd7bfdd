"""What limits a recording's worth: clipping, missing samples and a narrow band."""

import numpy as np

from hil.waveform import Samples

CLIPPED_SHARE = 0.005
MIN_LEVELS = 8  # fewer make a logic signal


def clipping(samples: Samples) -> str | None:
    """Clipping piles samples on the outermost level, far beyond what the crest of a coarse sine leaves there."""
    levels, counts = np.unique(samples[:: max(1, len(samples) // 500_000) | 1], return_counts=True)
    if len(levels) < MIN_LEVELS:
        return None
    piled = [
        int(ends[0])
        for ends in (counts, counts[::-1])
        if ends[0] > max(CLIPPED_SHARE * counts.sum(), 4 * ends[1:4].max(), 5)
    ]
    return f"clipping: {sum(piled) / counts.sum():.1%} of the samples sit at the end of the range" if piled else None
