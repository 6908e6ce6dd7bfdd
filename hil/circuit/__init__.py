"""The circuit simulator: scenario -> netlist -> solver -> waveforms."""
