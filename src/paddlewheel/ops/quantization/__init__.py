"""Quantisation: rounding to few levels in training and calibration, and products with integer weights."""
