"""The `stm32` kind: against our emulator with faults on its link, and against pymodbus's own server."""

import asyncio
import struct
import threading
import time

import numpy as np
import pytest
from pymodbus.client import ModbusSerialClient
from pymodbus.server import ModbusTcpServer
from pymodbus.simulator import DataType, SimData, SimDevice

from hil.duts.modbus import Link, Modbus, with_crc
from hil.emulators.modbus_server import ModbusServer
from hil.emulators.module import Module
from hil.errors import DeviceError, InputError
from tests.devices.kit import current


def flipped(frame):
    return frame[:4] + bytes([frame[4] ^ 1]) + frame[5:]


def late(answer, frame):
    time.sleep(2.5)
    return answer(frame)


def with_status(**changes):
    def fault(answer, frame):
        status = dict(
            zip(["latch", "received", "trip", "busy"], struct.unpack(">HIII", answer(frame)[3:-2]), strict=True)
        )
        return with_crc(b"\x01\x17\x0e" + struct.pack(">HIII", *(status | changes).values()))

    return fault


FAULTS = {
    "corrupt reply": (lambda answer, frame: flipped(answer(frame)), "a corrupt reply"),  # it would set the latch
    "corrupt request": (lambda answer, frame: answer(flipped(frame)), "no reply within 2 s"),
    "short reply": (lambda answer, frame: answer(frame)[:9], "a corrupt reply"),
    "late reply": (late, "no reply within 2 s"),
    "another unit's reply": (lambda answer, frame: with_crc(b"\x02" + answer(frame)[1:-2]), "to another request"),
    "frame taken twice": (lambda answer, frame: answer(frame) and answer(frame), "out of step"),
    "reboot": (with_status(received=60), "out of step"),
    "trip in the future": (with_status(latch=1, trip=3999), "claims a trip at sample 3999"),
    "refusal": (lambda answer, frame: with_crc(b"\x01\x97\x06"), r"exception 6 \(busy\)"),
}


def test_each_fault_on_the_link_is_an_error_on_that_shot_alone(open_device, monkeypatch):
    device, answer, pending = open_device(kind="stm32", timeout_s=2), ModbusServer.answer_rtu, []

    def faulty(server, frame):
        fault = pending.pop() if frame[1] == 23 and pending else None
        return fault(lambda frame: answer(server, frame), frame) if fault else answer(server, frame)

    monkeypatch.setattr(ModbusServer, "answer_rtu", faulty)
    for fault, message in FAULTS.values():
        pending[:] = [fault, None, None]
        with pytest.raises(DeviceError, match=message):
            device.play(current())
        assert device.play(current(at=1000)).trip_index == 1000


def test_a_backdated_trip_gains_nothing(open_device, monkeypatch):
    device = open_device(kind="stm32")
    monkeypatch.setattr(
        Module, "trip_sample", property(lambda m: 0 if m.judged >= 2400 else None, lambda *_: None), False
    )
    response = device.play(current())
    assert response.trip_index == 0
    assert response.lag_s >= 2399 / 40_000


def test_int16_codes_over_tcp_lose_nothing(open_device):
    source = """
    class Detector:
        def reset(self): pass
        def feed(self, current_a):
            codes = current_a * np.float32(2**15 / 128)
            return 4 if codes.tolist() == [-32768, -1, 0, 1, 32767] else None
    """
    tables = 'full_scale_a = 128\nbits = 16\n[modbus]\nlink = "tcp"'
    device = open_device(source, "stm32", tables, sample_format="int16")
    assert device.play({"current_a": np.array([-32768, -1, 0, 1, 32767], np.float32) / 256}).trip_index == 4


def test_a_shot_on_the_converter_needs_a_living_module(open_device):
    device = open_device(kind="stm32")
    device.arm()
    with pytest.raises(DeviceError, match="count of samples stood still"):
        device.confirm(False)
    device.arm()
    device.drive(current())
    device.stand_in.overruns = 1
    with pytest.raises(DeviceError, match="overruns went from 0 to 1"):
        device.confirm(False)


def test_another_module_is_not_taken_for_the_first(open_device):
    device = open_device(kind="stm32", ready_timeout_s=0.1)
    device.arm()
    device.stand_in.label = device.stand_in.label.replace(b"stand-in", b"stranger")
    with pytest.raises(DeviceError, match="changed during the run"):
        device.arm()


def test_pymodbus_reads_the_documented_map_from_our_emulator(open_device):
    device = open_device(kind="stm32", version="1.2.3")
    device.link.close()
    with ModbusSerialClient(device.link.modbus.serial_port, timeout=30) as client:
        version = client.read_holding_registers(0, count=8).registers
        assert client.convert_from_registers(version, client.DATATYPE.STRING) == "1.2.3"
        client.write_registers(0x100, [1])
        words = client.convert_to_registers([0.0, 99.0, 0.0], client.DATATYPE.FLOAT32)
        status = client.readwrite_registers(read_address=0x101, read_count=5, write_address=0x108, values=words)
        assert status.registers == [0, 0, 3, 0, 0]
        client.write_register(0x100, 2)
        assert client.read_holding_registers(0x101, count=5).registers == [1, 0, 3, 0, 1]
        assert client.read_holding_registers(0x22).registers == [1]
        assert client.read_holding_registers(0x80).exception_code == 2
        assert client.write_register(0x20, 9).exception_code == 3
        assert client.read_coils(0).exception_code == 1


@pytest.fixture
def foreign_module():
    """pymodbus's server on loopback. Returns its port, given its input registers."""
    loop, servers = asyncio.new_event_loop(), []
    threading.Thread(target=loop.run_forever, daemon=True).start()

    async def serve(inputs):
        bits = [[SimData(0, values=[False] * 16, datatype=DataType.BITS)] for _ in range(2)]
        holding = [SimData(0, values=list(range(0x200)), datatype=DataType.REGISTERS)]
        tables = (*bits, holding, [SimData(0, values=inputs, datatype=DataType.REGISTERS)])
        servers.append(ModbusTcpServer(SimDevice(7, simdata=tables), address=("127.0.0.1", 0)))
        await servers[-1].serve_forever(background=True)
        return servers[-1].transport.sockets[0].getsockname()[1]

    yield lambda *inputs: asyncio.run_coroutine_threadsafe(serve(list(inputs)), loop).result(30)
    for server in servers:
        asyncio.run_coroutine_threadsafe(server.shutdown(), loop).result(30)
    loop.call_soon_threadsafe(loop.stop)


OWN_MAP = """
[modbus]
link = "tcp"
host = "127.0.0.1"
port = {port}
unit = 7
[registers]
version = {{ address = 0, table = "input", words = 3 }}
reset = {{ address = 2, table = "coil" }}
ready = {{ address = 2, table = "coil" }}
latch = {{ address = 3, table = "input", mask = 4 }}
self_test = 9
self_test_passed = {{ address = 4, table = "input", value = 0xAA }}
counters.cycles = {{ address = 1, words = 2 }}
"""


def test_a_register_map_of_the_firmwares_own(open_device, foreign_module):
    def open_(status, self_test):
        tables = OWN_MAP.format(port=foreign_module(1, 4, 2, status, self_test))
        return open_device("", "stm32", tables, stand_in=None, entry=None, ready_timeout_s=0.1)

    device = open_(0b1011, 0xAA)
    assert device.identity() == {"firmware version": "1.4.2"}
    device.arm()
    assert device.confirm(False) == {"cycles": 0x0001_0002}
    with pytest.raises(InputError, match="no `stream`"):
        device.play(current())
    with pytest.raises(DeviceError, match="latch is still set after a reset"):
        open_(0b0100, 0xAA).arm()
    with pytest.raises(DeviceError, match=r"did not pass its self-test.*0x0004 reads 5"):
        open_(0, 5)


def test_pymodbus_understands_our_stream_frame(foreign_module):
    link = Link(Modbus(link="tcp", host="127.0.0.1", port=foreign_module(0), unit=7), 30)
    assert link.client.connect()
    assert link.stream(0x100, bytes(range(242))) == (0x101, 0x0102_0103, 0x0104_0105, 0x0106_0107)
    assert link.client.read_holding_registers(0x108 + 120, device_id=7).registers == [0xF0F1]
    link.close()
