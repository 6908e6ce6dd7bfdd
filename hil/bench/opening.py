"""Opens a bench file's instruments so that, however they are left, they are made safe."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from hil.bench.instruments import InstrumentsFile
from hil.bench.lock import held
from hil.bench.rig import Rig
from hil.bench.signals import ending_by_exception
from hil.bench.traffic import Traffic
from hil.duts.device import DeviceFile

if TYPE_CHECKING:
    from hil.emulators.rack import Rack


@contextmanager
def opened(file: InstrumentsFile, device: DeviceFile, log_folder: Path) -> Iterator[tuple[Rig, "Rack | None"]]:
    """Nothing has been said to any instrument yet."""
    with ExitStack() as stack:
        stack.enter_context(held(file))
        stack.enter_context(ending_by_exception())
        rack = None
        if file.rack:
            from hil.emulators.rack import Rack

            rack = stack.enter_context(closing(Rack(file, device, log_folder)))
        traffic = stack.enter_context(closing(Traffic(log_folder)))
        rig = stack.enter_context(closing(Rig(rack.file if rack else file, traffic)))
        if rack:
            rack.connect(rig)
        try:
            yield rig, rack
        except BaseException:
            rig.make_safe()
            raise
        rig.insist_on_safety()
