"""The level of the API, which client libraries test. `paddlewheel.__version__` is our own."""

full_version = "3.3.1"
major, minor, patch = full_version.split(".")
rc = "0"


def cuda() -> str:
    """The CUDA version. As in Paddle's CPU build, the word "False"."""
    return "False"


def cudnn() -> str:
    """The cuDNN version. As in Paddle's CPU build, the word "False"."""
    return "False"


def show() -> None:
    """Print the version."""
    print(f"full_version: {full_version}\nmajor: {major}\nminor: {minor}\npatch: {patch}\nrc: {rc}")
