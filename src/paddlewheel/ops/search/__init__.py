"""Searching, sorting, set operations and combinations."""
