"""The back ends, which turn fused groups and claimed ops into kernels, and run them."""
