"""One module a model. Each has `train(job)`, and `hil train NAME` runs it."""
