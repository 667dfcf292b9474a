"""Short jobs on the toolkits' PyPI releases. Each trains a model until it has learnt, and then serves it.

Run it with pytest, in an environment that has them: `make check-toolkits` builds one.
"""

import json
import os
from pathlib import Path
from typing import Any

import data
import numpy as np
import onnxruntime
import pytest
from PIL import Image

import paddle
from paddle import nn
from paddle.static import InputSpec
from paddlewheel.command import main as command

os.environ["PADDLE_PDX_DISABLE_MODEL_SOURCE_CHECK"] = "True"
SIZE, COUNT = 96, 16


@pytest.fixture(autouse=True)
def workplace(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    data.draw_shapes(tmp_path, COUNT, SIZE)
    paddle.seed(0)


def pictures(count: int, size: int = SIZE) -> np.ndarray:
    """The first pictures as a batch, from -1 to 1."""
    resized = [Image.open(f"shape{number}.png").resize((size, size)) for number in range(count)]
    return np.array(resized).transpose(0, 3, 1, 2).astype("float32") / 127.5 - 1


def served(prefix: str, **inputs: np.ndarray) -> list[np.ndarray]:
    """A predictor's results, which ONNX Runtime must give too."""
    predictor = paddle.inference.create_predictor(
        paddle.inference.Config(f"{prefix}.json", f"{prefix}.pdiparams")
    )
    feeds = {name: inputs[name] for name in predictor.get_input_names()}
    results = [x.numpy() for x in predictor.run(list(map(paddle.to_tensor, feeds.values()))) or ()]
    assert command(["onnx", prefix, "model.onnx"]) == 0
    for theirs, ours in zip(
        onnxruntime.InferenceSession("model.onnx").run(None, feeds), results, strict=True
    ):
        np.testing.assert_allclose(theirs, ours, rtol=1e-3, atol=1e-3)
    return results


def train(model: nn.Layer, loss: Any, steps: int, rate: float) -> None:
    optimizer = paddle.optimizer.AdamW(
        paddle.optimizer.lr.CosineAnnealingDecay(rate, steps), parameters=model.parameters()
    )
    for _ in range(steps):
        loss().backward()
        optimizer.step()
        optimizer.clear_grad()
        optimizer._learning_rate.step()
    model.eval()


def test_segmentation() -> None:
    from paddleseg import core, datasets, models, transforms

    steps = [transforms.Resize((SIZE, SIZE)), transforms.Normalize()]
    training = datasets.Dataset("train", ".", steps, 3, train_path="masks.txt")
    model = models.PPLiteSeg(3, models.backbones.STDC1())
    optimizer = paddle.optimizer.Adam(
        paddle.optimizer.lr.PolynomialDecay(0.003, 60), parameters=model.parameters()
    )
    settings: dict[str, Any] = {"optimizer": optimizer, "batch_size": 4, "save_interval": 30, "use_ema": True}
    settings["log_iters"] = 100  # this release indexes a 0-D loss to log it, which fails on Paddle 3 too
    settings["losses"] = {"types": [models.OhemCrossEntropyLoss()] * 3, "coef": [1] * 3}
    core.train(model, training, iters=30, **settings)
    core.train(model, training, iters=60, resume_model="output/iter_30", precision="fp16", **settings)
    overlap, *_ = core.evaluate(model, datasets.Dataset("val", ".", steps, 3, val_path="masks.txt"))
    assert overlap > 0.7
    paddle.jit.save(model, "served/model", [InputSpec([None, 3, None, None], name="x")])
    x = pictures(2, 128)
    np.testing.assert_allclose(served("served/model", x=x)[0], model(paddle.to_tensor(x))[0], atol=1e-3)


@pytest.mark.parametrize("name", ["PPLCNet_x0_25", "ResNet18"])
def test_classification(name: str) -> None:
    import paddleclas

    model, x = getattr(paddleclas, name)(pretrained=False, class_num=2), pictures(COUNT, 64)
    labels = paddle.arange(COUNT) % 2
    train(model, lambda: nn.functional.cross_entropy(model(paddle.to_tensor(x)), labels), 60, 0.002)
    paddle.jit.save(model, "served/model", [InputSpec([None, 3, 64, 64], name="x")])
    assert served("served/model", x=x)[0].argmax(1).tolist() == labels.tolist()


NORMALISE = {"NormalizeImage": {"mean": [0.5] * 3, "std": [0.5] * 3}}
PREPARE = [
    {"Decode": {}},
    {"Resize": {"target_size": [SIZE, SIZE], "keep_ratio": False}},
    NORMALISE,
    {"Permute": {}},
]
PP_YOLOE = {
    "architecture": "YOLOv3",
    "YOLOv3": {
        "backbone": "CSPResNet",
        "neck": "CustomCSPPAN",
        "yolo_head": "PPYOLOEHead",
        "post_process": None,
    },
    "CSPResNet": {"width_mult": 0.25, "depth_mult": 0.33, "return_idx": [1, 2, 3]},
    "CustomCSPPAN": {"width_mult": 0.25, "depth_mult": 0.33, "act": "swish"},
    "PPYOLOEHead": {"static_assigner_epoch": 0, "nms": {"name": "MultiClassNMS", "keep_top_k": 5}},
    "TrainReader": {"batch_transforms": [{"PadGT": {}}]},
}
FASTER_RCNN = {
    "architecture": "FasterRCNN",
    "FasterRCNN": {"backbone": "ResNet", "neck": "FPN", "rpn_head": "RPNHead", "bbox_head": "BBoxHead"}
    | {"bbox_post_process": "BBoxPostProcess"},
    "ResNet": {"depth": 18, "freeze_at": -1, "freeze_norm": False, "return_idx": [0, 1, 2, 3]},
    "FPN": {"out_channel": 32},
    "RPNHead": {
        "anchor_generator": {"anchor_sizes": [[16], [32], [48], [64], [96]], "strides": [4, 8, 16, 32, 64]},
        **{f"{mode}_proposal": {"pre_nms_top_n": 100, "post_nms_top_n": 50} for mode in ("train", "test")},
    },
    "BBoxHead": {"head": "TwoFCHead", "roi_extractor": {"resolution": 5}, "bbox_assigner": "BBoxAssigner"},
    "TwoFCHead": {"out_channel": 64, "resolution": 5},
    "BBoxPostProcess": {"decode": "RCNNBox", "nms": {"name": "MultiClassNMS", "keep_top_k": 5}},
    "TrainReader": {"collate_batch": False},
}


@pytest.mark.parametrize("detector", [PP_YOLOE, FASTER_RCNN], ids=["PP-YOLOE", "Faster R-CNN"])
def test_detection(detector: dict[str, Any]) -> None:
    from ppdet.core.workspace import load_config
    from ppdet.engine import Trainer
    from ppdet.metrics.coco_utils import cocoapi_eval

    place = {"name": "COCODataSet", "dataset_dir": ".", "image_dir": ".", "anno_path": "coco.json"}
    settings: dict[str, Any] = detector | {
        "use_gpu": False,
        "worker_num": 0,
        "metric": "COCO",
        "num_classes": 2,
        "save_dir": "output",
        "epoch": 40,
        "snapshot_epoch": 40,
        "log_iter": 100,
        "OptimizerBuilder": {"optimizer": {"type": "AdamW"}, "regularizer": False},
        "TrainDataset": place | {"data_fields": ["image", "gt_bbox", "gt_class", "is_crowd"]},
        "EvalDataset": place,
        **{f"{part}Reader": {"sample_transforms": PREPARE} for part in ("Eval", "Test")},
    }
    settings["TrainReader"] = {"sample_transforms": PREPARE, "batch_size": 4, **detector["TrainReader"]}
    lines = [f"{key}: {json.dumps(value)}" for key, value in settings.items()]
    lines.append(
        "LearningRate: {base_lr: 0.002, schedulers: [!CosineDecay {max_epochs: 40, use_warmup: false}]}"
    )
    lines.append("TestDataset: !ImageFolder {anno_path: coco.json}")
    Path("job.yml").write_text("\n".join(lines))
    trainer = Trainer(load_config("job.yml"), "train")
    trainer.train(validate=True)
    assert cocoapi_eval("bbox.json", "bbox", anno_file="coco.json")[1] > 0.7  # at an overlap of 0.5
    trainer.export("served")
    sizes = {"im_shape": np.full((2, 2), SIZE, "float32"), "scale_factor": np.ones((2, 2), "float32")}
    rows, counts = served("served/job/model", image=pictures(2), **sizes)
    assert [part[part[:, 1].argmax(), 0] for part in np.split(rows, counts[:1])] == [0, 1]


class Reader(nn.Layer):
    """Gives the odds of the blank, each digit and the space, for each strip of a line of text."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            *(nn.Conv2D(3, 16, 5, 2, 2), nn.BatchNorm2D(16), nn.ReLU(), nn.MaxPool2D(2)),
            *(
                nn.Conv2D(16, 64, (12, 5), padding=(0, 2)),
                nn.BatchNorm2D(64),
                nn.ReLU(),
                nn.Conv2D(64, 12, 1),
            ),
        )

    def forward(self, x: paddle.Tensor) -> paddle.Tensor:
        logits = self.layers(x).squeeze(2).transpose([0, 2, 1])
        return logits if self.training else logits.softmax(2)


def test_text_recognition() -> None:
    from paddleocr import TextRecognition

    model, rng = Reader(), np.random.default_rng(0)

    def loss() -> paddle.Tensor:
        digits = rng.integers(0, 10, (8, 6), np.int32)
        lines = np.array([data.line_of("".join(map(str, row)), 128) for row in digits])
        logits = model(paddle.to_tensor(lines, "float32").transpose([0, 3, 1, 2]) / 127.5 - 1).transpose(
            [1, 0, 2]
        )
        strips, lengths = (paddle.full([8], length, "int64") for length in (len(logits), 6))
        return nn.functional.ctc_loss(logits, paddle.to_tensor(digits + 1), strips, lengths)

    train(model, loss, 300, 0.01)
    paddle.jit.save(model, "served/inference", [InputSpec([None, 3, 48, None], name="x")])
    steps = [
        {"DecodeImage": {"img_mode": "BGR", "channel_first": False}},
        {"RecResizeImg": {"image_shape": [3, 48, 192]}},
    ]
    settings = {"Global": {"model_name": "PP-OCRv5_mobile_rec"}, "PreProcess": {"transform_ops": steps}}
    decoding = {"PostProcess": {"name": "CTCLabelDecode", "character_dict": list("0123456789")}}
    Path("served/inference.yml").write_text(json.dumps(settings | decoding))
    reader = TextRecognition(model_name="PP-OCRv5_mobile_rec", model_dir="served")
    assert [line["rec_text"] for line in reader.predict(np.array(data.line_of("20718")))] == ["20718"]
