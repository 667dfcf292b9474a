import json

import numpy as np
import pytest

import paddle
from paddle import nn
from paddle.nn import quant
from paddle.nn.quant import lsq, quant_layers
from paddle.nn.quant.format import LinearQuanter
from paddle.quantization import (
    PTQ,
    QAT,
    AbsmaxQuantizer,
    BaseQuanter,
    HistQuantizer,
    ImperativePTQ,
    ImperativeQuantAware,
    KLQuantizer,
    PerChannelAbsmaxQuantizer,
    PTQConfig,
    QuantConfig,
    quanter,
)
from paddle.quantization.imperative.fuse_utils import fuse_layers
from paddle.quantization.observers import AbsmaxObserver, GroupWiseWeightObserver
from paddle.quantization.quanters import FakeQuanterWithAbsMaxObserver

SPEC = [paddle.static.InputSpec([None, 1, 2, 2])]


def close(found, expected, tolerance=1e-5):
    np.testing.assert_allclose(np.asarray(found), np.asarray(expected), tolerance, tolerance)


def noise(*shape):
    return paddle.to_tensor(np.random.default_rng(0).standard_normal(shape), "float32")


def network():
    model = nn.Sequential(nn.Conv2D(1, 2, 1), nn.ReLU(), nn.Flatten(), nn.Linear(8, 3))
    for parameter in model.parameters():
        parameter.set_value(paddle.linspace(-1, 0.7, int(parameter.size)).reshape(parameter.shape))
    return model


def image():
    return paddle.linspace(-2, 1, 4).reshape([1, 1, 2, 2])


def saved_ops(path):
    program = json.loads(path.with_suffix(".json").read_text())["program"]
    return {op["#"][2:] for op in program["regions"][0]["blocks"][0]["ops"]}


def aware():
    return QAT(QuantConfig(FakeQuanterWithAbsMaxObserver(), FakeQuanterWithAbsMaxObserver()))


@pytest.mark.parametrize("wrap", [lambda model: model, paddle.jit.to_static])
def test_training_gives_paddles_values_and_moves_the_scales(wrap):
    model = wrap(aware().quantize(network()))
    out = model(image())
    close(out, [[-0.6807404, 0.3437147, 1.3690662]])
    close(model[0].activation_quanter._scale, [2.9 / 1.9])
    (out + model(image())).sum().backward()
    assert model[0].weight.grad.abs().sum() > 0
    model.eval()
    model(image() * 9)
    close(model[0].activation_quanter._state, [2.71])


def test_the_gradient_passes_straight_through_even_where_values_are_clipped():
    layer, x = quant_layers.FakeQuantMovingAverageAbsMax(), paddle.to_tensor([0.3, 5], stop_gradient=False)
    layer.eval()
    (layer(x) * paddle.to_tensor([2.0, 3])).sum().backward()
    close(x.grad, [2, 3])


@pytest.mark.parametrize("remain_weight", [False, True])
def test_a_calibrated_model_converts_and_comes_back_from_a_file(tmp_path, remain_weight):
    original, ptq = network(), PTQ(QuantConfig(AbsmaxObserver(), AbsmaxObserver()))
    model = ptq.quantize(original)
    close(model(image()), original(image()))
    model = ptq.convert(model, remain_weight=remain_weight)
    close(model[0].weight.flatten(), [-1, 0.7] if remain_weight else [-127, 89])
    paddle.jit.save(model, tmp_path / "m", SPEC)
    assert "quantize_linear" in saved_ops(tmp_path / "m")
    close(paddle.jit.load(tmp_path / "m")(image()), [[-1.0018228, 0.0787184, 1.1616032]])


def test_a_trained_model_converts():
    model = aware().quantize(network())
    for _ in range(40):
        model(image())
    model.eval()
    close(aware().convert(model)(image()), model(image()), 0.03)


def test_settings_go_by_name_then_type_then_parent():
    model = nn.Sequential(
        nn.Sequential(nn.Linear(2, 2), nn.Conv2D(1, 1, 1), nn.Linear(2, 2)), nn.Linear(2, 2)
    )
    config = QuantConfig(None, None)
    config.add_layer_config(model[0], weight=FakeQuanterWithAbsMaxObserver(bit_length=4))
    config.add_type_config(nn.Conv2D, weight=FakeQuanterWithAbsMaxObserver(bit_length=5))
    config.add_name_config(model[0][2].full_name(), weight=FakeQuanterWithAbsMaxObserver(bit_length=6))
    inner, last = QAT(config).quantize(model)
    assert [layer.weight_quanter.bit_length() for layer in inner] == [4, 5, 6]
    assert type(last) is type(model[0][0]) is nn.Linear


def test_shared_layers_stay_shared_and_indices_stay_whole():
    shared = nn.Linear(2, 2)
    model = aware().quantize(nn.Sequential(nn.Embedding(300, 2), shared, shared))
    assert model[1] is model[2]
    assert model(paddle.to_tensor([299])).shape == [1, 2]


@quanter("Halving")
class HalvingLayer(BaseQuanter):
    def __init__(self, layer, factor):
        super().__init__()
        self.factor = factor

    def forward(self, input):
        return input * self.factor

    scales = zero_points = quant_axis = bit_length = lambda self: None


def test_a_stub_takes_a_users_quanter():
    model = aware().quantize(nn.Sequential(quant.Stub(globals()["Halving"](0.5))))
    close(model(image()), image() / 2)


def test_groups_of_rows_have_their_own_scales():
    model, ptq = nn.Sequential(nn.Linear(128, 3)), PTQ(QuantConfig(None, GroupWiseWeightObserver(4, 64)))
    model[0].weight.set_value(weight := noise(128, 3))
    ptq.quantize(model, inplace=True)(noise(1, 128))
    step = np.abs(weight.numpy()).reshape(2, 64, 3).max(1).repeat(64, 0) / 7
    close(ptq.convert(model)(paddle.eye(128)), np.rint(weight.numpy() / step) * step)


def test_float8_levels():
    close(LinearQuanter([127.0], bit_length=(4, 3))(paddle.to_tensor([0.5, 1.5, 200])), [1.75, 5.5, 448])


@pytest.mark.parametrize("onnx_format", [False, True])
def test_the_imperative_interface_exports_without_changing_the_model(tmp_path, onnx_format):
    qat = ImperativeQuantAware(weight_quantize_type="channel_wise_abs_max", onnx_format=onnx_format)
    model = qat.quantize(network())
    close(model(image()), [[-0.6271951, 0.4022886, 1.4289532]])
    keys = list(model.state_dict())
    assert "3._layer._fake_quant_input._accum" in keys
    assert ("1._ma_output_scale._scale" in keys) != onnx_format
    qat.save_quantized_model(model, tmp_path / "m", SPEC)
    assert model.training and list(model.state_dict()) == keys
    assert ("quantize_linear" in saved_ops(tmp_path / "m")) == onnx_format
    close(paddle.jit.load(tmp_path / "m")(image()), [[-0.6271951, 0.4022886, 1.4289532]], 0.02)


@pytest.mark.parametrize(
    ("make", "kind"),
    [
        (lambda: nn.Conv2D(2, 4, 3, 2, 1, groups=2, padding_mode="reflect"), quant_layers.QuantizedConv2D),
        (lambda: nn.Conv2DTranspose(2, 3, 3, 2, 1, 1), quant_layers.QuantizedConv2DTranspose),
    ],
)
def test_a_quantised_convolution_keeps_its_settings(make, kind):
    layer, x = make(), noise(1, 2, 5, 5)
    close(kind(layer, 16, 16, weight_quantize_type="channel_wise_abs_max")(x), layer(x), 1e-3)


def test_imperative_calibration(tmp_path):
    ptq = ImperativePTQ(PTQConfig(AbsmaxQuantizer(), PerChannelAbsmaxQuantizer()))
    model = ptq.quantize(network())
    model(image()), model(image() / 2)
    ptq.save_quantized_model(model, tmp_path / "m", SPEC)
    close(model[3]._fake_quant_input._scale, [1.4])
    close(paddle.jit.load(tmp_path / "m")(image()), network()(image()), 0.02)


@pytest.mark.parametrize("quantizer", [HistQuantizer(hist_percent=0.999), KLQuantizer()])
def test_histograms_cut_off_an_outlier(quantizer):
    quantizer.sample_data(None, [noise(20000)])
    quantizer.sample_data(None, [paddle.to_tensor([7.0])])
    quantizer.cal_thresholds()
    assert 3 < quantizer.thresholds[0] < 4.5
    close(quantizer.hists[0].sum(), 20001)


def test_folding_a_batch_norm_keeps_the_result():
    model = nn.Sequential(nn.Conv2D(1, 2, 1, bias_attr=False), nn.BatchNorm2D(2))
    model(image())
    model.eval()
    fused = fuse_layers(model, [["0", "1"]])
    assert type(fused[1]) is nn.Identity
    close(fused(image()), model(image()))


def test_a_learned_step_gets_the_gradient_of_the_paper():
    layer, x = lsq.FakeQuantActLSQPlus(3, symmetric=True), paddle.to_tensor([-3, 0.4, 4], stop_gradient=False)
    out = layer(x)
    out.sum().backward()
    close(out, [-3, 0, 3])
    close(x.grad, [1, 1, 0])
    close(layer.s.grad, (-0.4 + 3) / 3)


@pytest.mark.parametrize(("bits", "error"), [(8, 0.02), (4, 0.2)])
def test_weight_only_linear_is_close_and_differentiable(bits, error):
    weight, x = noise(128, 16), noise(3, 128)
    x.stop_gradient = False
    packed, scale = quant.weight_quantize(weight, f"weight_only_int{bits}", group_size=64)
    assert (packed.shape, packed.dtype) == ([2 * bits, 128], paddle.int8)
    out = quant.weight_only_linear(x, packed, None, scale, f"int{bits}", group_size=64)
    assert paddle.norm(out - x @ weight) < error * paddle.norm(out)
    out.sum().backward()
    close(x.grad[0], quant.weight_dequantize(packed, scale, f"weight_only_int{bits}", "float32", 64).sum(1))


def test_a_legacy_call_stores_its_scales():
    scale, function = paddle.zeros([2]), paddle._legacy_C_ops.fake_channel_wise_quantize_dequantize_abs_max
    x, result = paddle.to_tensor([[7, 1.2], [-14, 3.3]]), paddle.base.framework._create_tensor()
    close(function(x, result, scale, "bit_length", 4, "quant_axis", 0)[0], [[7, 1], [-14, 4]])
    close(scale, [7, 14])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: quant.weight_quantize(noise(60, 16)), "multiples of 64"),
        (lambda: quant.weight_quantize(noise(64, 16), "int3"), "algo"),
        (lambda: quant.weight_dequantize(paddle.zeros([16, 64], "int8"), noise(8)), "scale has shape"),
        (lambda: quant.weight_only_linear(noise(1, 64), paddle.zeros([16, 64], "int8")), "weight_scale"),
        (lambda: quant_layers.FakeQuantAbsMax(quant_bits=1)(noise(2)), "bit_length"),
        (lambda: LinearQuanter([1.0, 2], quant_axis=0)(noise(3)), "2 scales"),
        (lambda: aware().quantize(network().eval()), "training mode"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_passes_over_the_old_graph_refuse():
    with pytest.raises(NotImplementedError, match="PostTrainingQuantization"):
        paddle.static.quantization.PostTrainingQuantization()


def test_activations_of_a_product_and_of_a_sum_are_rounded():
    x = paddle.to_tensor([[7, 1.2]])
    close(quant_layers.QuantizedMatmul(activation_bits=4)(x, x, transpose_y=True), [[50]])
    model = ImperativeQuantAware(activation_bits=2, moving_rate=0).quantize(nn.LayerList([quant.add()]))
    close(model[0](x, x), [[14, 0]])


def test_training_under_mixed_precision():
    model = aware().quantize(network())
    with paddle.amp.auto_cast(dtype="bfloat16"):
        out = model(image())
    out.sum().backward()
    close(out.astype("float32"), [[-0.6807404, 0.3437147, 1.3690662]], 0.05)
    assert model[0].weight.grad.dtype == model[0].weight_quanter._scale.dtype == paddle.float32
