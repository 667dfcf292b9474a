"""Convolution through the graph API of cuDNN."""
