"""Arithmetic, comparisons, mathematical functions, and reductions and scans over axes."""
