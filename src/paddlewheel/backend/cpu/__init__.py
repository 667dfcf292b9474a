"""The CPU back end: kernels generated through LLVM, and the threads that run them."""
