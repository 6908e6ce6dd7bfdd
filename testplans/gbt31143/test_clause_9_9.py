"""GB/T 31143 follows IEC 62606 clause for clause, so these are that plan's tests against its own tables."""

from ..iec62606.test_masking import *  # noqa: F403
from ..iec62606.test_parallel_arcs import *  # noqa: F403
from ..iec62606.test_series_arcs import *  # noqa: F403
from ..iec62606.test_unwanted_tripping import *  # noqa: F403
