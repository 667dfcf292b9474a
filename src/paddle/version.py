"""The level of the API, which client libraries test. `paddlewheel.__version__` is our own."""

full_version = "3.3.1"
major, minor, patch = full_version.split(".")
rc = "0"
commit = "7688495538f4d6c1893f084dd238a402e8f68ab6"
"""Paddle's commit of that release."""
hip = None


def _absent() -> str:
    """No vendor's library is built in, so its version is, as in Paddle's CPU build, the word "False"."""
    return "False"


cinn = cuda = cudnn = xpu = xpu_xccl = xpu_xhpc = xpu_xre = _absent


def cuda_archs() -> list[int]:
    """The GPU architectures whose code is built in: none, since kernels are compiled at run time."""
    return []


def nccl() -> str:
    """The NCCL version. As in Paddle's CPU build, "0"."""
    return "0"


def tensorrt() -> str:
    """The TensorRT version. As in Paddle's CPU build, the word "None"."""
    return "None"


def show() -> None:
    """Print the version."""
    facts = {"full_version": full_version, "major": major, "minor": minor, "patch": patch, "rc": rc}
    facts |= dict.fromkeys(("cuda", "cudnn"), _absent()) | {"hip": str(hip), "nccl": nccl()}
    facts |= dict.fromkeys(("xpu_xre", "xpu_xccl", "xpu_xhpc", "cinn"), _absent())
    facts |= {"tensorrt_version": tensorrt(), "cuda_archs": str(cuda_archs())}
    print("\n".join(f"{name}: {value}" for name, value in facts.items()))
