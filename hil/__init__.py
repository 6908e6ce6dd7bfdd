"""Hardware-in-the-loop testing of arc fault detection devices.

pytest imports this package in every run, related or not, so it imports nothing itself.
"""
