"""Variance, covariance, quantiles and histograms. The mean is in `math.reduction`."""
