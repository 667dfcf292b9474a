"""Branches and loops, with the state that they carry, and ops that call back into Python."""
