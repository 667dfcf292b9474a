"""The engine under `paddle`: tensors, ops, the compiler and its back ends."""

__version__ = "0.1.0"
