"""Training of the reference detectors, kept apart so that running one needs no simulator."""
