"""The statements of `aoa_config`, and folders in Hugging Face's layout."""

import json

import numpy as np
import pytest
from paddle.distributed.flex_checkpoint.dcp.full_param import full_param

import paddle
import paddle.distributed as dist

A, B = np.arange(6.0).reshape(2, 3), np.arange(10.0, 16).reshape(2, 3)
HEADS = "num_heads=4, num_key_value_groups = 2"
QKV = {"q": [[0, 1, 2, 3]], "k": [[4, 5]], "v": [[6, 7]]}


def tensors(arrays):
    return {key: paddle.to_tensor(array) for key, array in arrays.items()}


def converted(arrays, *statements, **options):
    return {
        key: x.tolist() for key, x in full_param(tensors(arrays), {"aoa_statements": statements, **options})
    }


def as_lists(arrays):
    return {key: np.asarray(array).tolist() for key, array in arrays.items()}


@pytest.mark.parametrize(
    ("before", "statements", "after"),
    [
        ({"a": A, "b": B}, ["a -> t", "t^T -> c"], {"b": B, "c": A.T}),
        ({"a": A, "b": B}, ["a^T,b^T -> c, axis=1"], {"c": np.hstack([A.T, B.T])}),
        ({"a": A}, ["a -> b, c, axis=0"], {"b": A[:1], "c": A[1:]}),
        ({"a": A[None]}, ['a -> a, permute="[2, 0, 1]"'], {"a": A[None].transpose(2, 0, 1)}),
        ({"a": A, "b": B}, ["a, b -> c, fused_ffn"], {"c": np.hstack([A, B])}),
        (QKV, [f"q, k, v -> f, fused_qkv, {HEADS}"], {"f": [[0, 1, 4, 6, 2, 3, 5, 7]]}),
        (QKV, [f"q^T, k^T, v^T -> f, fused_qkv_old, {HEADS}, axis=0"], {"f": np.arange(8)[:, None]}),
        (
            {"l.0.e.1": A, "l.12.e.0": B, "l.x.e.0": A},
            ["l.$LAYER_ID.e.$EXPERT_ID^T -> m$EXPERT_ID.$LAYER_ID"],
            {"l.x.e.0": A, "m1.0": A.T, "m0.12": B.T},
        ),
    ],
)
def test_statements_and_their_reverse(before, statements, after):
    assert converted(before, *statements) == as_lists(after)
    assert converted(after, *statements, aoa_config_reverse=True) == as_lists(before)


def test_copying_dropping_casting_and_stacking():
    assert converted({"a": A, "b": B}, "a -> c", "a -> d", "b -> _", "_ -> e") == as_lists({"c": A, "d": A})
    assert converted({"a": [1.001]}, "a -> a, dtype='bfloat16'", "a -> a, dtype='float32'") == {"a": [1.0]}
    assert converted({"e.10": [3], "e.2": [2], "e.0": [1]}, "e.* -> e, axis=0") == {"e": [1, 2, 3]}


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("a", "one name on one side"),
        ("a, b -> c, d, axis=0", "one name on one side"),
        ("a, b -> c", "`axis`"),
        ("a, b^T -> c, axis=0", "cannot join"),
        ("a -> c, d, axis=1", "no 2 equal parts"),
        ("a -> c, d, axis=2", "no axis 2"),
        ("a -> c, permute='[0, 0]'", "no order"),
        ("a -> c, size=2", "option `size`"),
        ("a -> $LAYER_ID", "placeholder"),
        ("$OTHER -> c", "not a name"),
        (f"a, b -> c, fused_qkv, {HEADS}", "3 sections"),
        ("z -> c", "no tensor 'z', in 'z -> c'"),
    ],
)
def test_a_bad_statement_is_refused(statement, message):
    with pytest.raises((ValueError, RuntimeError), match=message):
        converted({"a": A, "b": B}, statement)


def test_an_optimizers_state_follows_its_parameters(tmp_path):
    saved = {"a.moment1_0": A, "b.moment1_0": B, "a.beta1_pow_acc_0": [0.5], "b.beta1_pow_acc_0": [0.5]}
    dist.save_state_dict(tensors(saved), tmp_path)
    state = tensors({"c.moment1_0": np.zeros((3, 4)), "c.beta1_pow_acc_0": [0.0]})
    dist.load_state_dict(state, tmp_path, aoa_config={"aoa_statements": ["a^T, b^T -> c, axis=1"]})
    assert as_lists(state) == as_lists({"c.moment1_0": np.hstack([A.T, B.T]), "c.beta1_pow_acc_0": [0.5]})


def test_a_folder_of_hugging_faces_loads_and_stays_as_it_is(tmp_path):
    paddle.save({"a": paddle.to_tensor(A, "bfloat16")}, tmp_path / "model-1.safetensors", safetensors=True)
    paddle.save(tensors({"b": B}), tmp_path / "model-2.safetensors", safetensors=True)
    state = tensors({"c": np.zeros((3, 2), "float32"), "b": 0 * B, "new": [7]})
    config = {"aoa_statements": ["a^T -> c, dtype='float32'", "_ -> new", "absent -> unwanted"]}
    dist.load_state_dict(state, tmp_path, aoa_config=config, safetensors=True)
    assert as_lists(state) == as_lists({"c": A.T, "b": B, "new": [7]}) and len(list(tmp_path.iterdir())) == 2

    paddle.save(tensors({"b": -B}), tmp_path / "stale.safetensors", safetensors=True)
    with pytest.raises(ValueError, match="'b' is both in"):
        dist.load_merged_state_dict(tmp_path, safetensors=True)
    index = {"weight_map": {"a": "model-1.safetensors", "b": "model-2.safetensors"}}
    (tmp_path / "model.safetensors.index.json").write_text(json.dumps(index))
    assert dist.load_merged_state_dict(tmp_path, safetensors=True)["b"].tolist() == B.tolist()
    (tmp_path / "model-2.safetensors").unlink()
    with pytest.raises(RuntimeError, match=r"model-2\.safetensors"):
        dist.load_merged_state_dict(tmp_path, safetensors=True)
