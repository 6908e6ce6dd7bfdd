"""Run folders: what is stored, and the verdict that follows from it."""
