"""Sharded checkpoints in one process: files, failures, layers and optimizers."""

import itertools
import os
import pickle
import shutil
import tracemalloc

import numpy as np
import pytest
from paddle.distributed.flex_checkpoint.dcp.metadata import LocalTensorIndex, LocalTensorMetadata, Metadata
from paddle.distributed.flex_checkpoint.dcp.save_state_dict import clear_async_save_task_queue

import paddle
import paddle.distributed as dist
from paddle.distributed.checkpoint import boxes

FORMATS = pytest.mark.parametrize("safetensors", [False, True])


def filled(value):
    return {"a": paddle.full([3], value), "nested": {"b": paddle.full([200, 100], value)}}


def value_in(folder, **options):
    [value] = {
        x for tensor in dist.load_merged_state_dict(folder, **options).values() for x in np.unique(tensor)
    }
    return value


@FORMATS
def test_every_dtype_and_size_comes_back(tmp_path, safetensors):
    dtypes = "bool", "int8", "int64", "bfloat16", "float16", "float8_e4m3fn", "float64", "complex64"
    cases = list(itertools.product(dtypes, [(), (0, 2), (300, 250)]))
    saved = {str(case): (paddle.rand(case[1]) * 2).astype(case[0]) for case in cases}
    dist.save_state_dict({"ü": saved}, tmp_path / "模型", safetensors=safetensors)
    loaded = {key: paddle.zeros_like(x) for key, x in saved.items()}
    dist.load_state_dict({"ü": loaded}, tmp_path / "模型")
    for result in loaded, dist.load_merged_state_dict(tmp_path / "模型", prefix="ü"):
        for key, x in saved.items():
            assert (result[key].dtype, result[key].shape) == (x.dtype, x.shape)
            assert result[key].numpy().tobytes() == x.numpy().tobytes()


def test_the_files_are_paddles(tmp_path):
    part = dist.ShardedWeight("k", paddle.ones([2]), (2, 2), (4, 2), (2, 0), True, slice(1, 3))
    dist.save_state_dict({"k": part}, tmp_path)
    content = (tmp_path / "0.metadata").read_bytes()
    assert b"paddle.distributed.flex_checkpoint.dcp.metadata" in content and b"paddlewheel" not in content
    assert pickle.loads(content) == Metadata(
        {"k": [LocalTensorMetadata((2, 0), (2, 2), "float32", (4, 2), True, (1, 3))]},
        {LocalTensorIndex("k", (2, 0), True, (1, 3), None, (2, 2)): "0_0.distcp"},
        {"k": ("k",)},
    )
    assert paddle.load(tmp_path / "0_0.distcp")["k"].tolist() == [1, 1]
    with pytest.raises(ValueError, match=r"no part of 'k' has its elements \[0:2, 0:2\]"):
        dist.load_state_dict({"k": paddle.ones([4, 2])}, tmp_path)


def test_older_metadata_has_no_global_shapes(tmp_path):
    parts = [LocalTensorMetadata((start,), (2,), "float32") for start in (0, 2)]
    files = {LocalTensorIndex("k", (2 * rank,)): f"{rank}_0.distcp" for rank in (0, 1)}
    (tmp_path / "0.metadata").write_bytes(pickle.dumps(Metadata({"k": parts}, files)))
    for rank in 0, 1:
        paddle.save({"k": paddle.full([2], rank)}, tmp_path / f"{rank}_0.distcp", protocol=2)
    assert dist.load_merged_state_dict(tmp_path)["k"].tolist() == [0, 0, 1, 1]


def test_unique_ids_keep_checkpoints_apart(tmp_path):
    for value, unique_id in (1, None), (2, 10), (3, 9), (4, None):
        dist.save_state_dict(filled(value), tmp_path, unique_id=unique_id)
    assert [value_in(tmp_path, unique_id=number) for number in (0, 9, 10, None)] == [1, 3, 4, 4]
    with pytest.raises(RuntimeError, match=r"no 5\.metadata"):
        value_in(tmp_path, unique_id=5)


@pytest.mark.parametrize("async_save", [False, True])
def test_at_every_step_of_a_save_the_folder_has_one_whole_checkpoint(tmp_path, monkeypatch, async_save):
    folder, moments, replace = tmp_path / "now", [], os.replace

    def replace_after_copying(*paths):
        moments.append(shutil.copytree(folder, tmp_path / str(len(moments))))
        replace(*paths)

    dist.save_state_dict(filled(1), folder)
    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", replace_after_copying)
        dist.save_state_dict(filled(2), folder, async_save=async_save)
        clear_async_save_task_queue()
    assert [value_in(moment) for moment in (*moments, folder)] == [1, 1, 1, 2, 2]
    for moment in moments:
        dist.save_state_dict(filled(3), moment)
        assert value_in(moment) == 3 and sorted(os.listdir(moment)) == ["0.metadata", "0_0.distcp"]


@pytest.mark.parametrize("async_save", [False, True])
def test_a_failed_save_raises_and_leaves_nothing(tmp_path, async_save):
    dist.save_state_dict(filled(1), tmp_path)
    with pytest.raises(ValueError, match="complex128"):
        state = {"a": paddle.ones([1], "complex128")}
        dist.save_state_dict(state, tmp_path, safetensors=True, async_save=async_save)
        clear_async_save_task_queue()
    assert value_in(tmp_path) == 1 and len(os.listdir(tmp_path)) == 2


@FORMATS
@pytest.mark.parametrize("damaged", ["0.*", "0_0.*"])
@pytest.mark.parametrize("damage", ["missing", "empty", "cut", "noise", "other"])
def test_a_damaged_file_is_named_and_changes_no_tensor(tmp_path, safetensors, damaged, damage):
    dist.save_state_dict(filled(1), tmp_path, safetensors=safetensors)
    [path] = tmp_path.glob(damaged)
    content = path.read_bytes()
    if damage == "missing":
        path.unlink()
    elif damage == "other":
        paddle.save({"a": paddle.ones([3]), "nested.b": paddle.ones([2])}, path, safetensors=safetensors)
    else:
        path.write_bytes({"empty": b"", "cut": content[:-20], "noise": content[::-1]}[damage])
    with pytest.raises((ValueError, RuntimeError), match=path.suffix):
        dist.load_state_dict(state := filled(0), tmp_path)
    assert not state["a"].any()


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        (lambda: paddle.ones([100, 200]), r"shape \[200, 100\] in the checkpoint"),
        (lambda: paddle.ones([200, 100], "int32"), "float32 in the checkpoint"),
        (lambda: {"c": paddle.ones([1])}, "no tensor 'nested.b.c'"),
        (
            lambda: dist.ShardedWeight("b", paddle.ones([2, 2]), (2, 2), (200, 100), (199, 0)),
            "not lie within",
        ),
        (lambda: dist.ShardedWeight("b", paddle.ones([3]), (2, 2), (200, 100), (0, 0)), "described as"),
    ],
)
def test_a_state_that_does_not_fit_changes_no_tensor(tmp_path, wrong, message):
    dist.save_state_dict(filled(1), tmp_path)
    with pytest.raises((ValueError, TypeError, RuntimeError), match=message):
        dist.load_state_dict({"a": (a := paddle.zeros([3])), "nested": {"b": wrong()}}, tmp_path)
    assert not a.any()


def test_files_run_no_code_and_name_no_other_folder(tmp_path):
    class Payload:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    for name in "0.metadata", "0_0.distcp":
        dist.save_state_dict(filled(1), tmp_path)
        (tmp_path / name).write_bytes(pickle.dumps({"a": Payload()}))
        with pytest.raises(ValueError, match=name):
            value_in(tmp_path)
    assert not (tmp_path / "ran").exists()
    (tmp_path / "0.metadata").write_bytes(pickle.dumps(Metadata({}, {LocalTensorIndex("a", ()): "../x"})))
    with pytest.raises(ValueError, match="not in its folder"):
        value_in(tmp_path)


@FORMATS
def test_a_slice_is_loaded_without_the_rest(tmp_path, safetensors):
    whole = paddle.rand([2000, 1000])
    dist.save_state_dict({"w": whole}, tmp_path, safetensors=safetensors)
    state = {"w": dist.ShardedWeight("w", paddle.zeros([2000, 10]), (2000, 10), (2000, 1000), (0, 30))}
    dist.load_state_dict(state, tmp_path)
    tracemalloc.start()
    dist.load_state_dict(state, tmp_path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 400_000 and np.array_equal(state["w"].local_tensor, whole[:, 30:40])


def test_every_flat_range_is_a_row_of_boxes():
    block, numbers = boxes.whole((2, 3, 2)), np.arange(12).reshape(2, 3, 2)
    for start, stop in itertools.combinations_with_replacement(range(13), 2):
        found = [numbers[boxes.index_within(box, block)] for box in boxes.boxes_of_range(block, start, stop)]
        assert [x for array in found for x in array.flat] == list(range(start, stop))


def test_a_master_weight_is_found_under_its_static_name(tmp_path):
    dist.save_state_dict({"opt": {"master_weights": {"fc.w_0": paddle.ones([1])}}}, tmp_path)
    dist.load_state_dict({"opt": {"fc.w_0_fp32_master_0": (master := paddle.zeros([1]))}}, tmp_path)
    assert master.item() == 1
    with pytest.raises(RuntimeError, match="no tensor"):
        dist.load_state_dict({"opt.fc.w_0_fp32_master_0": master}, tmp_path, mw_name_compatibility=False)


def test_training_resumes_from_sharded_state_dicts(tmp_path):
    def started():
        model = paddle.nn.Sequential(paddle.nn.Linear(3, 4), paddle.nn.Linear(4, 1)).to(dtype="bfloat16")
        optimizer = paddle.optimizer.AdamW(0.01, parameters=model.parameters(), multi_precision=True)
        step(model, optimizer)
        weights = model.sharded_state_dict()
        return model, optimizer, weights | optimizer.sharded_state_dict(weights)

    def step(model, optimizer):
        model(paddle.ones([2, 3], "bfloat16")).square().sum().backward()
        optimizer.step()
        optimizer.clear_grad()

    *first, saved = started()
    endings = "", ".moment1_0", ".moment2_0", ".beta1_pow_acc_0", ".beta2_pow_acc_0", ".w_0"
    assert [key for key in saved if key.startswith("1.bias")] == [f"1.bias{ending}" for ending in endings]
    step(*first)
    dist.save_state_dict(saved, tmp_path)
    *second, loaded = started()
    dist.load_state_dict(loaded, tmp_path)
    step(*first)
    step(*second)
    assert all(np.array_equal(saved[key].local_tensor, loaded[key].local_tensor) for key in saved)


def test_a_layer_describes_and_copies_its_tensors():
    class Half(paddle.nn.Linear):
        def sharded_state_dict(self, structured_name_prefix=""):
            key = structured_name_prefix + "weight"
            return {key: dist.ShardedWeight(key, self.weight, (2, 3), (2, 6), (0, 3))}

    model = paddle.nn.Sequential(paddle.nn.Linear(2, 3))
    whole = dict(model.full({"aoa_statements": ["0.weight^T -> w"]}))
    assert list(whole) == ["0.bias", "w"] and np.array_equal(whole["w"], model[0].weight.T)
    assert not np.shares_memory(whole["0.bias"].numpy(), model[0].bias.numpy())
    model.append(Half(2, 3))
    assert model.sharded_state_dict("net.")["net.1.weight"].global_shape == (2, 6)
    with pytest.raises(ValueError, match=r"no part of '1\.weight'"):
        model.full()
