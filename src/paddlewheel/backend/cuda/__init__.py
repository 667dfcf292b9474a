"""The CUDA back end: kernels generated for NVRTC, with CuPy for memory, launches and NVIDIA's libraries."""
