"""Each recording in the folder of --hil-recordings: a trip in time on an arc, and none on anything else."""

from hil.plugin import clause


@clause("recorded")
def test_recording(bench, recording):
    if recording.expect == "trip":
        bench.expect_trip(recording)
    else:
        bench.expect_hold(recording)
