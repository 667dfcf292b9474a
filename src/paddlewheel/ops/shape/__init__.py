"""Ops that rearrange elements (views, joining and splitting, padding, repetition), and shapes as tensors."""
