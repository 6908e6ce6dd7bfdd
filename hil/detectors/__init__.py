"""Reference detectors. Each plugs in as any user's device does, and sees only samples."""
