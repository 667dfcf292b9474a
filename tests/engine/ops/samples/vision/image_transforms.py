from engine.ops.sample import noise, sample


def scaled_square(x, factor):
    return x * x * factor


sample(
    "image_transform", lambda function, arguments: function(*arguments), scaled_square, (noise(3, 2, 2), 0.5)
)
