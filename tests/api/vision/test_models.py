import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pytest

import paddle
from paddle.utils import download
from paddle.vision import models
from paddle.vision.models import _published

# Digests of the keys, automatic names and shapes that PaddlePaddle 3.3.1 gives these networks.
DIGESTS = {
    "LeNet": "48341070364f",
    "alexnet": "a49033809ea3",
    "densenet121": "db7a88f65232",
    "googlenet": "eb4dd164a620",
    "inception_v3": "7b4b7ca21dd3",
    "mobilenet_v3_small": "d076dd8e7a21",
    "resnet18": "d6c8cace21b7",
    "resnext50_32x4d": "93aec2c717a2",
    "shufflenet_v2_x0_25": "a2238c3e75a6",
    "squeezenet1_0": "3468cd905c60",
}


@pytest.mark.parametrize("name", DIGESTS)
def test_parameters_and_scores_are_laid_out_as_in_paddle(name):
    with paddle.utils.unique_name.guard():
        model = getattr(models, name)(num_classes=10).eval()
    layout = [(key, tensor.name, list(tensor.shape)) for key, tensor in model.state_dict().items()]
    assert hashlib.sha256(repr(layout).encode()).hexdigest()[:12] == DIGESTS[name]
    paddle.enable_static()
    try:
        with paddle.static.program_guard(paddle.static.Program()):
            out = model(paddle.static.data("x", [-1, 1, 28, 28] if name == "LeNet" else [-1, 3, 224, 224]))
    finally:
        paddle.disable_static()
    assert [y.shape for y in (out if name == "googlenet" else [out])] == [[-1, 10]] * (
        3 if name == "googlenet" else 1
    )


def test_the_ending_can_be_left_out():
    x = paddle.ones([1, 3, 64, 64])
    assert models.shufflenet_v2_x0_25(num_classes=0)(x).shape == [1, 512, 1, 1]
    assert models.shufflenet_v2_x0_25(num_classes=0, with_pool=False)(x).shape == [1, 512, 2, 2]


def test_a_replaced_layer_runs_and_an_added_one_does_not():
    model = models.LeNet()
    model.fc, model.spare = paddle.nn.Linear(400, 3), paddle.nn.Linear(3, 7)
    assert model(paddle.ones([2, 1, 28, 28])).shape == [2, 3]


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Serves `server.content` at any path but /missing, and announces `server.extra` bytes too many."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests += 1
            self.send_response(404 if self.path == "/missing" else 200)
            self.send_header("Content-Length", str(len(server.content) + server.extra))
            self.end_headers()
            self.wfile.write(server.content)

    monkeypatch.setattr(download, "WEIGHTS_HOME", str(tmp_path / "wéights"))
    monkeypatch.setenv("no_proxy", "*")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.content, server.extra, server.requests = b"weights", 0, 0
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_a_file_is_fetched_once_and_again_if_damaged(server):
    def fetch():
        return Path(
            download.get_weights_path_from_url(f"{server.url}/a/m?v=1", hashlib.md5(b"weights").hexdigest())
        )

    assert (fetch().name, fetch().read_bytes(), server.requests) == ("m", b"weights", 1)
    fetch().write_bytes(b"damaged")
    assert (fetch().read_bytes(), server.requests) == (b"weights", 2)


@pytest.mark.parametrize(
    ("name", "md5sum", "extra", "reason"),
    [("m", "0" * 32, 0, "MD5 sum"), ("m", None, 3, "last 3 bytes"), ("missing", None, 0, "404")],
)
def test_a_failed_download_leaves_no_file(server, tmp_path, name, md5sum, extra, reason):
    server.extra = extra
    with pytest.raises(RuntimeError, match=reason):
        download.get_weights_path_from_url(f"{server.url}/{name}", md5sum)
    assert not any(path.is_file() for path in tmp_path.rglob("*"))


def test_an_address_must_name_a_file(server, tmp_path):
    for url in (server.url, f"{server.url}/a/..", (tmp_path / "m").as_uri()):
        with pytest.raises(ValueError, match="address of a file"):
            download.get_weights_path_from_url(url)


def test_pretrained_weights(server, tmp_path, monkeypatch):
    state = models.squeezenet1_1().state_dict()
    paddle.save(state, str(tmp_path / "saved"))
    server.content = (tmp_path / "saved").read_bytes()
    published = {"squeezenet1_1": (f"{server.url}/net", hashlib.md5(server.content).hexdigest())}
    monkeypatch.setattr(_published, "WEIGHTS", published)
    for key, loaded in models.squeezenet1_1(pretrained=True).state_dict().items():
        np.testing.assert_array_equal(loaded.numpy(), state[key].numpy())
    with pytest.raises(ValueError, match=r"no weights are published for mobilenet_v1 at scale 0\.25"):
        models.mobilenet_v1(pretrained=True, scale=0.25)


def test_the_builders_that_subclasses_use():
    assert models.vgg.cfgs["A"][:7] == [64, "M", 128, "M", 256, 256, "M"]
    assert models.vgg.make_layers([4, "M"], True)(paddle.ones([2, 3, 4, 4])).shape == [2, 4, 2, 2]
    network = models.resnet18()
    stages = [network._make_layer(models.resnet.BottleneckBlock, 2, 2, 2, dilate=True) for _ in range(2)]
    assert [block.conv2._dilation[0] for stage in stages for block in stage] == [1, 1, 2, 1]
    assert stages[0](paddle.ones([2, 512, 3, 3])).shape == [2, 8, 3, 3]
