"""The back ends, which turn fused groups and ops with a lowering into kernels, and run them."""
