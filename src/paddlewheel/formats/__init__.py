"""Checkpoints and saved programs: bytes to objects and back."""
