"""The `paddlewheel` command."""

from __future__ import annotations

import argparse
import importlib
import os
import sys
from collections.abc import Sequence

import paddlewheel
from paddlewheel.command.text import printable
from paddlewheel.support.errors import PaddleError

_MODEL_HELP = "a .json, .pdmodel or .pdiparams file, their common prefix, or their folder"


def _positive_integer(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive whole number")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "paddlewheel", description="Inspect, time and convert Paddle models, and check this machine."
    )
    parser.add_argument("--version", action="version", version=f"paddlewheel {paddlewheel.__version__}")
    commands = parser.add_subparsers(dest="command", required=True)

    show = commands.add_parser("show", help="a model's inputs, outputs and ops, and any that are unsupported")
    show.add_argument("model", help=_MODEL_HELP)
    form = show.add_mutually_exclusive_group()
    form.add_argument("--ir", action="store_true", help="print every operation instead")
    form.add_argument("--dot", action="store_true", help="print a drawing for Graphviz instead")

    bench = commands.add_parser("bench", help="a model's latency, and the time of each kernel")
    bench.add_argument("model", help=_MODEL_HELP)
    bench.add_argument(
        "--shape",
        dest="shapes",
        action="extend",
        nargs="+",
        default=[],
        metavar="[NAME=]1x3x224x224",
        help="for each input that has free sizes: by name, or in order",
    )
    bench.add_argument(
        "--runs", type=_positive_integer, default=20, help="how many runs to time (default: 20)"
    )
    bench.add_argument(
        "--top", type=_positive_integer, default=15, help="how many kernels to list (default: 15)"
    )

    onnx = commands.add_parser("onnx", help="write a model as an ONNX file")
    onnx.add_argument("model", help=_MODEL_HELP)
    onnx.add_argument("output", help="the file to write, whose name ends in .onnx")
    onnx.add_argument("--opset", type=_positive_integer, help="from 11 to 21 (default: 18)")

    commands.add_parser(
        "doctor", help="the processor, threads, cache and GPU, and faults of the installation"
    )
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and give its exit status."""
    options = vars(_parser().parse_args(arguments))
    name = options.pop("command")
    try:
        # A command's module is imported only when it runs: `doctor` must work even where `paddle` is broken.
        getattr(importlib.import_module(f"{__name__}.{name}"), name)(**options)
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        return 130
    except (PaddleError, OSError, ValueError, MemoryError, ImportError) as error:
        reason = str(error)
        if isinstance(error, PaddleError):
            reason = reason.removeprefix(f"({error.category}) ")
        print(f"paddlewheel {name}: {printable(reason)}", file=sys.stderr)
        return 1
    return 0
