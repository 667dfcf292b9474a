"""Checkpoints that each rank writes a part of, and that load under any other split."""
