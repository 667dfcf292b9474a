"""Graphs, quantisation and the fused layers give the CPU's results, whichever device is current."""

import pytest

import paddle
from paddle import geometric, incubate, nn, quantization
from paddle.incubate.nn import attn_bias
from paddle.incubate.nn import functional as fused
from paddle.incubate.nn.memory_efficient_attention import memory_efficient_attention
from paddle.incubate.optimizer.functional import minimize_bfgs, minimize_lbfgs
from paddle.nn import quant
from paddle.quantization.observers import AbsmaxObserver
from paddle.quantization.quanters import FakeQuanterWithAbsMaxObserver

from engine.backend.cuda.agreement import assert_is_beside_the_input
from engine.backend.cuda.test_helper_tensors import CROSSED, beside, heads

pytestmark = pytest.mark.slow


def messages(x):
    x.stop_gradient = False
    ends = beside(x, [0, 1, 2, 0]), beside(x, [1, 2, 1, 0])
    out = geometric.send_ue_recv(x, x[0], *ends, "mul", "max") + geometric.send_u_recv(x, *ends, "mean")
    return out, paddle.grad(out, x), geometric.segment_mean(x, beside(x, [0, 0, 2]))


def subgraph(x):
    row, colptr, nodes = beside(x, [0, 2, 1, 1]), beside(x, [0, 0, 3, 4]), beside(x, [2, 1])
    return (
        geometric.reindex_graph(nodes, *geometric.sample_neighbors(row, colptr, nodes, 2)),
        geometric.weighted_sample_neighbors(row, colptr, x[0], nodes, 2),
        incubate.graph_khop_sampler(row, colptr, nodes, [2, 1]),
    )


def quantised(method, factory):
    def run(x):
        how = method(quantization.QuantConfig(factory(), factory()))
        model = how.quantize(nn.Sequential(nn.Linear(4, 2)).to(x.place))
        return model(x), how.convert(model)(x)

    return run


def quantised_in_place(x):
    model = nn.Sequential(nn.Linear(4, 2), nn.ReLU()).to(x.place)
    return quantization.ImperativeQuantAware(weight_quantize_type="channel_wise_abs_max").quantize(model)(x)


def integer_weights(x):
    packed, scale = quant.weight_quantize(x[:2].tile([32, 4]), "weight_only_int4")
    return packed, quant.weight_only_linear(x.tile([1, 16]), packed, None, scale, "int4")


def pruned(x):
    model = nn.Sequential(nn.Linear(4, 4)).to(x.place)
    stepper = incubate.asp.decorate(paddle.optimizer.SGD(0.1, model.parameters()))
    incubate.asp.prune_model(model)
    model(x).sum().backward()
    stepper.step()
    return model.parameters()


def minimised(minimize):
    return lambda x: minimize(lambda v: (v - x[1]).square().sum(), x[0], max_iters=3)[2]


CALLS = {
    "messages": messages,
    "subgraph": subgraph,
    "viterbi_decode": lambda x: paddle.text.viterbi_decode(x[None], x.T @ x, beside(x, [3])),
    "QAT": quantised(quantization.QAT, FakeQuanterWithAbsMaxObserver),
    "PTQ": quantised(quantization.PTQ, AbsmaxObserver),
    "ImperativeQuantAware": quantised_in_place,
    "integer weights": integer_weights,
    "rotary embedding": lambda x: fused.fused_rotary_position_embedding(*heads(x)),
    "swiglu": fused.swiglu,
    "fused encoder": lambda x: incubate.nn.FusedTransformerEncoderLayer(4, 2, 8).to(x.place)(x[None]),
    "causal bias": lambda x: memory_efficient_attention(*heads(x), attn_bias.LowerTriangularMask()),
    "blocks": lambda x: memory_efficient_attention(
        *heads(x), attn_bias.BlockDiagonalMask.from_seqlens([1, 2])
    ),
    "compat attention": lambda x: paddle.compat.nn.MultiheadAttention(4, 2).to(x.place)(
        x, x, x, is_causal=True
    ),
    "shuffle_batch": lambda x: incubate.layers.shuffle_batch(x, 3),
    "asp": pruned,
    "BFGS": minimised(minimize_bfgs),
    "L-BFGS": minimised(minimize_lbfgs),
}


@pytest.mark.parametrize(("current", "place"), [*CROSSED, ("gpu", "gpu")])
@pytest.mark.parametrize("name", CALLS)
def test_the_device_changes_nothing(name, current, place):
    assert_is_beside_the_input(CALLS[name], current, place)
