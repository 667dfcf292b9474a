"""Normalisation layers. The norms of vectors and matrices are in `linalg`.

`per_sample` has layer, group and instance norm, and `uncentred` has RMS, L2 and local response norm.
"""
