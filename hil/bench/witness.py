"""Silence proves nothing on a dead device or a loose wire, nor a stopped current on a dead amplifier.

So after a shot with no trip, and with no reset, the device is made to trip; and after the current stops, the
breaker is shown to be what stopped it. Where the device itself may be the cause, the error is a `DeviceError`:
another attempt would give it a second chance.
"""

from dataclasses import replace
from functools import cached_property

from hil.bench import probes
from hil.bench.player import Player
from hil.bench.programme import Programme
from hil.bench.take import Take
from hil.case import Stimulus
from hil.errors import BenchError, DeviceError
from hil.measure.trip_line import NotIdle

SPARE_S = 0.3  # of an arc that is kept as a proof, after the moment at which it tripped
ADVICE = "check the trip wire, the wire to the device's input, and its power and reset"


class Witness:
    def __init__(self, player: Player) -> None:
        self.player = player
        self.proof: Programme | None = None  # the last arc that tripped the device
        self.to_clear = False

    @cached_property
    def plain_arc(self) -> Programme:
        return self.player.programme(probes.plain_arc(self.player.device_file))

    def vouch(self, stimulus: Stimulus, played: Programme, take: Take) -> tuple[Take, list[str]]:
        """The take as it may be measured, with notes; or an error."""
        onset_s, trip_at_s = stimulus.arc_onset_s, take.trip_at_s
        if take.trip is None or trip_at_s is None:
            return take, self._vouch_for_silence(onset_s is None)

        if self.player.device_file.contacts_measured:
            self._see_breaker_open()
        if trip_at_s > played.duration_s:
            # The end of the signal is a seam of our own making, and may be what it tripped on.
            if onset_s is None:
                raise DeviceError("the device tripped just after the signal ended, perhaps because it ended")
            return replace(take, trip=None), ["a trip after the end of the signal does not count"]
        if onset_s is not None and trip_at_s >= onset_s:
            if not take.compared or trip_at_s - take.trip.width_s / 2 < onset_s:
                raise DeviceError("the circuit opened with too little current flowing to tell if the arc had begun")
            end = round((trip_at_s + SPARE_S) * played.rate_hz)
            self.proof = replace(played, signals={name: samples[:end] for name, samples in played.signals.items()})
            self.to_clear = True
        return take, []

    def trips(self, *, reset: bool = False) -> bool:
        if self.proof and self.player.take(self.proof, reset=reset)[0].trip:
            return True
        return self.player.take(self.plain_arc, reset=reset)[0].trip is not None

    def see_last_trip_clear(self) -> None:
        """A line that trips low looks tripped when its wire breaks. Each shot shows that of the shot before."""
        trip = self.player.terminals.trip
        if self.to_clear and trip.signal == "level" and abs(trip.tripped_v) < abs(trip.idle_v):
            programme = probes.sine(self.player)
            self.player.reader.read(programme, self.player.record(programme, reset=True))

    def _vouch_for_silence(self, is_hold: bool) -> list[str]:
        try:
            if self.trips():
                return []
        except BenchError as error:
            kind = BenchError if is_hold and not isinstance(error, NotIdle) else DeviceError
            raise kind(f"there was no trip, and then, while proving the trip line: {error}") from None
        if self.proof:
            raise DeviceError(f"the device no longer trips on an arc that tripped it before: {ADVICE}")
        if is_hold:
            raise DeviceError(f"the device has never been seen to trip, so its holding proves nothing: {ADVICE}")
        return [f"it has never been seen to trip on this bench: {ADVICE}"]

    def _see_breaker_open(self) -> None:
        if probes.conducts(self.player):
            raise BenchError("the current stopped, yet the breaker is closed: the replay was cut off")
        self.player.take(probes.sine(self.player), reset=True)
