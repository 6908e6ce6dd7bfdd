"""The attempts at one shot. Only a bench's error earns another: never a device's failure or crash."""

from collections.abc import Callable, Iterator
from typing import Any

from hil.bench.bench import Bench
from hil.case import Case, Stimulus
from hil.errors import BenchError, DeviceError, HilError
from hil.measure.capture import Capture
from hil.plan.plan import Plan
from hil.plan.shooting import shoot, unplayed
from hil.results.records import Fault, Shot


def attempts(
    plan: Plan, bench: Bench, case: Case, seed: int, stimulus: Callable[[], Stimulus], first: int = 1, **keys: Any
) -> Iterator[tuple[Shot, Capture | None]]:
    """The last one counts. An error has no capture. `keys` are added to each record."""
    device, whole_band = plan.conditions.device, plan.claims_conformity
    for attempt in range(first, first + bench.retries + 1):
        try:
            yield shoot(case, stimulus(), bench, device, whole_band=whole_band, attempt=attempt, **keys)
            return
        except HilError as error:
            yield unplayed(case, "error", str(error), fault=fault_of(error), seed=seed, attempt=attempt, **keys), None
            if not isinstance(error, BenchError):
                return


def fault_of(error: Exception) -> Fault:
    return "bench" if isinstance(error, BenchError) else "device" if isinstance(error, DeviceError) else "input"
