"""Run under release 0.1.0, this writes the objects beside it with plain `pickle.dump`."""

import pickle
from pathlib import Path

from paddlewheel.core.errors import InvalidArgument

import paddle
from paddle import nn

HERE = Path(__file__).parent

layer = nn.Linear(2, 1, nn.initializer.Constant(1.0))
optimizer = paddle.optimizer.SGD(0.5, layer.parameters())
layer(paddle.ones([1, 2])).sum().backward()
optimizer.step()
sequence = paddle.rand([1, 3, 2])
recurrent = [nn.LSTM(2, 3), nn.LSTM(2, 3, proj_size=2), nn.GRU(2, 3), nn.RNN(nn.SimpleRNNCell(2, 3, "relu"))]
objects = {
    "recurrent": [(each, sequence.numpy(), each(sequence)[0].numpy()) for each in recurrent],
    "training": (layer, paddle.amp.GradScaler(init_loss_scaling=8.0, incr_every_n_steps=1)),
    "static_layer": paddle.jit.to_static(nn.ReLU()),
    "spec": paddle.static.InputSpec([None, 3], "float16"),
    "distribution": paddle.distribution.Normal(1.0, 2.0),
    "array": paddle.tensor.create_array("float32", [paddle.ones([2])]),
    "autocast": paddle.amp.auto_cast(dtype="bfloat16"),
    "hooks": paddle.autograd.saved_tensors_hooks(abs, abs),
    "error": InvalidArgument("a reason"),
    "sound": paddle.audio.backends.backend.AudioInfo(8000, 10, 1, 16, "PCM_S"),
    "reduction": paddle.distributed.ReduceOp.MAX,
}
(HERE / "objects.pickle").write_bytes(pickle.dumps(objects))
(HERE / "tensor.pickle").write_bytes(pickle.dumps(paddle.to_tensor([1.0, 2.0])))
