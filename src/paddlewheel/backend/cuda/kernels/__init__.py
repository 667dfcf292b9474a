"""Kernel templates. Each file pairs the code of a kernel with the function that plans its launches."""
