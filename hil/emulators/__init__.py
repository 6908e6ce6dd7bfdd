"""Instruments and boards on loopback, speaking their real protocols."""
