"""Writing legacy programs field by field, without the reader's schema."""

import io
import struct

import numpy as np

import paddle
from paddle import inference
from paddlewheel.formats.records import write_record

CODES = {"bool": 0, "int32": 2, "int64": 3, "float32": 5, "float64": 6}


class BlockEncoder:
    """A block of a legacy program. A call adds an op of the given type, and returns its first output's name.

    Capitalised keywords are input slots, and the others attributes.
    """

    def __init__(self, outer=None):
        self.blocks = outer.blocks if outer else []
        self.weights = outer.weights if outer else {}
        self.index, self.fields, self.feeds = len(self.blocks), [], 0
        self.blocks.append(self)

    def declare(self, name, shape=(), dtype="float32", persistable=False, is_array=False, lod_level=0):
        element = field(1, field(1, CODES[dtype]) + repeated(2, shape)) + field(2, lod_level)
        type = field(1, 13) + field(4, element) if is_array else field(1, 7) + field(3, element)
        self.fields.append(field(3, field(1, name) + field(2, type) + field(3, persistable)))
        return name

    def feed(self, name, shape, dtype="float32", lod_level=0):
        self("feed", {"Out": self.declare(name, shape, dtype, lod_level=lod_level)}, X="feed", col=self.feeds)
        self.feeds += 1
        return name

    def weight(self, array, name=None):
        name = name or f"w_{len(self.weights)}"
        self.weights[name] = array
        return self.declare(name, array.shape, array.dtype.name, persistable=True)

    def constant(self, value, dtype="int64", out=None):
        return self("fill_constant", out or "Out", shape=[1], value=float(value), dtype=CODES[dtype])

    def __call__(self, type, out="Out", /, **given):
        """`out` is a slot for a new variable, or slots with the variables to assign."""
        if isinstance(out, str):
            out = {out: self.declare(f"v_{self.index}_{len(self.fields)}", (-1, -1))}
        inputs = {key: x for key, x in given.items() if key[0].isupper()}
        attributes = [attribute(key, x) for key, x in given.items() if key not in inputs]
        self.fields.append(
            field(4, slots(1, inputs) + slots(2, out) + field(3, type) + repeated(4, attributes))
        )
        return next(iter(out.values()), None)

    def fetch(self, *names):
        for col, name in reversed(list(enumerate(names))):
            self("fetch", {"Out": "fetch"}, X=name, col=col)
        return self

    def program(self):
        return repeated(1, [field(1, block.index) + b"".join(block.fields) for block in self.blocks])

    def params(self):
        return records(self.weights[name] for name in sorted(self.weights))

    def predictor(self):
        config, program, params = inference.Config(), self.program(), self.params()
        config.set_model_buffer(program, len(program), params, len(params))
        return inference.create_predictor(config)


def run(predictor, *arrays):
    return [y.numpy() for y in predictor.run([paddle.to_tensor(x) for x in arrays])]


def run_with_offsets(predictor, *inputs):
    """Each output's array and `lod()`, from each input's array and offsets."""
    for name, (array, offsets) in zip(predictor.get_input_names(), inputs, strict=True):
        predictor.get_input_handle(name).set_lod([offsets] if offsets else [])
        predictor.get_input_handle(name).copy_from_cpu(array)
    predictor.run()
    return [
        (y.copy_to_cpu(), y.lod()) for y in map(predictor.get_output_handle, predictor.get_output_names())
    ]


def noise(*shape):
    return np.random.default_rng(shape).standard_normal(shape, "float32")


def records(arrays):
    stream = io.BytesIO()
    for array in arrays:
        write_record(stream, array)
    return stream.getvalue()


def varint(number):
    number %= 1 << 64
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, value):
    if isinstance(value, float):
        return varint(number << 3 | 5) + struct.pack("<f", value)
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    data = value.encode() if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(data)) + data


def repeated(number, values):
    return b"".join(field(number, value) for value in values)


def slots(number, named):
    lists = {slot: [x] if isinstance(x, str) else x for slot, x in named.items()}
    return repeated(number, [field(1, slot) + repeated(2, names) for slot, names in lists.items()])


class VariableName(str):
    """An attribute that a variable gives."""


def attribute(name, value):
    if isinstance(value, list):
        kinds = {int: (3, 6), float: (4, 7), str: (5, 8), VariableName: (14, 18)}
        kind, number = kinds[type(value[0]) if value else int]
        return field(1, name) + field(2, kind) + repeated(number, value)
    kinds = {
        int: (0, 3),
        float: (1, 4),
        str: (2, 5),
        bool: (6, 10),
        BlockEncoder: (8, 12),
        VariableName: (13, 17),
    }
    kind, number = kinds[type(value)]
    return (
        field(1, name)
        + field(2, kind)
        + field(number, value.index if isinstance(value, BlockEncoder) else value)
    )
