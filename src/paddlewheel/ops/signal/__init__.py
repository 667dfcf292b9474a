"""Fourier transforms and the features of sound."""
