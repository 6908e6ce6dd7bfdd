"""File readers and manifests: makes stimuli of what laboratories have recorded."""
