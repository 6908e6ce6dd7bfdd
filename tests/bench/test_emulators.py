"""The emulators, against other people's clients and against what the real instruments refuse."""

import time
from contextlib import closing

import numpy as np
import pytest
import pyvisa
from pymeasure.instruments.agilent import Agilent33500
from pymodbus.client import ModbusTcpClient

from hil.bench.bench import load_bench
from hil.bench.traffic import Traffic
from hil.emulators.rack import Rack
from hil.instruments.rigol_ds1000z import RigolDs1000z
from tests.bench import lab

LINES = {"read_termination": "\n", "write_termination": "\n", "timeout": 30_000}


@pytest.fixture
def rack(tmp_path):
    file = load_bench(lab.write_bench(tmp_path, **lab.RIGOL, rack={"generator_points": 1024}))
    with closing(Rack(file, lab.device(), tmp_path)) as rack:
        yield rack


def played(rack):
    scenes = []
    rack.harness.on_sync.append(scenes.append)
    return scenes


def test_pymeasures_driver_plays_a_burst(rack):
    scenes = played(rack)
    generator = Agilent33500(rack.file.source.address, visa_library="@py", **LINES)
    assert "33522B" in generator.id
    generator.data_volatile_clear()
    generator.data_arb("steps", [0, 0, 32767, 32767, -32767, -32767, 0, 0], data_format="DAC")
    generator.arb_file = "steps"
    generator.shape = "ARB"
    generator.arb_srate, generator.arb_filter = 40_000, "OFF"
    generator.output_load, generator.amplitude, generator.offset = "INF", 2, 0
    generator.burst_mode, generator.burst_ncycles, generator.trigger_source = "TRIGGERED", 2, "BUS"
    generator.burst_state = generator.output = True
    generator.trigger()
    generator.wait_for_trigger(timeout=30)

    assert (generator.arb_srate, generator.burst_state, generator.shape, generator.amplitude) == (40e3, True, "ARB", 2)
    assert generator.check_errors() == []
    generator.adapter.close()
    volts = scenes[0].result(30).volts[1]
    assert volts.rate_hz == 40_000 and volts.samples == pytest.approx([0, 0, 1, 1, -1, -1, 0, 0] * 2)


def test_pyvisas_blocks_are_big_endian_and_the_load_is_50_ohm_by_default(rack):
    scenes, codes = played(rack), np.arange(2560, 2570)  # each holds a line feed
    with pyvisa.ResourceManager("@py").open_resource(rack.file.source.address, **LINES) as generator:
        generator.write_binary_values("source1:data:arbitrary:dac ramp,", codes, "h", is_big_endian=True)
        setup = "FUNC:ARB ramp;:func arb;:FUNC:ARB:FILT OFF;:VOLT 1;:BURS:MODE TRIG;STAT 1;:TRIG:SOUR BUS;:OUTP ON"
        assert generator.query(f"{setup};*TRG;:SYST:ERR?") == '+0,"No error"'
    assert scenes[0].result(30).volts[1].samples == pytest.approx(codes / 32767)  # twice the 0.5 V asked for


@pytest.mark.parametrize(
    ("role", "commands", "code"),
    [
        ("source", "DATA:ARB:DAC a,1,2,3,4,5,6,7,8;DAC a,1,2,3,4,5,6,7,8", 786),
        ("source", "DATA:ARB:DAC a,1,2,3", -222),
        ("source", "DATA:ARB:DAC much_too_long_a_name,1,2,3,4,5,6,7,8", -224),
        ("source", "DATA:ARB:DAC a" + ",1" * 900, 781),
        ("source", "DATA:ARB:DAC a,#13abc", -161),
        ("source", "FUNC:ARB absent", 785),
        ("source", "VOLT 11", -222),
        ("source", "VOLT:OFFS 4;:VOLT 4", -221),
        ("source", "*TRG", -211),
        ("source", "OUTP3 ON", -114),
        ("source", "VOLTA 1", -113),
        ("digitiser", ":STOP;:ACQ:MDEP 3000", -221),
        ("digitiser", ":ACQ:MDEP 12000000", -224),
        ("digitiser", ":TRIG:EDG:SOUR EXT", -224),
        ("digitiser", ":WAV:MODE RAW;:ACQ:MDEP 300000;:WAV:STOP 250001;DATA?", -222),
        ("digitiser", ":CHAN1:PROB 1;SCAL 0.1;OFFS 2.5", -222),
        ("supply", "VOLT 230", -222),
    ],
    ids=lambda value: str(value)[:30],
)
def test_refusals(rack, role, commands, code):
    emulator = rack.emulators[role]
    emulator.answer(commands.encode() + b"\n")
    assert emulator.answer(b"SYST:ERR?\n").startswith(b"%+d," % code)
    assert emulator.answer(b"system:error:next?\n") == b'+0,"No error"\n'


def test_a_value_out_of_range_is_clamped_as_well(rack):
    assert float(rack.emulators["source"].answer(b"VOLT 11;VOLT?\n")) == 10


def test_the_scope_has_8_bits_and_noise(tmp_path):
    with lab.open_bench(tmp_path) as bench:
        samples = bench.replay(lab.arc()).current.samples
    assert 100 < len(np.unique(samples)) <= 256 and len(np.unique(samples[:1000])) > 2


def test_settings_that_were_left_on_a_front_panel_are_undone(tmp_path):
    with lab.open_bench(tmp_path) as bench:
        for role, commands in (("source", b"OUTP1:POL INV;:OUTP:SYNC:SOUR CH2"), ("digitiser", b"CHAN2:INV ON")):
            assert bench.rack.emulators[role].answer(commands + b";:SYST:ERR?\n").startswith(b"+0,")
        assert lab.fire(bench, lab.arc()).verdict == "pass"


@pytest.mark.parametrize(("low_v", "high_v"), [(2.4, 2.6), (-2.6, -2.4), (4.9, 5.1), (-0.1, 0.1), (-6, 18)])
def test_a_small_signal_on_a_large_bias_is_on_the_screen(rack, low_v, high_v):
    with closing(RigolDs1000z(rack.file.recording, Traffic())) as scope:
        scope.range_inputs({1: (low_v, high_v)}, 4, offset_sign=-1)
        scale_v, centre_v = scope.ask_number(":CHAN1:SCAL?"), -scope.ask_number(":CHAN1:OFFS?")
    assert centre_v - 4.001 * scale_v <= low_v < high_v <= centre_v + 4.001 * scale_v


def test_pymodbus_drives_the_relays(rack):
    with ModbusTcpClient("127.0.0.1", port=rack.servers["switch"].port, timeout=30) as client:
        assert not client.write_coil(1, True).isError()
        assert client.read_coils(0, count=3).bits[:3] == [False, True, False]
        assert client.write_coil(99, True).exception_code == 2
        assert client.read_holding_registers(0).exception_code == 1


def test_real_time_is_real(tmp_path):
    with lab.open_bench(tmp_path, rack={"real_time": True}) as bench:
        began = time.monotonic()
        assert lab.fire(bench, lab.arc(1.0)).verdict == "pass"
        assert time.monotonic() - began > 1.0
