import zipfile

import numpy as np
import pytest

import paddle
from paddle.amp import debugging
from paddle.amp.accuracy_comparison import compared
from paddle.amp.debugging import DebugMode, TensorCheckerConfig, check_layer_numerics, check_numerics


def test_counts_and_statistics():
    counts, values = check_numerics(paddle.to_tensor([1, 0, -3, 4], "float16"), "op", "x")
    assert (counts.tolist(), values.tolist(), values.dtype) == ([0, 0, 1], [4, -3, 0.5], paddle.float32)
    counts, values = check_numerics(
        paddle.to_tensor([np.nan, np.inf, -2]), "op", "x", DebugMode.CHECK_NAN_INF
    )
    assert (counts.tolist(), values[:2].tolist()) == ([1, 1, 0], [np.inf, -2])


@pytest.mark.parametrize("mode", list(DebugMode)[1:])
def test_each_mode_reports_more(capsys, mode):
    for value in (np.inf, -1e5, 1.0):
        check_numerics(paddle.to_tensor([value]), "op", "x", mode)
    assert capsys.readouterr().out.count("op=op, tensor=x") == mode.value


def test_a_layer_names_the_tensor_that_is_not_finite():
    class Inverse(paddle.nn.Layer):
        @check_layer_numerics
        def forward(self, x):
            return 1 / x

    assert Inverse()(paddle.to_tensor(2.0)).item() == 0.5
    for value, role in ((np.nan, "input"), (0.0, "output")):
        with pytest.raises(RuntimeError, match=f"op=Inverse, tensor={role} 0"):
            Inverse()(paddle.to_tensor(value))
    large = Inverse()(paddle.to_tensor(1e-30))
    with pytest.raises(RuntimeError, match="op=Inverse, tensor=gradient of input 0"):
        large.backward()


@pytest.fixture
def check():
    yield lambda **options: debugging.enable_tensor_checker(TensorCheckerConfig(True, **options))
    debugging.disable_tensor_checker()


def test_the_checker_names_the_op_or_the_gradient_at_fault(check):
    zero = paddle.zeros([2]).requires_grad_()
    check()
    with pytest.raises(RuntimeError, match=r"op=log, .* num_inf=2"):
        paddle.log(zero)
    root = paddle.sqrt(zero).sum()
    with pytest.raises(RuntimeError, match="op=sqrt_grad"):
        root.backward()
    with pytest.raises(RuntimeError, match="op=to_static"):
        paddle.jit.to_static(lambda x: {"y": 1 / x})(zero)
    debugging.disable_tensor_checker()
    assert paddle.log(zero).tolist() == [-np.inf] * 2


def test_the_checker_sees_what_a_program_fetches(check):
    with paddle.base.mode.static_guard(), paddle.static.program_guard(main := paddle.static.Program()):
        y = paddle.static.data("x", [2]).log()
    check()
    with pytest.raises(RuntimeError, match="op=program"):
        paddle.static.Executor().run(main, {"x": [0.0, 1.0]}, [y])


@pytest.mark.parametrize(
    ("options", "reported"),
    [
        ({}, "log divide"),
        ({"checked_op_list": ["elementwise_div"]}, "divide"),
        ({"skipped_op_list": ["divide"]}, "log"),
    ],
)
def test_the_checker_follows_its_lists(check, capsys, options, reported):
    zero, one = paddle.zeros([2]), paddle.ones([2])
    check(debug_mode=DebugMode.CHECK_NAN_INF, **options)
    paddle.log(zero), one / zero, one + zero
    assert [
        line.split("op=")[1].split(",")[0] for line in capsys.readouterr().out.splitlines()
    ] == reported.split()


def test_the_checker_counts_steps(capsys):
    config, checked = TensorCheckerConfig(True, DebugMode.CHECK_ALL, debug_step=[1, 3]), []
    for _ in range(4):
        debugging.enable_tensor_checker(config)
        paddle.ones([1])
        debugging.disable_tensor_checker()
        checked.append(bool(capsys.readouterr().out))
    assert checked == [False, True, True, False]


def test_a_flag_switches_the_checker(check):
    paddle.set_flags({"FLAGS_check_nan_inf": True})
    assert paddle.get_flags("FLAGS_check_nan_inf") == {"FLAGS_check_nan_inf": True}
    with pytest.raises(RuntimeError, match="NAN or INF"):
        paddle.zeros([1]).log()
    paddle.set_flags({"FLAGS_check_nan_inf": False})
    assert paddle.zeros([1]).log().item() == -np.inf


def test_ops_are_counted_by_precision_and_the_checkers_own_are_not(check, capsys):
    x, labels = paddle.ones([2, 2]).requires_grad_(), paddle.ones([2], "int64")
    check()
    with debugging.collect_operator_stats():
        with paddle.amp.auto_cast():
            y = paddle.exp(x @ x)
        (x @ y).backward(), labels + labels
    rows = [
        line.replace("|", " ").split() for line in capsys.readouterr().out.splitlines() if line[:1] == " "
    ]
    counts = {name: " ".join(numbers) for name, *numbers in rows if not name.startswith("full")}
    assert counts == {"add": "0 0 2 1", "exp": "0 0 1 0", "matmul": "1 0 1 0"}


@pytest.fixture
def logs(check, tmp_path):
    for name, scale in (("exact", 1.0), ("mixed", 8.0)):
        x, seed = paddle.full([2, 2], 0.5).requires_grad_(), paddle.full([2, 2], scale)
        large = paddle.full([1, 1], 300.0)
        check(debug_mode=DebugMode.CHECK_ALL, output_dir=tmp_path / name, checked_op_list=["matmul"])
        with paddle.amp.auto_cast(name == "mixed"):
            y, _ = (x @ x).astype("float32"), large @ large
        y.backward(seed)
    debugging.disable_tensor_checker()
    return tmp_path / "exact", tmp_path / "mixed"


def test_two_runs_are_compared_with_the_loss_scale_undone(logs):
    verdicts = [(row[1], row[4]) for row in compared(*logs, 8)]
    assert verdicts == [("matmul", "close"), ("matmul", "overflows"), *[("matmul_grad", "close")] * 2]
    assert [row[4] for row in compared(*logs, 1)][-1] == "differs"
    with pytest.raises(ValueError, match="no log"):
        debugging.compare_accuracy(logs[0], logs[0] / "absent", logs[0] / "out.xlsx")


def test_the_comparison_is_a_workbook(logs, tmp_path):
    debugging.compare_accuracy(*logs, tmp_path / "out.xlsx", 8)
    with zipfile.ZipFile(tmp_path / "out.xlsx") as book:
        assert b"overflows" in book.read("xl/sharedStrings.xml")
