"""Functions that make tensors of their own put them beside their input, whichever device is current."""

import copy
import random
from contextlib import suppress

import numpy as np
import pytest

import paddle
import paddle.nn.functional as F
from paddle import distribution as D
from paddle import nn, optimizer, sparse
from paddle.nn.functional.flash_attention import flash_attention, flash_attn_unpadded
from paddle.vision import transforms as T
from paddlewheel.capture.structure import tree_map
from paddlewheel.ir.graph import find

from api.distribution.test_modes import MAKERS, results
from api.nn.test_every_layer import ROWS, as_input
from engine.backend.cuda.agreement import assert_is_beside_the_input

CALLS = {
    "rand_like": paddle.rand_like,
    "randn_like": paddle.randn_like,
    "randint_like": lambda x: paddle.randint_like(x, 9),
    "normal": paddle.normal,
    "normal about a number": lambda x: paddle.normal(x.sum().cpu(), x),
    "uniform_": paddle.Tensor.uniform_,
    "log_normal_": paddle.log_normal_,
    "exponential_": paddle.Tensor.exponential_,
    "cauchy_": lambda x: x.cauchy_(x).clip(-3, 3),
    "bernoulli_": paddle.bernoulli_,
    "geometric_": lambda x: x.geometric_(0.5),
    "quantile": lambda x: paddle.quantile(x, [0.2, 0.5]),
    "block_diag": lambda x: paddle.block_diag([x, x]),
    "combinations": lambda x: paddle.combinations(x[0]),
    "put_along_axis": lambda x: paddle.put_along_axis(x, x.argmax(1, keepdim=True), 5.0, 1),
    "multi_margin_loss": lambda x: F.multi_margin_loss(x, x.argmax(1), reduction="none"),
    "pdist": F.pdist,
    "flashmask_attention": lambda x: F.flashmask_attention(*[x.reshape([1, 3, 2, 2])] * 3, causal=True),
}


def beside(x, data, dtype=None):
    return paddle.to_tensor(data, dtype, x.place)


def heads(x):
    return [x.reshape([1, 3, 2, 2])] * 3


def beam_search(x):
    with paddle.device.device_guard(x.place):
        cell, embedding, head = nn.GRUCell(4, 4), nn.Embedding(5, 4), nn.Linear(4, 5)
    decoder = nn.BeamSearchDecoder(cell, 0, 1, 2, embedding, head)
    return nn.dynamic_decode(decoder, x, max_step_num=2, return_length=True)


def cached_attention(x):
    attention = nn.MultiHeadAttention(4, 2).to(x.place)
    return attention(x[None], cache=attention.gen_cache(x[None]))


def varlen_attention(x):
    bounds = beside(x, [0, 1, 3], "int32")
    return flash_attn_unpadded(*[x.reshape([3, 2, 2])] * 3, bounds, bounds, 2, 2, 1.0, causal=True)


def sparse_tensors(x):
    csr, sites = (x * (x > 0.4)).to_sparse_csr(), x.reshape([1, 1, 3, 2, 2]).to_sparse_coo(4)
    made = sparse.sparse_csr_tensor([0, 1, 2], [3, 0], x[0, :2], [2, 4]).to_sparse_coo(2)
    weight, F = x.reshape([1, 3, 1, 2, 2]), sparse.nn.functional
    results = [
        F.softmax(sparse.add(csr, sparse.slice(csr, [0], [0], [3]))),
        sparse.sum(sparse.matmul(made, sparse.transpose(csr, [1, 0])), 0),
        sparse.divide(csr.cpu().to(x.place), sparse.mask_as(x, x.to_sparse_csr())),
        F.max_pool3d(F.conv3d(F.subm_conv3d(sites, weight), weight), 1),
    ]
    return [sparse.matmul(csr, x.T), *(each.to_dense() for each in results)]


def sparse_attention(x):
    offsets, columns = beside(x, [[[0, 1, 2, 4]]], "int32"), beside(x, [[[0, 1, 0, 2]]], "int32")
    return F.sparse_attention(*[x[None, None]] * 3, offsets, columns)


def initialised(initializer):
    return lambda x: initializer(x) or x


def stepped(kind):
    """Two steps, the second by an optimizer that resumes from a state on the CPU."""

    def run(x):
        layer, state = nn.Linear(4, 2).to(x.place), None

        def loss():
            layer.clear_gradients()
            (value := layer(x).square().sum()).backward()
            return value

        for _ in range(2):
            options = {"max_iter": 2} if kind is optimizer.LBFGS else {}
            stepper = kind(0.1, parameters=layer.parameters(), **options)
            if state:
                stepper.set_state_dict(tree_map(lambda x: x.cpu() if paddle.is_tensor(x) else x, state))
            stepper.step(loss) if options else (loss(), stepper.step())
            state = stepper.state_dict()
        return layer.parameters()

    return run


def no_rows_of_a_jacobian(x):
    x.stop_gradient = False
    return paddle.autograd.jacobian(x * x, x, 0)[:, :0]


def jacobian_by_an_unused_input(x):
    x.stop_gradient = False
    return paddle.autograd.jacobian(x[0] * 2, [x.sum(0)])[0][:]


def refilled(x):
    x.stop_gradient = False
    return (x * 2).exponential_()


def loop_gradient(x):
    """Its program has segments without operands, such as the one that makes an empty stack."""

    @paddle.jit.to_static(full_graph=True)
    def shrunk(x):
        while x.sum() > 1:
            x = x / 2
        return x

    x.stop_gradient = False
    return paddle.grad(shrunk(x), x)


def constant_branches(x, size):
    def branched(x):
        return paddle.static.nn.cond(x.sum() > 0, lambda: paddle.ones([4]), lambda: paddle.zeros([size])) + x

    return paddle.jit.to_static(branched, full_graph=True)(x)


def distribution(name):
    def run(x):
        p = MAKERS[name](x)
        found = results(name, x)
        found += [p.prob(beside(x, found[0]))] if name != "Categorical" else [p.sample([0])]
        for member in ("mean", "variance", "stddev", "precision_matrix", "rsample", "cdf", "icdf"):
            with suppress(NotImplementedError, *[ValueError] * (name == "Cauchy")):  # which has no moments
                value = getattr(p, member, None)
                found.append(value([2] if member == "rsample" else x) if callable(value) else value)
        return found

    return run


def transform(make):
    def run(x):
        y = (step := make(x))(x)
        return y, step.inverse(y), step.forward_log_det_jacobian(x), step.inverse_log_det_jacobian(y)

    return run


def transformed(picture):
    def run(x):
        random.seed(1), np.random.seed(1)
        return picture(paddle.stack([x, x / 2, x / 3]))

    return run


CALLS |= {
    "a distribution with a list": lambda x: D.Normal(x, [1.0, 2.0, 3.0, 4.0]).rsample([2]),
    "beam search": beam_search,
    "a copy of a layer": lambda x: copy.deepcopy(nn.Linear(4, 2).to(x.place)).parameters(),
}
TRANSFORMS = {
    "stick breaking": lambda x: D.StickBreakingTransform(),
    "reshape": lambda x: D.ReshapeTransform([4], [2, 2]),
    "chain": lambda x: D.ChainTransform([D.AffineTransform(x, x), D.PowerTransform(x), D.TanhTransform()]),
    "stack": lambda x: D.StackTransform([D.ExpTransform(), D.SigmoidTransform(), D.TanhTransform()]),
    "independent": lambda x: D.IndependentTransform(D.ExpTransform(), 1),
}
PICTURES = [
    *(T.Normalize([0.1, 0.2, 0.3], [1, 2, 3]), T.Resize(5), T.Pad(1, (1, 2, 3)), T.Grayscale()),
    *(T.ColorJitter(0.2, 0.2, 0.2, 0.2), T.RandomErasing(1, value=[1, 2, 3]), T.RandomRotation(30)),
    *(T.RandomAffine(30), T.RandomPerspective(1), T.RandomResizedCrop(2)),
]
OPTIMIZERS = [cls for cls in vars(optimizer).values() if cls in optimizer.Optimizer.__subclasses__()]
RARE_CALLS = {
    **{name: distribution(name) for name in MAKERS},
    **{f"transform: {name}": transform(make) for name, make in TRANSFORMS.items()},
    **{type(picture).__name__: transformed(picture) for picture in PICTURES},
    **{kind.__name__: stepped(kind) for kind in OPTIMIZERS},
    "Gamma": lambda x: D.Gamma(x, 2.0).rsample(),
    "Independent": lambda x: D.Independent(D.Laplace(x, 1), 1).log_prob([0.1, 0.2, 0.3, 0.4]),
    "AbsTransform": D.AbsTransform().inverse_log_det_jacobian,
    "adjust_brightness": lambda x: T.adjust_brightness(x[None], x.sum()),
    "assign": lambda x: [paddle.assign([x, x]), paddle.assign(np.ones(5), x)],
    "Assign": initialised(nn.initializer.Assign([1.0, 2.0])),
    "Orthogonal": initialised(nn.initializer.Orthogonal()),
    "check_numerics": lambda x: paddle.amp.debugging.check_numerics(x[:0], "op", "x"),
    "class_center_sample": lambda x: F.class_center_sample(x.argmax(1), 9, 5),
    "flash_attention": lambda x: flash_attention(*heads(x), causal=True, return_softmax=True),
    "flash_attn_unpadded": varlen_attention,
    "flashmask with bounds": lambda x: F.flashmask_attention(
        *heads(x), beside(x, [[[[3], [3], [3]]]], "int32"), causal=True
    ),
    "gen_cache": cached_attention,
    "interpolate": lambda x: F.interpolate(x[None, None], scale_factor=[beside(x, 2.0), 2.0]),
    "jacobian": no_rows_of_a_jacobian,
    "jacobian by an unused input": jacobian_by_an_unused_input,
    "exponential_ with a history": refilled,
    "loop gradient": loop_gradient,
    "branches without operands": lambda x: [constant_branches(x, size) for size in (4, 1)],
    "lstsq": lambda x: paddle.linalg.lstsq(x.T, x.T)[0],
    "matrix_rank": lambda x: paddle.linalg.matrix_rank(x, 0.1),
    "pinv": paddle.linalg.pinv,
    "multi_label_margin_loss": lambda x: F.multi_label_margin_loss(x, x.argsort() - 1, "none"),
    "nms": lambda x: paddle.vision.ops.nms(x.cumsum(1), 0.5, None, x.argmax(1), [0, 1, 2, 3]),
    "rank": paddle.rank,
    "resize_": lambda x: x.resize_([4, 4]),
    "RNN with lengths": lambda x: nn.RNN(nn.GRUCell(2, 3)).to(x.place)(
        x.reshape([3, 2, 2]), None, beside(x, [1, 2, 2])
    ),
    "scatter_nd": lambda x: paddle.scatter_nd(x.argmax(1, keepdim=True), x, [5, 4]),
    "set_": lambda x: x.set_(),
    "sparse_attention": sparse_attention,
    "sparse tensors": sparse_tensors,
    "accuracy": lambda x: paddle.metric.accuracy(x, x.argmin(1), 2),
    "MFCC": lambda x: paddle.audio.features.MFCC(n_mfcc=2, n_fft=8, n_mels=3).to(x.place)(x.reshape([1, -1])),
    "stft": lambda x: paddle.signal.istft(paddle.signal.stft(x, 4), 4),
    "spectral_norm": lambda x: nn.utils.spectral_norm(nn.Linear(4, 2).to(x.place))(x),
    "weight_norm": lambda x: nn.utils.weight_norm(nn.Linear(4, 2).to(x.place))(x),
}
CROSSED = [("cpu", "gpu"), ("gpu", "cpu")]


@pytest.mark.parametrize(("current", "place"), [*CROSSED, ("gpu", "gpu")])
@pytest.mark.parametrize(
    "call",
    [pytest.param(call, id=name) for name, call in CALLS.items()]
    + [pytest.param(call, id=name, marks=pytest.mark.slow) for name, call in RARE_CALLS.items()],
)
def test_the_result_is_beside_the_input(call, current, place):
    assert_is_beside_the_input(call, current, place)


@pytest.mark.parametrize(("current", "place"), CROSSED)
def test_a_network_is_measured_where_it_is(current, place):
    net = nn.Sequential(nn.Linear(4, 3), nn.ReLU()).to(place)
    paddle.set_device(current)
    assert paddle.summary(net, [2, 4])["total_params"] == 15
    assert paddle.flops(net, [2, 4]) == 24


@pytest.mark.slow
@pytest.mark.parametrize(("current", "place"), CROSSED)
@pytest.mark.parametrize(("build", "arrays"), ROWS)
def test_every_layer_works_where_it_is(build, arrays, current, place):
    def outputs(layer, place):
        paddle.seed(1)
        found = find(paddle.Tensor, [layer.to(place)(*(as_input(x).to(place) for x in arrays))])
        sum(y.sum() for y in found if not y.stop_gradient).backward()
        return found

    layer = build()
    expected = outputs(copy.deepcopy(layer), "cpu")
    paddle.set_device(current)
    for found, wanted in zip(outputs(layer, place), expected, strict=True):
        assert found.is_cuda == (place == "gpu")
        np.testing.assert_allclose(found.numpy(), wanted.numpy(), rtol=1e-4, atol=2e-5)
