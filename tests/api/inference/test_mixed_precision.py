import numpy as np
import pytest

import paddle
from paddle import nn
from paddle.inference import PlaceType, PrecisionType, convert_to_mixed_precision


@pytest.fixture
def convert(tmp_path):
    net = nn.Sequential(
        nn.Conv2D(3, 8, 3), nn.BatchNorm2D(8), nn.ReLU(), nn.Flatten(), nn.Linear(32, 5), nn.Softmax()
    )
    net.eval()
    paddle.jit.save(net, tmp_path / "m", [paddle.static.InputSpec([None, 3, 4, 4])])
    files = [tmp_path / name for name in ("m.json", "m.pdiparams", "new/m.json", "new/m.pdiparams")]

    def convert(precision, **options):
        convert_to_mixed_precision(*files, precision, PlaceType.GPU, **options)
        return net, paddle.jit.load(tmp_path / "new/m")

    return convert


@pytest.mark.parametrize(
    ("precision", "options", "dtype", "narrow_ranks"),
    [
        (PrecisionType.Half, {}, "float32", {2, 4}),
        (PrecisionType.Half, {"black_list": {"conv2d"}}, "float32", {2}),
        (PrecisionType.Bfloat16, {"keep_io_types": False}, "bfloat16", {2, 4}),
    ],
)
def test_the_copy_has_narrow_weights_and_nearly_the_same_results(
    convert, precision, options, dtype, narrow_ranks
):
    (net, mixed), x = convert(precision, **options), paddle.randn([2, 3, 4, 4])
    assert {w.ndim for w in mixed.parameters() if w.ndim > 1 and w.dtype != paddle.float32} == narrow_ranks
    result = mixed(x.astype(dtype))
    assert result.dtype == getattr(paddle, dtype)
    np.testing.assert_allclose(result.astype("float32").numpy(), net(x).numpy(), atol=0.02)


def test_int8_is_refused(convert):
    with pytest.raises(ValueError, match="Half or Bfloat16"):
        convert(PrecisionType.Int8)
