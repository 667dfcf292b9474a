"""Tensors made from attributes alone: constants, ranges and diagonal masks."""
