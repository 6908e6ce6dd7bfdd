"""Capture -> onset, trip time, half-cycles and their uncertainty."""
