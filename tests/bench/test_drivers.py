"""Each driver against the ordered commands and replies of its manual. Leftovers fail the test."""

import ast
import importlib.util
import socket
import sys
import threading
from contextlib import closing, contextmanager
from pathlib import Path
from unittest.mock import MagicMock, call, create_autospec

import nidaqmx
import numpy as np
import pytest
import pyvisa.util

from hil.bench.traffic import Traffic
from hil.errors import BenchError, InputError
from hil.instruments import find_driver

OK = b'+0,"No error"\n'


def told(*commands):
    return [(f"{command};:SYST:ERR?", OK) for command in commands]


def joined(*commands):
    return told(";".join(commands))


def driver(name, **keys):
    kind = find_driver(name)
    return kind(kind.SETTINGS(driver=name, **keys), Traffic())


@contextmanager
def scripted(name, script, address="TCPIP0::127.0.0.1::{}::SOCKET", **keys):
    """Text is a line; bytes go as they are. A reply of None closes the connection."""
    steps = [[part.encode() + b"\n" if isinstance(part, str) else part for part in step] for step in script]
    heard = []

    def serve():
        while len(heard) < len(steps):
            with listener.accept()[0] as client, client.makefile("rb") as wire:
                for request, reply in steps[len(heard) :]:
                    if not (message := wire.read(len(request))):
                        break
                    heard.append(message)
                    if message != request or reply is None:
                        break
                    client.sendall(reply)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        with closing(driver(name, address=address.format(listener.getsockname()[1]), **keys)) as instrument:
            try:
                yield instrument
            finally:
                assert heard == [request for request, _ in steps]


def test_keysight_33500():
    codes = [0, 32767, -32767, 16384, 10, 0, 0, 0]  # 10 is a line feed
    block = pyvisa.util.to_ieee_block(codes, "h", is_big_endian=False)
    script = [
        ("*IDN?", "Agilent Technologies,33522B,MY5280,3.03-1.19"),
        *told(":FORM:BORD SWAP"),
        *joined(":SOUR1:BURS:STAT OFF", ":SOUR1:VOLT:OFFS 0", ":OUTP1:LOAD INF;:OUTP1:POL NORM", ":SOUR1:DATA:VOL:CLE"),
        (b":SOUR1:DATA:ARB:DAC shot," + block + b";*OPC?\n", "1"),
        (":SYST:ERR?", OK),
        *joined(
            ":SOUR1:FUNC:ARB shot;:SOUR1:FUNC ARB;:SOUR1:FUNC:ARB:FILT NORM;:SOUR1:FUNC:ARB:ADV SRAT",
            ":SOUR1:FUNC:ARB:SRAT 100000;:SOUR1:VOLT:UNIT VPP;:SOUR1:VOLT 2;:SOUR1:VOLT:OFFS 1.5",
            ":SOUR1:BURS:MODE TRIG;:SOUR1:BURS:NCYC 1;:TRIG1:SOUR BUS;:TRIG1:SLOP POS;:TRIG1:DEL 0;:SOUR1:BURS:STAT ON",
        ),
        (":SOUR1:FUNC:ARB:POIN?", "+8"),
        (":SOUR1:FUNC:ARB:SRAT?", "+1.000000000000000E+05"),
        *told(":OUTP1:SYNC:MODE NORM;:OUTP1:SYNC:POL NORM;:OUTP:SYNC:SOUR CH1;:OUTP:SYNC ON", ":OUTP1 ON", "*TRG"),
        ("*CLS;:OUTP1 OFF;:OUTP1?", "0"),
    ]
    with scripted("keysight_33500", script, max_v=5) as generator:
        assert generator.identify() == ("Agilent Technologies 33522B", "MY5280")
        generator.load({1: (1.5 + np.array(codes) / 32767).astype(np.float32)}, 100_000, False)
        generator.enable()
        generator.fire()
        generator.make_safe()


def ranged(n, scale, offset):
    return [f":CHAN{n}:{key}" for key in ("PROB 1", "COUP DC", "INV OFF", "VERN ON", f"SCAL {scale}", f"OFFS {offset}")]


def test_infiniivision():
    script = [
        *told("*CLS;:STOP", ":CHAN1:DISP ON;:CHAN2:DISP OFF"),
        *joined(*ranged(1, 0.5, 1)),
        *joined(
            ":ACQ:MODE RTIM;:ACQ:TYPE NORM;:TIM:MODE MAIN;:TIM:REF CENT;:TIM:RANG 2.01;:TIM:POS 0.985",
            ":TRIG:MODE EDGE;:TRIG:SWE NORM;:TRIG:EDGE:SOUR EXT;:TRIG:EDGE:SLOP POS;:TRIG:EDGE:LEV 1.65",
        ),
        (":AER?", "+1"),
        *told(":SING"),
        (":AER?", "+0"),
        (":AER?", "+1"),
        (":OPER:COND?", "+40"),
        (":OPER:COND?", "+4096"),
        *joined(":WAV:SOUR CHAN1", ":WAV:FORM BYTE", ":WAV:UNS 1", ":WAV:POIN:MODE RAW", ":WAV:POIN 4020"),
        (":WAV:PRE?", "+0,+0,+3,+1,+1.0E-03,-2.0E-02,+0,+1.5625E-02,+1.0E+00,+128"),
        (":WAV:DATA?", b"#800000003\x80\xc0\n\n"),
    ]
    with scripted("keysight_infiniivision", script, sync="external") as scope:
        scope.arm({1: (-1, 3)}, 1.98, 1000)
        record = scope.fetch()
    assert record.volts[1] == pytest.approx([1, 2, -0.84375])  # (code - reference) * step + origin
    assert (record.rate_hz, record.start_s) == (1000, 0.02)


def test_rigol_ds1000z():
    script = [
        *told("*CLS", ":CHAN1:DISP ON", ":CHAN2:DISP OFF", ":CHAN3:DISP OFF", ":CHAN4:DISP ON"),
        *told(*ranged(1, 0.5, -1), *ranged(4, 1, -2)),
        *told(":ACQ:TYPE NORM", ":TIM:MODE MAIN", ":TIM:SCAL 0.2", ":TIM:OFFS 1.18", ":TRIG:MODE EDGE"),
        *told(":TRIG:EDG:SOUR CHAN4", ":TRIG:EDG:SLOP POS", ":TRIG:EDG:LEV 1.65", ":RUN", ":ACQ:MDEP 600000", ":SING"),
        *((":TRIG:STAT?", state) for state in ("STOP", "RUN", "WAIT")),
        (":ACQ:MDEP?", "600000"),
        *((":TRIG:STAT?", state) for state in ("TD", "STOP")),
        *told(":WAV:SOUR CHAN1", ":WAV:MODE RAW", ":WAV:FORM BYTE"),
        (":WAV:PRE?", "0,2,1200,1,4.0e-06,-2.0e-02,0,2.0e-02,-50,127"),
        *told(":WAV:STAR 1", ":WAV:STOP 250000"),
        (":WAV:DATA?", b"#9000250000" + b"\x7f" * 250_000 + b"\n"),
        *told(":WAV:STAR 250001", ":WAV:STOP 500000"),
        (":WAV:DATA?", b"#9000250000" + b"\x7f" * 250_000 + b"\n"),
        *told(":WAV:STAR 500001", ":WAV:STOP 600000"),
        (":WAV:DATA?", b"#9000100000" + b"\x7f" * 99_998 + b"\x4d\xb1\n"),
    ]
    with scripted("rigol_ds1000z", script, sync=4) as scope:
        scope.arm({1: (-1, 3)}, 2.0, 60_000)
        assert scope.fetch().volts[1][-3:] == pytest.approx([1, 0, 2])  # (code - origin - reference) * step


def test_keysight_ac6800():
    script = [
        (":OUTP?", "0"),
        *told(":SOUR:VOLT 0", ":OUTP:COUP AC", ":SOUR:VOLT:RANGE 310", ":CURR 0.5", ":CURR:PROT:STATE ON"),
        *told(":SOUR:FREQ 50", ":SOUR:VOLT 195.5", ":OUTP ON"),
        (":MEAS:VOLT:AC?", "+1.95400E+02"),
        ("*CLS;:OUTP OFF;:OUTP?", "0"),
    ]
    with scripted("keysight_ac6800", script, max_v=260, max_a=0.5) as supply:
        supply.apply(195.5, 50)
        assert supply.measure_v() == 195.4
        supply.make_safe()


def test_chroma_61500():
    script = [
        (":OUTP?", "OFF"),
        *told(":SOUR:VOLT:AC 0", ":OUTP:COUP AC", ":VOLT:RANG LOW", ":SOUR:VOLT:LIM:AC 135.0", ":SOUR:CURR:LIM 1"),
        *told(":SOUR:FREQ 60.00", ":SOUR:VOLT:AC 132.0", ":OUTP ON"),
        (":FETC:VOLT:ACDC?", "131.9"),
        ("*CLS;:OUTP OFF;:OUTP?", "ON"),
    ]
    with scripted("chroma_61500", script, max_v=135, max_a=1) as supply:
        supply.apply(132, 60)
        assert supply.measure_v() == 131.9
        with pytest.raises(BenchError, match="'ON' after `OUTP OFF`"):
            supply.make_safe()


@pytest.mark.parametrize("address", ["rtu+tcp://127.0.0.1:{}", "socket://127.0.0.1:{}"], ids=["gateway", "serial"])
def test_modbus_rtu_with_timed_relays(address):
    # The first frame is Waveshare's own example: relay 0 for 700 ms.
    timed_on, off, read = "010502000007 8db0", "010500000000 cdca", "010100000001 fdca"
    script = [(timed_on, timed_on), (read, "01010101 9048"), (off, off), (read, "01010100 5188")]
    frames = [tuple(map(bytes.fromhex, step)) for step in script]
    with scripted("modbus_relays", frames, address, coils={"power": 0}, fail_safe="timer") as relays:
        relays.settings = relays.settings.model_copy(update={"lease_s": 0.7})
        relays.set("power", True)
        relays.make_safe()


def test_modbus_tcp_with_a_coil_map():
    script = [
        ("0001 0000 0006 01 05 0010 ff00", "0001 0000 0006 01 05 0010 ff00"),
        ("0002 0000 0006 01 01 0010 0001", "0002 0000 0004 01 01 01 00"),
        ("0003 0000 0006 01 02 0002 0001", "0003 0000 0003 01 82 02"),
    ]
    frames = [tuple(map(bytes.fromhex, step)) for step in script]
    keys = {"coils": {"power": 16}, "inputs": {"powered": 2}, "fail_safe": "watchdog", "lease_s": 600}
    with scripted("modbus_relays", frames, "tcp://127.0.0.1:{}", **keys) as relays:
        with pytest.raises(BenchError, match="`power` did not close"):
            relays.set("power", True)
        with pytest.raises(BenchError, match="failed to read `powered`"):
            relays.read("powered")


def test_ni_daq_against_the_librarys_own_signatures():
    def task():
        made = create_autospec(nidaqmx.Task, instance=True)
        made.__enter__.return_value, made.__exit__.return_value = made, False
        made.ao_channels = create_autospec(nidaqmx.task.collections.AOChannelCollection, instance=True)
        made.ai_channels = create_autospec(nidaqmx.task.collections.AIChannelCollection, instance=True)
        made.timing = create_autospec(nidaqmx.task.Timing, instance=True, samp_clk_rate=1000.0)
        made.triggers = MagicMock(start_trigger=create_autospec(nidaqmx.task.triggering.StartTrigger, instance=True))
        made.start.side_effect = lambda: started.append(made)
        return made

    started, (writer, reader, resting) = [], (task(), task(), task())
    reader.read.return_value = [[0.5] * 20_020, [3.0] * 20_020]
    card = driver("ni_daq", max_v=5, input_mode="RSE")
    card.library = MagicMock(constants=nidaqmx.constants, **{"Task.side_effect": [writer, reader, resting]})
    card.load({0: np.ones(20_000, np.float32)}, 1000, False)
    card.arm({0: (-1, 2), 1: (0, 20)}, 20, 1000)
    card.fire()
    assert card.fetch().volts[1][0] == 3
    card.make_safe()

    assert started == [writer, reader]
    single_ended = nidaqmx.constants.TerminalConfiguration.RSE
    assert reader.ai_channels.mock_calls == [
        call.add_ai_voltage_chan("Dev1/ai0", terminal_config=single_ended, min_val=-2, max_val=2),
        call.add_ai_voltage_chan("Dev1/ai1", terminal_config=single_ended, min_val=-10, max_val=10),
    ]
    finite = nidaqmx.constants.AcquisitionType.FINITE
    writer.timing.cfg_samp_clk_timing.assert_called_once_with(1000, sample_mode=finite, samps_per_chan=20_020)
    writer.triggers.start_trigger.cfg_dig_edge_start_trig.assert_called_once_with("/Dev1/ai/StartTrigger")
    reader.read.assert_called_once_with(20_020, timeout=pytest.approx(25.02))  # not the library's 10 s
    resting.write.assert_called_once_with(0.0, auto_start=True)


def test_sound_card_against_the_librarys_own_source():
    card = driver("sound_card", max_v=2, output_full_scale_v=2, input_full_scale_v=-4, address="USB")
    card.library = MagicMock(**{"playrec.return_value": np.full((5, 2), 0.25, np.float32), "wait.return_value": None})
    card.load({1: np.array([0, 1, 0], np.float32)}, 48_000, False)
    card.arm({1: (-1, 1), 2: (0, 1)}, 0.1, 48_000)
    card.fire()
    assert card.fetch().volts[2][0] == -1
    card.make_safe()

    assert [name for name, *_ in card.library.mock_calls] == ["playrec", "wait", "stop"]
    (frames,), keywords = card.library.playrec.call_args
    assert frames.max(0).tolist() == [0.5, 0] and keywords.pop("device") == "USB"
    # It cannot be imported without PortAudio.
    source = ast.parse(Path(importlib.util.find_spec("sounddevice").origin).read_text(encoding="utf-8"))
    playrec = next(node for node in source.body if getattr(node, "name", "") == "playrec")
    assert set(keywords) <= {argument.arg for argument in playrec.args.args}


def test_a_missing_library_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "nidaqmx", None)
    with pytest.raises(InputError, match=r"afdd-hil\[daq\]"):
        driver("ni_daq", max_v=5).identify()


@pytest.mark.parametrize(
    ("reply", "named"),
    [
        (b"", "did not answer `\\*IDN\\?` within 1 s"),
        ("Siglent,SDG2042X,1,1", "does not drive"),
        (b"\xff\xfe\n", "failed at"),
    ],
)
def test_after_a_bad_reply_the_next_query_has_a_fresh_connection(reply, named):
    script = [("*IDN?", reply), ("*IDN?", "Keysight Technologies,33622A,MY1,1")]
    with scripted("keysight_33500", script, max_v=5, timeout_s=1) as generator:
        with pytest.raises(BenchError, match=named):
            generator.identify()
        assert generator.resource is None
        generator.settings = generator.settings.model_copy(update={"timeout_s": 30})
        assert generator.identify().serial_number == "MY1"


def test_an_upload_that_nobody_reads_has_a_deadline(monkeypatch):
    monkeypatch.setattr("hil.instruments.scpi.SLOWEST_BYTES_PER_S", 1e12)
    with socket.create_server(("127.0.0.1", 0)) as deaf:
        address = f"TCPIP0::127.0.0.1::{deaf.getsockname()[1]}::SOCKET"
        with pytest.raises(BenchError, match="did not take a waveform"):
            driver("keysight_33500", address=address, max_v=5, timeout_s=0.3).send_block("DATA ", bytes(50_000_000))
