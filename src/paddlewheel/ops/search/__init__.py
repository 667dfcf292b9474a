"""Sorting, selection, uniqueness and membership."""
