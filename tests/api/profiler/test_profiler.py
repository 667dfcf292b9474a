import json
import re
import threading

import pytest

import paddle
from paddle import profiler
from paddle.profiler import Profiler, RecordEvent
from paddlewheel.compiler.settings import settings
from paddlewheel.ir.op import Op

from api.hapi.toy import Points, build


def quiet(**options):
    return Profiler(on_trace_ready=lambda _: None, **options)


def names(run, kind):
    return [span.name for span in run.profiler_result.spans if span.type.name == kind]


def test_each_op_counts_once_and_nothing_stays_behind():
    x, plain = paddle.ones([2]), Op.__call__
    with pytest.raises(ValueError, match="broadcast"), quiet() as run:
        paddle.tanh(x + x)
        thread = threading.Thread(target=paddle.exp, args=[x])
        thread.start()
        thread.join()
        x * paddle.to_tensor([1.0, 2.0, 3.0])
    assert names(run, "Operator") == ["add", "tanh", "exp", "multiply"]
    assert Op.__call__ is plain


def test_tables_of_a_training_run(capsys):
    model = build()
    with quiet(with_flops=True, profile_memory=True) as run, RecordEvent("all of it"):
        model.fit(Points(), batch_size=11, verbose=0)
    run.summary(time_unit="us")
    text = capsys.readouterr().out
    for name, calls in [
        ("Backward", 2),
        ("Optimization", 2),
        ("tanh", 2),
        ("tanh_grad", 2),
        ("all of it", 1),
    ]:
        assert re.search(rf"^{name} +{calls} ", text, re.MULTILINE), text
    assert re.search(rf"^linear\w* +4 .* {2 * 22 * (4 * 8 + 8 * 2)}$", text, re.MULTILINE), text
    assert re.search(rf"^tanh +2 +{22 * 8 * 4} +{11 * 8 * 4}$", text, re.MULTILINE), text
    assert "Dataloader" in text


def test_compiled_kernels_appear_under_their_op(capsys):
    function, x = paddle.jit.to_static(lambda x: paddle.tanh(x @ x)), paddle.ones([48, 48])
    with settings.using(native_threshold=0), quiet() as run:
        function(x)
    assert names(run, "Operator") == ["to_static"]
    run.summary(views=[profiler.SummaryView.OperatorView, profiler.SummaryView.KernelView])
    text = capsys.readouterr().out
    assert re.search(r"^to_static .*\n(  .*\n)*  product", text, re.MULTILINE), text
    assert "matmul+tanh 48x48 -> 48x48" in text


@pytest.mark.parametrize(
    ("scheduler", "traces"),
    [
        ((2, 4), [[2, 3]]),
        (profiler.make_scheduler(closed=1, ready=1, record=2, repeat=2, skip_first=1), [[3, 4], [7, 8]]),
        (profiler.make_scheduler(closed=0, ready=0, record=8), [list(range(8)), list(range(8, 14))]),
    ],
)
def test_schedules(scheduler, traces):
    found = []
    with Profiler(
        scheduler=scheduler, on_trace_ready=lambda run: found.append(names(run, "ProfileStep"))
    ) as run:
        for _ in range(13):
            run.step()
    assert found == [[f"ProfileStep#{step}" for step in steps] for steps in traces]


@pytest.mark.parametrize("exporter", [profiler.export_chrome_tracing, profiler.export_protobuf])
def test_traces_are_read_back(tmp_path, exporter):
    name = 'a "quoted" <naïve> name'
    with Profiler(on_trace_ready=exporter(tmp_path / "logs"), record_shapes=True) as run:
        RecordEvent(name)(paddle.exp)(paddle.to_tensor([[1.0, 2.0]]))
    (path,) = (tmp_path / "logs").iterdir()
    assert profiler.load_profiler_result(path).spans == run.profiler_result.spans
    run.export(tmp_path / "trace.json")
    inner, outer, _ = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert (inner["ph"], inner["args"], outer["name"]) == ("X", {"input_shapes": [[1, 2]]}, name)
    assert outer["ts"] <= inner["ts"] <= inner["ts"] + inner["dur"] <= outer["ts"] + outer["dur"]


def test_timer_only_records_nothing():
    with Profiler(timer_only=True) as run:
        for _ in paddle.io.DataLoader(Points(), batch_size=11):
            run.step(11)
        assert re.fullmatch(
            r" reader_cost: \S+ s batch_cost: \S+ s ips: \S+ points/s", run.step_info("points")
        )
        with pytest.raises(RuntimeError, match="running already"):
            quiet().start()
    assert run.profiler_result is None


def test_a_compiled_layer_is_not_traced_again():
    class Marked(paddle.nn.Linear):
        def forward(self, x):
            with RecordEvent("inside"):
                return super().forward(x)

    net, x = paddle.jit.to_static(paddle.nn.Sequential(Marked(2, 2))), paddle.ones([1, 2])
    net(x)
    with quiet(record_shapes=True) as run:
        net(x)
    assert names(run, "Operator") == ["to_static"]
    assert names(run, "PythonUserDefined") == []


def test_a_program_is_one_row():
    paddle.enable_static()
    try:
        with paddle.static.program_guard(paddle.static.Program()), quiet(profile_memory=True) as run:
            paddle.static.Executor().run(feed={"x": [1.0]}, fetch_list=paddle.static.data("x", [1]).exp())
    finally:
        paddle.disable_static()
    assert names(run, "Operator") == ["program"]
