"""Rewrites from a Block to an equivalent one, one per file."""
