import numpy as np
import pytest

import paddle
from paddle import cuda


def test_random_state_streams_and_autocast_work_on_any_machine():
    cuda.manual_seed_all(3)
    state, first = cuda.get_rng_state(), paddle.rand([3]).tolist()
    cuda.set_rng_state(state)
    assert paddle.rand([3]).tolist() == first
    with cuda.stream(stream := cuda.Stream()), cuda.amp.autocast(dtype="bfloat16"):
        assert cuda.current_stream() is stream
        assert (cuda.FloatTensor([[1]]) @ cuda.FloatTensor([[2]])).dtype == paddle.bfloat16
    assert cuda.current_stream() is not stream


def test_a_status_other_than_success_raises():
    cuda.check_error(0)
    with pytest.raises(cuda.CudaError, match=r"\(2\)") as caught:
        cuda.check_error(2)
    assert caught.value.code == 2


@pytest.mark.skipif(cuda.is_available(), reason="there is a GPU")
def test_without_a_gpu_its_functions_say_so():
    assert (cuda.device_count(), cuda.current_device(), cuda.is_initialized()) == (0, 0, False)
    for call in (lambda: cuda.set_device(0), lambda: cuda.device(0), cuda.mem_get_info, cuda.cudart):
        with pytest.raises((ValueError, RuntimeError), match="GPU"):
            call()


@pytest.mark.skipif(not cuda.is_available(), reason="there is no GPU")
def test_a_gpu_is_named_by_its_number(capsys):
    with cuda.device(0):
        x = paddle.ones([1 << 20])
    assert x.place.is_gpu_place() and cuda.is_initialized() and cuda.current_device() == 0
    free, total = cuda.mem_get_info(0)
    assert 0 < free <= total - cuda.memory_allocated(0)
    paddle.device.cuda.memory_summary()
    assert "MiB allocated" in capsys.readouterr().out and paddle.device.cuda.vmm_compact() >= 0
    runtime, host = cuda.cudart(), np.zeros(1 << 16, "uint8")
    assert runtime.cudaHostRegister(host.ctypes.data, host.nbytes, 0) == runtime.cudaError.success
    assert runtime.cudaHostUnregister(host.ctypes.data) == runtime.cudaError.success
