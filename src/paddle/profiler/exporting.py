"""Traces as files: Chrome's trace events, as JSON or in a protobuf `Struct`."""

from __future__ import annotations

import json
import os
import socket
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any

from google.protobuf import json_format, struct_pb2

from paddle.profiler.timeline import Span, Timeline, TracerEventType
from paddlewheel.formats.files import decoding, replacing
from paddlewheel.ops.rules import require_choice

FilePath = str | os.PathLike[str]


def export_chrome_tracing(dir_name: FilePath, worker_name: str | None = None) -> Callable[[Any], None]:
    """An `on_trace_ready` that writes each trace to a new JSON file in `dir_name`."""
    return _exporter(dir_name, worker_name, "json")


def export_protobuf(dir_name: FilePath, worker_name: str | None = None) -> Callable[[Any], None]:
    """An `on_trace_ready` that writes each trace to a new protobuf file in `dir_name`."""
    return _exporter(dir_name, worker_name, "pb")


def load_profiler_result(filename: FilePath) -> Timeline:
    """The trace in a file that was exported, in either format."""
    content = Path(filename).read_bytes()
    with decoding(filename):
        is_json = content.startswith(b"{")
        trace = (
            json.loads(content)
            if is_json
            else json_format.MessageToDict(struct_pb2.Struct.FromString(content))
        )
        return Timeline(list(map(_span, trace["traceEvents"])))


def write_trace(timeline: Timeline, path: FilePath, format: str) -> None:
    require_choice(format, ("json", "pb"), "format")
    trace = {"displayTimeUnit": "ms", "traceEvents": list(map(_event, timeline.spans))}
    with replacing(path) as stream:
        if format == "json":
            stream.write(json.dumps(trace).encode())
        else:
            stream.write(json_format.ParseDict(trace, struct_pb2.Struct()).SerializeToString())


def _exporter(folder: FilePath, worker: str | None, format: str) -> Callable[[Any], None]:
    def export(profiler: Any) -> None:
        name = worker or f"host_{socket.gethostname()}_pid_{os.getpid()}"
        stamp = datetime.now().strftime("%Y_%m_%d_%H_%M_%S_%f")
        profiler.export(Path(folder, f"{name}_time_{stamp}.paddle_trace.{format}"), format)

    return export


def _event(span: Span) -> dict[str, Any]:
    return {
        "name": span.name,
        "cat": span.type.name,
        "ph": "X",
        "ts": span.start_ns / 1000,
        "dur": span.duration / 1000,
        "pid": os.getpid(),
        "tid": span.thread_id,
        "args": span.details,
    }


def _span(event: dict[str, Any]) -> Span:
    start, duration = round(event["ts"] * 1000), round(event["dur"] * 1000)
    kind = TracerEventType[event["cat"]]
    return Span(event["name"], kind, start, start + duration, int(event["tid"]), event["args"])
