"""Time the toolkits' own training scripts, with stock configs, on paddlewheel and on Paddle."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import data

PICTURES = 256  # enough that no epoch ends while steps are timed
CITYSCAPES_CLASSES = 19


class Job(NamedTuple):
    toolkit: str
    config: str
    options: Callable[[Path, Path, int], list[str]]
    """The arguments of `tools/train.py`, from the config, the data's folder and the batch size."""
    batch: int


def detection(config: Path, folder: Path, batch: int) -> list[str]:
    options = f"use_gpu=false num_classes=2 pretrain_weights= worker_num=0 TrainReader.batch_size={batch}"
    options += " TrainDataset.image_dir=. TrainDataset.anno_path=coco.json LearningRate.base_lr=0.00001"
    return [
        "-c",
        str(config),
        "-o",
        *options.split(),
        f"TrainDataset.dataset_dir={folder}",
        f"save_dir={folder}",
    ]


def segmentation(config: Path, folder: Path, batch: int, has_backbone: bool = True) -> list[str]:
    paths = {"dataset_root": str(folder), "train_path": str(folder / "masks.txt")}
    settings = {
        "_base_": str(config),
        "train_dataset": {"type": "Dataset", "num_classes": CITYSCAPES_CLASSES, **paths},
        "val_dataset": {"type": "Dataset", "num_classes": CITYSCAPES_CLASSES},
        "model": {"num_classes": CITYSCAPES_CLASSES}
        | ({"backbone": {"pretrained": None}} if has_backbone else {}),
    }
    (job := folder / "job.yml").write_text(json.dumps(settings))
    return ["--config", str(job), "--device", "cpu", "--batch_size", str(batch), "--save_dir", str(folder)]


def classification(config: Path, folder: Path, batch: int) -> list[str]:
    train = "DataLoader.Train"
    options = ["Global.device=cpu", "Global.eval_during_train=False", f"Global.output_dir={folder}"]
    options += [
        f"{train}.dataset.image_root={folder}",
        f"{train}.dataset.cls_label_path={folder}/classes.txt",
    ]
    options += [
        f"{train}.sampler.batch_size={batch}",
        f"{train}.loader.num_workers=0",
        "Arch.pretrained=False",
    ]
    return ["-c", str(config), *(part for option in options for part in ("-o", option))]


def text(config: Path, folder: Path, batch: int, labels: str) -> list[str]:
    options = ["Global.use_gpu=false", "Global.pretrained_model=", f"Global.save_model_dir={folder}"]
    for part in ("Train", "Eval"):
        options += [
            f"{part}.dataset.data_dir={folder}",
            f"{part}.dataset.label_file_list=[{folder / labels}]",
        ]
    options += ["Train.loader.num_workers=0", f"Train.loader.batch_size_per_card={batch}"]
    return ["-c", str(config), "-o", *options, *[f"Train.sampler.first_bs={batch}"] * (labels == "lines.txt")]


DET, SEG, CLAS, OCR = "PaddleDetection", "PaddleSeg", "PaddleClas", "PaddleOCR"
IMAGENET = "ppcls/configs/ImageNet"
JOBS = {
    "PicoDet-S": Job(DET, "configs/picodet/picodet_s_320_coco_lcnet.yml", detection, 4),
    "PP-YOLOE+ S": Job(DET, "configs/ppyoloe/ppyoloe_plus_crn_s_80e_coco.yml", detection, 2),
    "RT-DETR R18": Job(DET, "configs/rtdetr/rtdetr_r18vd_6x_coco.yml", detection, 2),
    "Faster R-CNN R50": Job(DET, "configs/faster_rcnn/faster_rcnn_r50_fpn_1x_coco.yml", detection, 1),
    "Mask R-CNN R50": Job(DET, "configs/mask_rcnn/mask_rcnn_r50_fpn_1x_coco.yml", detection, 1),
    "SOLOv2 R50": Job(DET, "configs/solov2/solov2_r50_fpn_1x_coco.yml", detection, 1),
    "PP-LiteSeg": Job(
        SEG, "configs/pp_liteseg/pp_liteseg_stdc1_cityscapes_1024x512_scale0.5_160k.yml", segmentation, 2
    ),
    "SegFormer-B0": Job(SEG, "configs/segformer/segformer_b0_cityscapes_1024x512_160k.yml", segmentation, 2),
    "ESPNetV2": Job(
        SEG,
        "configs/espnet/espnet_cityscapes_1024x512_120k.yml",
        partial(segmentation, has_backbone=False),
        2,
    ),
    "PP-LCNet": Job(CLAS, f"{IMAGENET}/PPLCNet/PPLCNet_x1_0.yaml", classification, 8),
    "ResNet-50": Job(CLAS, f"{IMAGENET}/ResNet/ResNet50.yaml", classification, 4),
    "Swin-T": Job(
        CLAS, f"{IMAGENET}/SwinTransformer/SwinTransformer_tiny_patch4_window7_224.yaml", classification, 4
    ),
    "PP-OCRv5 mobile det": Job(
        OCR, "configs/det/PP-OCRv5/PP-OCRv5_mobile_det.yml", partial(text, labels="pages.txt"), 2
    ),
    "PP-OCRv5 mobile rec": Job(
        OCR, "configs/rec/PP-OCRv5/PP-OCRv5_mobile_rec.yml", partial(text, labels="lines.txt"), 8
    ),
}


def step_seconds(job: Job, python: str, folder: Path, settings: argparse.Namespace) -> list[float]:
    """The time of each step that follows the warm-up."""
    source, report = settings.sources.resolve() / job.toolkit, folder / "steps.json"
    stopwatch = map(
        str, [Path(__file__).with_name("stopwatch.py"), report, settings.warm_up + settings.steps]
    )
    command = [python, *stopwatch, "tools/train.py", *job.options(source / job.config, folder, job.batch)]
    threads = dict.fromkeys(["OMP_NUM_THREADS", "FLAGS_paddle_num_threads"], str(settings.threads))
    report.unlink(missing_ok=True)
    environment = os.environ | threads | {"NO_ALBUMENTATIONS_UPDATE": "1"}
    done = subprocess.run(command, cwd=source, env=environment, capture_output=True, text=True)
    if not report.exists():
        sys.exit(f"{job.config} failed under {python}:\n{done.stderr[-3000:]}")
    return json.loads(report.read_text())[settings.warm_up :]


def compared(ours: list[float], theirs: list[float]) -> str:
    """The cells of a row. Both frameworks got the same batches, so their steps pair up."""
    worst = min(other / own for own, other in zip(ours, theirs))
    return f"{mean(ours):.2f} | {mean(theirs):.2f} | {mean(theirs) / mean(ours):.1f} | {worst:.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "sources", type=Path, help=f"a folder with checkouts named {DET}, {SEG}, {CLAS} and {OCR}"
    )
    parser.add_argument("rows", nargs="*", help="parts of the names of the rows to time")
    parser.add_argument("--paddle", required=True, help="a Python with PaddlePaddle and the toolkits' needs")
    parser.add_argument("--warm-up", type=int, default=6)
    parser.add_argument("--steps", type=int, default=6)
    parser.add_argument("--threads", type=int, default=2)
    settings = parser.parse_args()
    print("| Model | Batch | paddlewheel | PaddlePaddle | Speed-up | In the worst step |")
    print("| --- |" + " ---: |" * 5)
    with tempfile.TemporaryDirectory() as name:
        data.draw_shapes(folder := Path(name), PICTURES, 480)
        data.draw_text(folder, PICTURES)
        for title, job in JOBS.items():
            if not settings.rows or any(row in title for row in settings.rows):
                times = [step_seconds(job, x, folder, settings) for x in (sys.executable, settings.paddle)]
                print(f"| {title} | {job.batch} | {compared(*times)} |", flush=True)


if __name__ == "__main__":
    main()
