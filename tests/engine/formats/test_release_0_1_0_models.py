"""Models that release 0.1.0 saved give the results that they gave there."""

import json
from pathlib import Path

import numpy as np
import pytest

import paddle
from paddle import inference, static
from paddlewheel.command import main

FOLDER = Path(__file__).parent / "release_0_1_0"
each_model = pytest.mark.parametrize(
    "prefix", sorted(str(x.with_suffix("")) for x in FOLDER.glob("*.json")), ids=lambda x: Path(x).name
)


def as_layer(prefix, x):
    results = paddle.jit.load(prefix)(x)
    return [y.numpy() for y in (results if isinstance(results, list) else [results])]


def as_program(prefix, x):
    with static.scope_guard(static.Scope()):
        program, _, outputs = static.load_inference_model(prefix, None)
        return static.Executor().run(program, {"x": x}, outputs)


def as_predictor(prefix, x):
    predictor = inference.create_predictor(inference.Config(f"{prefix}.json", f"{prefix}.pdiparams"))
    return [y.numpy() for y in predictor.run([paddle.to_tensor(x)])]


def assert_keeps_results(prefix, run, copy=None):
    with np.load(f"{prefix}.npz") as stored:
        for number in range(2):
            expected = [stored[key] for key in stored if key.startswith(f"y{number}_")]
            for found, y in zip(run(copy or prefix, stored[f"x{number}"]), expected, strict=True):
                np.testing.assert_allclose(found, y, 1e-5, 1e-5, strict=True)


@each_model
@pytest.mark.parametrize("run", [as_layer, as_program, as_predictor])
def test_it_gives_its_results(prefix, run):
    assert_keeps_results(prefix, run)


@each_model
def test_saved_again_it_is_migrated_only_once(prefix, tmp_path):
    paddle.jit.save(paddle.jit.load(prefix), copy := str(tmp_path / "m"))
    assert json.loads(Path(f"{copy}.json").read_bytes())["base_code"]["paddlewheel_revision"] == 2
    assert_keeps_results(prefix, as_predictor, copy)


@each_model
def test_the_command_opens_it(prefix, capsys):
    assert main(["show", prefix]) == main(["bench", prefix, "--shape", "1x2x7x10", "--runs", "1"]) == 0
    assert "all supported" in capsys.readouterr().out


def with_header(tmp_path, change):
    document = json.loads((FOLDER / "loop.json").read_bytes())
    change(document["base_code"])
    (tmp_path / "m.json").write_text(json.dumps(document, indent=1))
    (tmp_path / "m.pdiparams").write_bytes((FOLDER / "loop.pdiparams").read_bytes())
    return str(tmp_path / "m")


def test_a_serialized_program_has_no_checksum_and_is_migrated_too(tmp_path):
    assert_keeps_results(FOLDER / "loop", as_layer, with_header(tmp_path, lambda x: x.pop("weights_crc32")))


def test_a_later_revision_is_refused(tmp_path):
    with pytest.raises(ValueError, match="needs a newer paddlewheel"):
        paddle.jit.load(with_header(tmp_path, lambda x: x.update(paddlewheel_revision=99)))
