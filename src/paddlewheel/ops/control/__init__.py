"""Branches and loops with the state that they carry, run-time checks, and ops that call back into Python."""
