"""Tensors made from attributes: constants, ranges and grids, and triangular matrices with their indices."""
