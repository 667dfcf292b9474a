import copy
import pickle
import weakref

import numpy as np
import pytest

import paddle
from paddle import nn


class Net(nn.Layer):
    def __init__(self):
        super().__init__()
        self.scale = self.create_parameter([2], default_initializer=nn.initializer.Constant(2))
        self.body = nn.Sequential(nn.Linear(2, 2), nn.ReLU())
        self.register_buffer("count", paddle.zeros([1], "int64"))
        self.cache = paddle.ones([2])

    def forward(self, x, shift=0):
        return x * self.scale + shift


def names(pairs):
    return [name for name, _ in pairs]


def test_automatic_names():
    class MyHTTPNet2D(nn.Layer):
        pass

    with paddle.utils.unique_name.guard():
        layers = nn.Sequential(nn.Linear(1, 1), nn.Linear(1, 1), nn.BatchNorm2D(1), nn.PReLU())
        assert MyHTTPNet2D().full_name() == "my_http_net2d_0"
        assert paddle.create_parameter([1], "float32", is_bias=True).name == "create_parameter_0.b_0"
        with paddle.utils.unique_name.guard("inner/"):
            assert paddle.utils.unique_name.generate("linear") == "inner/linear_0"
        assert paddle.utils.unique_name.generate("linear") == "linear_2"
    assert [p.name for p in layers.parameters()] == [
        *(f"linear_{n}.{kind}_0" for n in "01" for kind in "wb"),
        *(f"batch_norm2d_0.{suffix}" for suffix in ("w_0", "b_0", "w_1", "w_2")),
        "p_re_lu_0.w_0",
    ]


def test_assignment_registers():
    net = Net()
    assert names(net.named_parameters()) == ["scale", "body.0.weight", "body.0.bias"]
    assert names(net.named_buffers()) == ["count", "cache"]
    assert names(net.named_sublayers()) == ["body", "body.0", "body.1"]
    assert list(net.state_dict()) == ["scale", "count", "body.0.weight", "body.0.bias"]
    assert "cache" in net.to_static_state_dict()
    net.scale, net.cache = None, nn.Parameter(paddle.ones([1]))
    del net.body
    assert list(net.state_dict()) == ["cache", "count"]
    assert net.scale is None and not hasattr(net, "body")


def test_bad_members_are_refused():
    net = Net()
    with pytest.raises(TypeError, match="Parameter"):
        net.scale = paddle.ones([2])
    with pytest.raises(TypeError, match="Layer"):
        net.body = 3
    for name in ("a.b", "", "scale", "training"):
        with pytest.raises(KeyError):
            net.register_buffer(name, None)
    with pytest.raises(ValueError, match="super"):
        Net.__new__(Net).body = nn.ReLU()


def test_tables_can_be_edited_directly():
    net, other = Net(), nn.ReLU()
    net._sub_layers["body"] = other
    net._parameters.pop("scale")
    assert net.body is other and not hasattr(net, "scale")


def test_member_names_do_not_hide_methods():
    layers = nn.LayerDict({"keys": nn.ReLU(), "training": nn.ReLU()})
    assert list(layers.keys()) == ["keys", "training"] and layers.training is True
    assert layers.eval().training is False and not layers["training"].training
    del layers["training"]
    assert layers.training is False


def test_weights_are_freed_without_a_collection():
    net = Net()
    weight = weakref.ref(net.body[0].weight)
    del net
    assert weight() is None


def test_shared_layers():
    linear = nn.Linear(1, 1)
    twice = nn.Sequential(linear, linear)
    assert len(twice.parameters()) == 2 and len(twice.state_dict()) == 4
    assert len(list(twice.named_parameters(remove_duplicate=False))) == 4
    assert list(twice.children()) == [linear] and list(twice.modules()) == [twice, linear]


def test_paths():
    net = Net()
    assert net.get_parameter("body.0.bias") is net.body[0].bias and net.get_buffer("count") is net.count
    net.set_sublayer("body.1", nn.Tanh(), strict=True)
    assert isinstance(net.get_sublayer("body.1"), nn.Tanh)
    with pytest.raises(AttributeError, match="no sublayer `7`"):
        net.set_sublayer("body.7", nn.Tanh(), strict=True)
    visited = []
    net.apply(lambda layer: visited.append(type(layer).__name__))
    assert visited == ["Linear", "Tanh", "Sequential", "Net"]


def test_hooks():
    net, x = Net(), paddle.ones([2])
    handles = [
        net.register_forward_pre_hook(lambda layer, args: args[0] + 1),
        net.register_forward_pre_hook(lambda layer, args: args[0] * 3, prepend=True),
        net.register_forward_pre_hook(lambda layer, args, kwargs: (args, {"shift": 1}), with_kwargs=True),
        net.register_forward_post_hook(lambda layer, args, out: -out),
    ]
    assert net(x).tolist() == [-9, -9]
    for handle in handles:
        handle.remove()
    assert net(x).tolist() == [2, 2]


def test_hook_that_is_always_called():
    net, seen = Net(), []
    net.register_forward_hook(lambda layer, args, out: seen.append("skipped"))
    net.register_forward_hook(lambda layer, args, out: seen.append(out), always_call=True)
    with pytest.raises(ValueError):
        net(paddle.ones([3]))
    assert seen == [None]


def test_set_state_dict_copies_and_reports():
    net, scale = Net(), np.array([5, 6], "float32")
    with pytest.warns(UserWarning, match="Skip loading"):
        missing, unexpected = net.set_state_dict(
            {"scale": scale, "body.0.bias": np.ones(3, "float32"), "x": 1}
        )
    scale[:] = 0
    assert net.scale.tolist() == [5, 6] and not net.scale.stop_gradient
    assert (missing, unexpected) == (["count", "body.0.weight", "body.0.bias"], ["body.0.bias", "x"])


def test_a_wrong_dtype_loads_nothing():
    net = Net()
    state = {key: value.numpy() + 1 for key, value in net.state_dict().items()}
    with pytest.raises(TypeError, match="float64"):
        net.set_state_dict(state | {"body.0.bias": np.ones(2)})
    assert net.scale.tolist() == [2, 2]


def test_load_state_dict():
    net, scale = Net(), paddle.to_tensor([3.0, 4.0], "float64")
    with pytest.raises(RuntimeError, match="count is not found"):
        net.load_state_dict({"scale": scale})
    assert "count" in net.load_state_dict({"scale": scale}, strict=False, assign=True).missing_keys
    assert net.scale.dtype == paddle.float64 and net.scale.trainable and net.scale.tolist() == [3, 4]


def test_state_dict_options():
    net = Net()
    assert list(net.state_dict(include_sublayers=False, prefix="a.")) == ["a.scale", "a.count"]
    assert net.state_dict()["scale"] is net.scale and net.state_dict(keep_vars=False)["scale"].stop_gradient
    net.register_state_dict_hook(lambda state: {"only": state["scale"]})
    assert list(net.state_dict()) == ["only"] and len(net.state_dict(use_hook=False)) == 4


def test_conversion_keeps_identity_and_hooks():
    net = Net()
    scale = net.scale
    net(paddle.ones([2])).sum().backward()
    scale.register_hook(lambda grad: grad * 3)
    net.to(dtype="float64")
    assert net.scale is scale and scale.dtype == scale.grad.dtype == net.cache.dtype == paddle.float64
    assert net.count.dtype == paddle.float64 and Net().astype("float64").count.dtype == paddle.int64
    net.set_state_dict({**net.state_dict(), "count": np.array([3])})
    assert net.count.item() == 3
    net(paddle.ones([2], "float64")).sum().backward()
    assert scale.grad.tolist() == [4, 4]
    assert net.float16([nn.Linear]).body[0].weight.dtype == paddle.float64 and scale.dtype == paddle.float16
    assert net.type("float32").count.dtype == paddle.float32
    with pytest.raises(ValueError, match="not available"):
        net.to("gpu:99")


def test_gradients_are_cleared_and_frozen():
    net = Net()
    net(paddle.ones([2])).sum().backward()
    net.clear_gradients()
    assert net.scale.grad.tolist() == [0, 0]
    net.zero_grad()
    assert net.scale.grad is None and net.requires_grad_(False)(paddle.ones([2])).stop_gradient


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda net: pickle.loads(pickle.dumps(net))])
def test_copies_are_independent(duplicate):
    net = Net()
    net.tied, net.scale.need_clip = net.scale, False
    net.handle = net.register_forward_pre_hook(print)
    other = duplicate(net)
    other.handle.remove()
    assert net._forward_pre_hooks and not other._forward_pre_hooks
    assert other.tied is other.scale is other._parameters["scale"] and isinstance(other.scale, nn.Parameter)
    assert other.scale.trainable and not other.scale.need_clip
    other.scale.set_value(np.zeros(2, "float32"))
    other.body = None
    assert net.scale.tolist() == [2, 2] and len(net.parameters()) == 3 and len(other.parameters()) == 1


def test_repr():
    nested = nn.Sequential(("inner", nn.LayerList([nn.ReLU()])))
    assert repr(nested) == "Sequential(\n  (inner): LayerList(\n    (0): ReLU()\n  )\n)"
    assert repr(Net().scale).startswith("Parameter containing:\nTensor(shape=[2]")


@pytest.mark.parametrize("make", [lambda layers: nn.Sequential(*layers), nn.LayerList])
def test_sequences_act_as_lists(make):
    a, b, c, d = (nn.ReLU() for _ in range(4))
    layers = make([a, b])
    layers.insert(0, c)
    layers.append(d).extend([a])
    del layers[-1]
    layers[1], layers[2], layers[3] = b, d, b
    assert list(layers) == [c, b, d, b] and list(layers[1:3]) == [b, d] and layers[2] is d
    assert list(layers._sub_layers) == list("0123")
    with pytest.raises(IndexError):
        layers[4]


def test_parameter_containers():
    a, b = (paddle.create_parameter([1], "float32") for _ in range(2))
    listed = nn.ParameterList([a]).append(b)
    assert listed[-1] is b and list(listed.state_dict()) == ["0", "1"]
    keyed = nn.ParameterDict([("a", a)])
    keyed.update(nn.ParameterDict({"b": b}))
    assert keyed["b"] is b and list(keyed) == ["a", "b"]
    with pytest.raises(TypeError):
        listed.append(paddle.ones([1]))


def test_a_layer_list_renumbers_its_layers():
    a, b, c = (nn.ReLU() for _ in range(3))
    layers = nn.LayerList([a, b, b])
    del layers[0]
    layers[-1] = c
    assert dict(layers._sub_layers) == {"0": b, "1": c}


def test_numbers_are_names_in_a_sequential():
    model = nn.Sequential(nn.ReLU(), nn.PReLU(), nn.PReLU())
    del model[0]
    model[-1] = nn.ReLU()
    assert list(model._sub_layers) == ["1", "2", "-1"]
    model.load_state_dict({"0._weight": np.float32([3]), "1._weight": np.float32([4])})  # as 0.1.0 saved it
    assert {key: x.item() for key, x in model.state_dict().items()} == {"1._weight": 3, "2._weight": 4}


def test_a_subclass_is_built_before_its_first_call():
    class Lazy(nn.Layer):
        def _build_once(self, x):
            self.weight = self.create_parameter(x.shape)

        def forward(self, x):
            return x * self.weight

    layer, x = Lazy(), paddle.ones([3])
    assert layer(x).tolist() == layer(x).tolist() == layer.weight.tolist()


def test_a_subclass_may_rename_what_is_loaded():
    class Renaming(nn.PReLU):
        def set_state_dict(self, state_dict):
            return super().set_state_dict({"_weight": state_dict["slope"]})

    layer = Renaming()
    assert layer.load_state_dict({"slope": np.float32([3])}) == ([], []) and layer._weight.item() == 3


def test_conversion_reaches_parameters_that_a_subclass_hides():
    class Frozen(nn.Linear):
        def parameters(self):
            return []

    assert Frozen(1, 1).double().weight.dtype == paddle.float64


def test_hook_tables_hold_bare_functions():
    layer = nn.Identity()
    layer.register_forward_pre_hook(hook := lambda layer, inputs: inputs[0] + 1)
    layer._forward_post_hooks[7] = lambda layer, inputs, outputs: outputs * 3
    assert list(layer._forward_pre_hooks.values()) == [hook] and layer(1) == 6


def test_what_a_sublayers_state_hook_returns_is_dropped():
    model = nn.Sequential(nn.PReLU())
    model[0].register_state_dict_hook(lambda state: {})
    assert list(model.state_dict()) == ["0._weight"] and not model[0].state_dict()


def test_new_parameters_take_the_default_dtype():
    assert nn.Layer(dtype="float64").create_parameter([1]).dtype == paddle.float32
    layers = nn.Sequential(
        nn.Conv1D(1, 1, 1, dtype="float64"),
        nn.Embedding(1, 1, dtype="float64"),
        nn.BatchNorm(1, dtype="float64"),
        nn.LayerNorm(1, dtype="float64"),
        nn.GroupNorm(1, 1, dtype="float64"),
        nn.SpectralNorm([1, 1], dtype="float64"),
    )
    assert {x.dtype for x in layers.parameters()} == {paddle.float64}
