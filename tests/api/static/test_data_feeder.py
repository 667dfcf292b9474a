import numpy as np
import pytest
from paddle.base.libpaddle.pir import Value

import paddle
from paddle.base.data_feeder import check_type, check_variable_and_dtype, convert_dtype
from paddle.pir_utils import test_with_pir_api


def test_dtype_names():
    assert list(map(convert_dtype, [paddle.bfloat16, np.float32, "int64"])) == ["uint16", "float32", "int64"]


@test_with_pir_api
def test_checks_apply_to_programs_only():
    x = paddle.static.data("x", [1], "bfloat16")
    check_type(x, "x", Value, "scale")
    check_variable_and_dtype(x, "x", ["uint16"], "scale")
    with pytest.raises(TypeError, match=r"scale: `x` is bfloat16.*Cast it"):
        check_variable_and_dtype(x, "x", ["float32"], "scale", "Cast it")
    with pytest.raises(TypeError, match="got int"):
        check_variable_and_dtype(1, "x", ["float32"], "scale")
    paddle.disable_static()
    check_type(paddle.ones([1]), "x", Value, "scale")
