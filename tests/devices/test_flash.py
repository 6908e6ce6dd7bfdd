"""Flashing, through pyOCD's own loader, on a stand-in for the probe and the chip."""

import hashlib
import subprocess
from unittest.mock import MagicMock, Mock

import pytest
from intelhex import IntelHex
from pyocd.core.exceptions import FlashEraseFailure
from pyocd.core.memory_map import MemoryMap, RamRegion
from pyocd.coresight.coresight_target import CoreSightTarget
from pyocd.target import TARGET

from hil.duts.flash import Flash
from hil.errors import DeviceError, InputError

BASE, CODE = 0x0800_0000, bytes(range(1, 201))


@pytest.fixture
def chip(monkeypatch):
    """Its flash is mapped as RAM, which pyOCD writes with no flash algorithm."""
    target = Mock(CoreSightTarget, memory_map=MemoryMap(RamRegion(start=BASE, length=0x1000)), memory=bytearray(0x1000))
    target.write_memory_block8 = lambda at, data: target.memory.__setitem__(
        slice(at - BASE, at - BASE + len(data)), data
    )
    target.read_memory_block8 = lambda at, size: list(target.memory[at - BASE :][:size])
    target.probes = [Mock(unique_id="A1")]
    session = MagicMock(target=target, options={"hide_programming_progress": True})
    session.board.target, session.__enter__.return_value = target, session
    monkeypatch.setattr("pyocd.core.session.Session", lambda *_, **keys: session)
    monkeypatch.setattr("pyocd.core.helpers.ConnectHelper.get_all_connected_probes", lambda **keys: target.probes)
    return target


@pytest.fixture
def binary(tmp_path):
    (tmp_path / "fw.bin").write_bytes(CODE)
    return tmp_path / "fw.bin"


@pytest.mark.parametrize("suffix", ["bin", "HEX", "elf"])
def test_each_format_lands_at_its_address(chip, binary, suffix):
    image = binary.with_suffix(f".{suffix}")
    if suffix == "HEX":
        IntelHex(dict(enumerate(CODE, BASE))).write_hex_file(str(image))
    elif suffix == "elf":
        subprocess.run(["ld", "-N", "-b", "binary", f"-Tdata={BASE:#x}", "-e0", "-o", image, binary], check=True)
    assert Flash(image=image).run() == {f"{image.name} sha256": hashlib.sha256(image.read_bytes()).hexdigest()}
    assert chip.memory == CODE.ljust(0x1000, b"\0")
    chip.reset.assert_called_once()


def test_a_byte_that_did_not_stick_is_found(chip, binary):
    chip.read_memory_block8 = lambda at, size: [*CODE[:100], 0xFF, *CODE[101:]]
    with pytest.raises(DeviceError, match=r"flashing fw.bin failed: 0x08000064 reads back 0xff, not 0x65"):
        Flash(image=binary).run()


def test_other_failures_are_named(chip, binary):
    with pytest.raises(DeviceError, match="no memory region defined for address 0x00000000"):
        Flash(image=binary, address=0).run()
    chip.write_memory_block8 = Mock(side_effect=FlashEraseFailure("write-protected"))
    with pytest.raises(DeviceError, match="write-protected"):
        Flash(image=binary).run()
    chip.probes.append(Mock(unique_id="B2"))
    with pytest.raises(DeviceError, match="set `probe` to one of A1, B2"):
        Flash(image=binary).run()
    with pytest.raises(InputError, match="cannot read"):
        Flash(image=binary.rename(binary.with_suffix(".elf"))).run()


def test_a_failed_flash_stops_the_run_before_any_shot(run_plan, write_device, binary):
    tables = '[modbus]\nserial_port = "unused"\n[flash]\nimage = "fw.bin"\nprobe = "no-probe-has-this-id"'
    result = run_plan("testplans/iec62606", dut=write_device("", kind="stm32", entry=None, input=tables))
    assert result.status == 1 and result.folder is None
    assert "flashing fw.bin failed: no debug probe was found" in result.output


def test_pyocd_has_the_default_target(binary):
    assert Flash(image=binary).target in TARGET
