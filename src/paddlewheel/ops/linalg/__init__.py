"""Linear algebra: products, norms, factorizations and solvers."""
