"""Linear algebra: products, norms and distances, factorizations and solvers."""
