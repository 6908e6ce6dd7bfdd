"""The same circuits twice: as a scenario, and written out for ngspice."""

import subprocess
from dataclasses import dataclass

import numpy as np

from hil.circuit.scenario import Scenario

CASSIE = {"model": "cassie", "onset_s": 0.0, "voltage_v": 50, "tau_s": 225e-6, "g0_s": 1.7e-4}
PARTS = """
.subckt arc a b
Barc a b I = v(a,b) * exp(v(lng))
Bgrow 0 lng I = (v(a,b)^2 / 2500 - 1) / 225u
Cgrow lng 0 1 ic=-8.679712
.ends
.model valve sidiode(ron=0.01 roff=1e8 vfwd=0.8 vrev=1e4)
.subckt rectifier a ohms=230 farads=330u
Rseries a ac 2
A1 ac p valve
A2 0 p valve
A3 m ac valve
A4 m 0 valve
Cbulk p m {farads}
Rload p m {ohms}
.ends
"""


def resistor(ohms):
    return {"type": "resistor", "resistance_ohm": ohms}


def inductive(ohms, henries):
    return {"type": "inductive", "resistance_ohm": ohms, "inductance_h": henries}


def rectifier(ohms=230, farads=330e-6):
    return {"type": "rectifier", "resistance_ohm": ohms, "capacitance_f": farads, "series_ohm": 2}


@dataclass
class Twin:
    branches: list
    cards: str
    voltage_v: float = 220
    frequency_hz: float = 50

    def scenario(self, duration_s):
        supply = {"voltage_v": self.voltage_v, "frequency_hz": self.frequency_hz, "resistance_ohm": 0.2}
        keys = {"duration_s": duration_s, "sample_rate_hz": 1e6, "supply": supply, "branch": self.branches}
        return Scenario.model_validate(keys)

    def run_ngspice(self, duration_s, folder):
        source = f"Vs s 0 SIN(0 {self.voltage_v * 2**0.5} {self.frequency_hz})\nRs s l 0.2"
        deck = f"twin\n{PARTS}\n{source}\n{self.cards}\n.save i(Vs)\n.tran 1u {duration_s} 0 1u uic\n.end\n"
        (folder / "twin.cir").write_text(deck)
        subprocess.run(["ngspice", "-b", "-r", "twin.raw", "twin.cir"], cwd=folder, check=True, capture_output=True)

    def ngspice_current(self, duration_s, folder):
        self.run_ngspice(duration_s, folder)
        time_s, current_a = np.frombuffer((folder / "twin.raw").read_bytes().split(b"Binary:\n")[1]).reshape(-1, 2).T
        return -np.interp(np.arange(round(duration_s * 1e6)) * 1e-6, time_s, current_a)


TWINS = {
    "resistive": Twin([{"load": resistor(73.3), "arc": CASSIE}], "Xa l a arc\nR1 a 0 73.3"),
    "resistive at 120 V": Twin([{"load": resistor(7), "arc": CASSIE}], "Xa l a arc\nR1 a 0 7", 120, 60),
    "inductive": Twin([{"load": inductive(20, 0.05), "arc": CASSIE}], "Xa l a arc\nR1 a b 20\nL1 b 0 0.05"),
    "rectifier": Twin(
        [{"arc": CASSIE, "branch": [{"load": rectifier()}, {"load": resistor(100)}]}],
        "Xa l a arc\nXr a rectifier\nR1 a 0 100",
    ),
    "rectifier alone": Twin(
        [{"arc": CASSIE, "load": rectifier(50, 20e-6)}], "Xa l a arc\nXr a rectifier ohms=50 farads=20u"
    ),
    "two arcs": Twin(
        [{"load": resistor(40), "arc": CASSIE}, {"load": inductive(20, 0.05), "arc": CASSIE}],
        "Xa l a arc\nR1 a 0 40\nXb l b arc\nR2 b c 20\nL2 c 0 0.05",
    ),
    "two bridges beside a large choke": Twin(
        [{"load": rectifier()}, {"load": rectifier(900, 47e-6)}, {"load": inductive(100, 5), "arc": CASSIE}],
        "Xr l rectifier\nXs l rectifier ohms=900 farads=47u\nXa l a arc\nR1 a b 100\nL1 b 0 5",
    ),
    "household": Twin(
        [
            {"load": resistor(32)},
            {"load": rectifier()},
            {"load": inductive(30, 0.08)},
            {"resistance_ohm": 0.4, "arc": CASSIE, "branch": [{"load": resistor(96)}, {"load": inductive(60, 0.3)}]},
        ],
        "R1 l 0 32\nXr l rectifier\nR2 l b 30\nL2 b 0 0.08\nRc l c 0.4\nXa c a arc\nR3 a 0 96\nR4 a d 60\nL4 d 0 0.3",
    ),
}
