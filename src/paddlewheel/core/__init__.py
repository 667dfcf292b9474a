"""Tensors, the op record, dispatch, autodiff and the IR."""
