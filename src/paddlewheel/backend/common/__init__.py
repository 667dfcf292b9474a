"""What the compiler asks of a back end, and what the CPU and CUDA back ends share."""
