"""Programs that Paddle writes and our writer does not, so they are made by hand."""

import json

import numpy as np
import pytest

import paddle
from paddlewheel.formats.model import load_model
from paddlewheel.formats.pir.encoding import write_type
from paddlewheel.ir.graph import TensorType

ONE, FLAG = (write_type(TensorType((1,), dtype)) for dtype in (paddle.int64, paddle.bool))
ARRAY = {"#": "1.t_dense_tensor_array", "D": ONE["D"][:3]}


def op(tag, operands, result=0, type=ONE, regions=(), **attributes):
    """Its keys are sorted, as in Paddle's files."""
    return {
        "#": tag,
        "A": [
            {"N": name, "AT": {"#": "1.a_dtype" if name == "dtype" else "", "D": value}}
            for name, value in attributes.items()
        ],
        "I": [{"%": id} for id in operands],
        "O": [{"%": result, "TT": type}] * bool(result),
        "regions": [{"blocks": [{"args": [], "ops": ops}]} for ops in regions],
    }


def number(result, value, dtype="int64"):
    return op("1.full", [], result, shape=[1], value=value, dtype=dtype)


def layer_of(ops):
    document = {"base_code": {"magic": "pir", "version": 1}, "program": op("", [], regions=[ops])}
    return paddle.jit.TranslatedLayer({"forward": load_model(json.dumps(document).encode())})


def test_a_file_may_write_in_place_and_choose_between_arrays():
    then = [op("1.assign_array", [4], 6, ARRAY), op("1.increment_", [3], 7, value=5.0)]
    then += [op("1.array_length", [6], 8), op("1.array_write_", [6, 3, 8], 9, ARRAY), op("2.yield", [9])]
    ops = [op("1.data", [], 1, FLAG, name="c"), op("1.data", [], 2, name="x"), op("1.assign", [2], 3)]
    ops += [op("1.create_array", [], 4, ARRAY), op("1.if", [1], 5, ARRAY, [then, [op("2.yield", [4])]])]
    ops += [op("1.array_length", [5], 10), op("1.fetch", [10], name="n"), op("1.fetch", [3], name="y")]
    layer = layer_of(ops)
    for condition, expected in (True, [1, 7]), (False, [0, 2]):
        assert [x.item() for x in layer(np.array([condition]), np.array([2]))] == expected


def counting_array():
    """Ops that leave the tensors `[0]` to `[3]` in array 1."""
    ops = [op("1.create_array", [], 1, ARRAY)]
    for n in range(4):
        ops += [number(10 + n, n), op("1.array_write_", [1, 10 + n, 10 + n], 20 + n, ARRAY)]
    return ops


def fetch_joined(array):
    return [op("1.array_to_tensor", [array], 30, axis=0, use_stack=False), op("1.fetch", [30], name="all")]


def test_a_slice_of_an_array():
    ops = [op("1.data", [], 2, name="start"), op("1.data", [], 3, name="end"), *counting_array()]
    layer = layer_of([*ops, op("1.slice_array", [1, 2, 3], 4, ARRAY), *fetch_joined(4)])
    for start, end in (1, 2**31 - 1), (-3, -1), (-9, 1):
        assert layer(np.array([start]), np.array([end])).tolist() == [0, 1, 2, 3][start:end]


@pytest.mark.parametrize("index", [-1, 0, 2])
def test_popping_from_an_array(index):
    pop = op("1.array_pop", [1], 2, ARRAY, index=index)
    pop["O"].append({"%": 3, "TT": ONE})
    popped, rest = layer_of([*counting_array(), pop, op("1.fetch", [3], name="one"), *fetch_joined(2)])()
    expected = [0, 1, 2, 3]
    assert (popped.item(), rest.tolist()) == (expected.pop(index), expected)


def test_integers_stay_exact_when_floats_bound_them():
    ops = [op("1.data", [], 1, name="x"), number(2, 0.0, "float32"), number(3, 2.0**63, "float32")]
    layer = layer_of([*ops, op("1.clip", [1, 2, 3], 4), op("1.fetch", [4], name="y")])
    assert [layer(np.array([x])).item() for x in (-5, 2**60 + 1)] == [0, 2**60 + 1]


def test_a_closed_range_includes_its_end():
    ops = [op("1.data", [], 1, name="end"), number(2, 2), op("1.range_v2", [2, 1, 2], 3, dtype="int64")]
    assert layer_of([*ops, op("1.fetch", [3], name="y")])(np.array([6])).tolist() == [2, 4, 6]


def test_a_permutation_may_leave_out_the_last_axes():
    ops = [op("1.data", [], 1, write_type(TensorType((2, 3, 4), paddle.int64)), name="x")]
    layer = layer_of([*ops, op("1.transpose", [1], 2, perm=[1, 0]), op("1.fetch", [2], name="y")])
    x = np.arange(24).reshape(2, 3, 4)
    assert layer(x).tolist() == x.swapaxes(0, 1).tolist()
