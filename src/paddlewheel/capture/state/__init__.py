"""The Python state that recorded code reads and writes, as the code itself reports it."""
