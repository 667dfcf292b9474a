"""Runs blocks on tensors: eager calls, staged gradients, executables and their plan caches."""
