import pytest

from paddlewheel.compiler.settings import settings
from paddlewheel.cpu.target import host


@pytest.fixture(params=["", "avx2", "sse2"], ids=lambda name: name or "host")
def instruction_set(request):
    """Run the test for this processor, and for each narrower vector width that it can run."""
    try:
        host(request.param)
    except ValueError as error:
        pytest.skip(str(error))
    with settings.using(instruction_set=request.param):
        yield
