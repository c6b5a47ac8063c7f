"""Charts of losses and of what a model says."""
