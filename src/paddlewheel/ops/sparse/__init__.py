"""Sparse tensors, as ops on their dense parts."""
