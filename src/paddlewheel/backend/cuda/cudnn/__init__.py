"""Convolution and attention through the graph API of cuDNN."""
