import pytest

from paddlewheel.backend.cpu import backend
from paddlewheel.backend.cpu.target import Target, host
from paddlewheel.compiler.settings import settings


class Widened(Target):
    """Kernels as they are written for AVX-512. LLVM splits their vectors to fit this processor."""

    has_cheap_masks = True


@pytest.fixture(params=["avx512", "avx2", "sse2"] if "x86" in host().triple else [""])
def instruction_set(request, monkeypatch):
    """Run the test for each vector width."""
    limit = "" if request.param == "avx512" else request.param
    try:
        target = host(limit)
    except ValueError as error:
        pytest.skip(str(error))
    if request.param == "avx512" and not target.has_cheap_masks:
        monkeypatch.setattr(backend, "host", lambda _: Widened(target.triple, target.cpu, target.features))
    with settings.using(instruction_set=limit):
        yield
