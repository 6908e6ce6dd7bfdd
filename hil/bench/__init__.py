"""Benches: each replays a stimulus into a device and returns a capture."""
