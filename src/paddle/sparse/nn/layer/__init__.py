"""The layers for sparse tensors, by kind."""
