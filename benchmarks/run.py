"""Time paddlewheel beside other engines, and print a Markdown table."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import workloads
from chart import draw

TITLES = {"paddlewheel": "paddlewheel", "paddle": "PaddlePaddle", "onnxruntime": "ONNX Runtime"}
TITLES |= {"openvino": "OpenVINO", "torch": "PyTorch", "scipy": "SciPy"}


def work(row: str, engine: str, folder: Path) -> None:
    """In a process of its own: the median of at least five steps, after two to warm up."""
    if row in workloads.INFERENCE:
        step = workloads.predict(*workloads.INFERENCE[row], engine, folder)
    else:
        step = workloads.TRANSLATIONS.get(row, {}).get(engine, workloads.EAGER[row])()
    result = step()
    if engine == "export":
        return
    step()
    times: list[float] = []
    while len(times) < 5 or sum(times) < 1:
        start = time.perf_counter()
        step()
        times.append(time.perf_counter() - start)
    report = {
        "ms": statistics.median(times) * 1e3,
        "sample": np.ravel(0 if result is None else result)[:999].tolist(),
    }
    (folder / "report.json").write_text(json.dumps(report))


def measure(row: str, pythons: dict[str, str], rounds: int, threads: int, folder: Path) -> dict[str, float]:
    """The best round of each engine. They take turns, so that a busy spell of the machine hits them alike."""

    def spawn(engine: str, python: str) -> subprocess.CompletedProcess[str]:
        command = [python, __file__, row, "--worker", engine, str(folder)]
        environment = os.environ | dict.fromkeys(
            ["OMP_NUM_THREADS", "FLAGS_paddle_num_threads"], str(threads)
        )
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    if row in workloads.INFERENCE:
        spawn("export", sys.executable).check_returncode()
        peers = ["paddle", "onnxruntime", "openvino"]
    else:
        peers = ["paddle", *workloads.TRANSLATIONS.get(row, {})]
    pythons = {engine: python for engine, python in pythons.items() if engine in ("paddlewheel", *peers)}
    best: dict[str, float] = {}
    samples: dict[str, np.ndarray] = {}
    for engine, python in [*pythons.items()] * rounds:
        if (done := spawn(engine, python)).returncode:
            print(f"{row} fails on {TITLES[engine]}: {done.stderr.strip()[-300:]}", file=sys.stderr)
            continue
        report = json.loads((folder / "report.json").read_text())
        best[engine], samples[engine] = (
            min(report["ms"], best.get(engine, np.inf)),
            np.array(report["sample"]),
        )
        if np.linalg.norm(samples[engine] - samples["paddlewheel"]) > 1e-3 * np.linalg.norm(samples[engine]):
            sys.exit(f"{row}: paddlewheel and {TITLES[engine]} disagree")
    return best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="keep the rows whose name holds one of these")
    parser.add_argument("--paddle", metavar="PYTHON", help="an interpreter with PaddlePaddle")
    parser.add_argument("--engines", metavar="PYTHON", help="an interpreter with ONNX Runtime and OpenVINO")
    parser.add_argument("--torch", metavar="PYTHON", help="an interpreter with PyTorch")
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--chart", type=Path, help="also draw the speed-ups over PaddlePaddle, as SVG")
    parser.add_argument("--worker", nargs=2, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.worker:
        return work(args.words[0], args.worker[0], Path(args.worker[1]))

    given = zip(TITLES, (sys.executable, args.paddle, args.engines, args.engines, args.torch, sys.executable))
    pythons = {engine: python for engine, python in given if python}
    print("| Milliseconds |", " | ".join(TITLES[engine] for engine in pythons), "|")
    print("| --- |" + " ---: |" * len(pythons))
    speedups = {}
    for row in (*workloads.INFERENCE, *workloads.EAGER):
        if not args.words or any(word in row for word in args.words):
            with tempfile.TemporaryDirectory() as folder:
                best = measure(row, pythons, args.rounds, args.threads, Path(folder))
            cells = {e: f"{ms:,.{int(ms < 100)}f}" for e, ms in best.items()}
            fastest = min(best, key=best.__getitem__)
            cells[fastest] = f"**{cells[fastest]}**"
            print(f"| {row} |", " | ".join(cells.get(engine, "") for engine in pythons), "|", flush=True)
            if "paddle" in best:
                speedups[row] = best["paddle"] / best["paddlewheel"]
    if args.chart:
        args.chart.write_text(draw(speedups), "utf-8")


if __name__ == "__main__":
    main()
