"""Normalisation layers. The norms of vectors and matrices are in `linalg`."""
