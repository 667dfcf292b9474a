"""Transforms against what PaddlePaddle 3.3.1 gave, with OpenCV 5.1, after the same seeds."""

import random
import zlib

import numpy as np
import pytest
from PIL import Image

import paddle
from paddle.vision import transforms as T

PIXELS = np.random.RandomState(0).randint(0, 256, (21, 30, 3), np.uint8)
PHOTO = Image.fromarray(PIXELS)


def planes():
    return paddle.to_tensor(PIXELS.transpose(2, 0, 1).astype("float32"))


def observed(call):
    """The result's dtype and shape, and a checksum of it and of the next draws of both generators."""
    random.seed(1)
    np.random.seed(1)
    paddle.seed(2)
    out = np.asarray(call())
    numbers = np.append(out, [random.randrange(999), np.random.randint(999)])
    return f"{out.dtype} {'x'.join(map(str, out.shape))} {zlib.crc32(numbers.astype('<i2')):08x}"


CASES = {
    "shrink": (lambda: T.resize(PIXELS, (13, 17)), "uint8 13x17x3 057210d2"),
    "grow": (lambda: T.resize(PIXELS, (33, 47)), "uint8 33x47x3 2241994b"),
    "lanczos": (lambda: T.resize(PIXELS, (13, 47), "lanczos"), "uint8 13x47x3 6159f0c8"),
    "area_halved": (lambda: T.resize(PIXELS[:20], (10, 15), "area"), "uint8 10x15x3 b5ce9af1"),
    "area_of_mixed_scales": (lambda: T.resize(PIXELS, (13, 47), "area"), "uint8 13x47x3 7d541d2e"),
    "nearest_ties": (lambda: T.resize(PIXELS, (147, 58), "nearest"), "uint8 147x58x3 361c9d55"),
    "nearest_ties_of_a_tensor": (
        lambda: T.resize(planes(), (111, 58), "nearest"),
        "float32 3x111x58 d6754209",
    ),
    "one_pixel_of_a_tensor": (lambda: T.resize(planes(), (1, 1)), "float32 3x1x1 43f808a3"),
    "truncated_tensor": (lambda: T.resize(planes().astype("uint8"), (42, 60)), "uint8 3x42x60 8e762045"),
    "gray": (lambda: T.to_grayscale(PIXELS, 3), "uint8 21x30x3 38fea9e3"),
    "brightness": (lambda: T.adjust_brightness(PIXELS, 1.3), "uint8 21x30x3 3cae3165"),
    "brightness_of_floats": (lambda: T.adjust_brightness(PIXELS + 0.5, 0.7), "uint8 21x30x3 707c9a19"),
    "contrast": (lambda: T.adjust_contrast(PIXELS, 1.3), "uint8 21x30x3 c5ab51ac"),
    "saturation": (lambda: T.functional.adjust_saturation(PIXELS, 0.6), "uint8 21x30x3 b8e84394"),
    "hue": (lambda: T.adjust_hue(PIXELS, -0.2), "uint8 21x30x3 6a6c7d5b"),
    "pad_with_a_number": (lambda: T.pad(PIXELS, 2, 7), "uint8 25x34x3 8d58d287"),
    "pad_a_photo_with_a_number": (lambda: T.pad(PHOTO, 2, 7), "uint8 25x34x3 8d58d287"),
    "flip_one_channel": (lambda: T.hflip(PIXELS[..., :1]), "uint8 21x30 2eaefe92"),
    "crop_from_the_end": (lambda: T.crop(PIXELS, -5, 2, 3, 4), "uint8 3x4x3 dac3f808"),
    "rotate": (lambda: T.rotate(PIXELS, 33, expand=True, center=(4, 5), fill=9), "uint8 35x38x3 109e629c"),
    "quarter_turn": (lambda: T.rotate(PIXELS, 90, expand=True), "uint8 31x22x3 b197b05e"),
    "rotate_a_tensor": (lambda: T.rotate(planes(), 33, expand=True), "float32 3x34x38 d6c9dda4"),
    "rotate_with_alpha": (lambda: T.rotate(PHOTO.convert("RGBA"), 33), "uint8 21x30x4 0813e267"),
    "affine": (lambda: T.affine(PIXELS, 20, (2, 1), 1.1, (5, 8), fill=9), "uint8 21x30x3 f8f0f49d"),
    "affine_of_a_tensor": (
        lambda: T.affine(planes(), 20, (2, 1), 1.1, [5], center=(4, 5)),
        "float32 3x21x30 507b5bc8",
    ),
    "normalize_gray": (lambda: T.Normalize(1.0, 0.5)(PIXELS[..., 0]), "float32 3x21x30 fbdba45a"),
    "to_rgb_reverses_the_last_axis": (
        lambda: T.normalize(PIXELS.T, [1.0], [0.5], to_rgb=True),
        "float32 3x30x21 521e34ca",
    ),
    "random_crop": (lambda: T.RandomCrop((25, 20), 1, True)(PIXELS), "uint8 25x20x3 089b17e0"),
    "random_crop_of_a_tensor": (lambda: T.RandomCrop(8)(planes()), "float32 3x8x8 86d7bd80"),
    "resized_crop": (lambda: T.RandomResizedCrop(8)(PIXELS), "uint8 8x8x3 b262afcc"),
    "flips": (
        lambda: T.Compose([T.RandomHorizontalFlip(), T.RandomVerticalFlip()])(PHOTO),
        "uint8 21x30x3 627dc7fe",
    ),
    "random_rotation": (lambda: T.RandomRotation((30, 10))(PHOTO), "uint8 21x30x3 d869e3aa"),
    "random_affine": (
        lambda: T.RandomAffine(30, (0.3, 0.2), (0.8, 1.2), (-5, 5, -9, 9))(PIXELS),
        "uint8 21x30x3 aff83316",
    ),
    "random_perspective": (lambda: T.RandomPerspective(1)(PIXELS), "uint8 21x30x3 285bf426"),
    "jitter": (lambda: T.ColorJitter(0.4, 0.3, 0.2, 0.1)(PIXELS), "uint8 21x30x3 3f3ee30a"),
    "erasing": (lambda: T.RandomErasing(1, value=(1.0, 2.0, 3.0))(planes()), "float32 3x21x30 421f22e0"),
    "noise": (lambda: T.RandomErasing(1, value="random")(PHOTO), "uint8 21x30x3 946e7d45"),
}


@pytest.mark.parametrize("name", CASES)
def test_gives_what_paddle_gave(name):
    call, expected = CASES[name]
    assert observed(call) == expected


def test_a_tensor_fades_twice_at_the_edge_of_a_warp():
    shifted = T.affine(paddle.full([3, 2, 2], 8.0), 0, (0.5, 0), 1, 0, "bilinear", fill=2)
    np.testing.assert_allclose(shifted[0], [[3, 8], [3, 8]])
