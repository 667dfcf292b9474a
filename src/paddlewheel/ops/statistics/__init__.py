"""Quantiles, histograms and covariance."""
