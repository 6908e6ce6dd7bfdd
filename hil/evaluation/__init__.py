"""Puts several devices through the same shots, plans and recordings, and sets their figures side by side."""
