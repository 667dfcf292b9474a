import numpy as np
import pytest
from PIL import Image, ImageEnhance, ImageOps
from scipy import ndimage

import paddle
from paddle.vision import transforms as T
from paddle.vision.transforms import functional_tensor

from modes import assert_gives, statically

PIXELS = np.random.default_rng(0).integers(0, 256, (10, 14, 3), np.uint8)
PHOTO = Image.fromarray(PIXELS)
PLANES = PIXELS.transpose(2, 0, 1) / 255
MODES = ["1", "L", "LA", "P", "RGB", "RGBA", "CMYK", "YCbCr", "I", "I;16", "F"]
CORNERS = [[0, 0], [14, 0], [14, 10], [0, 10]]


def on_each_kind(function):
    """The result as an HWC array, for a PIL image, an array and a tensor."""
    planes = function(paddle.to_tensor(PIXELS.transpose(2, 0, 1))).numpy()
    return [np.asarray(function(PHOTO)), function(PIXELS), planes.transpose(1, 2, 0)]


def padded(mode):
    return np.pad(PIXELS, [(2, 12), (1, 3), (0, 0)], mode)


def framed(color):
    return ImageOps.expand(PHOTO, (1, 2, 1, 2), color)


EXACT = {
    "hflip": (T.hflip, PIXELS[:, ::-1]),
    "vflip": (T.vflip, PIXELS[::-1]),
    "crop": (lambda x: T.crop(x, 1, 2, 3, 4), PIXELS[1:4, 2:6]),
    "center_crop": (T.CenterCrop((7, 9)), PIXELS[2:9, 2:11]),
    "center_crop_larger": (T.CenterCrop((14, 16)), framed(0)),
    "nearest": (T.Resize(20, "nearest"), PIXELS.repeat(2, 0).repeat(2, 1)),
    "pad_color": (T.Pad((1, 2), (7, 8, 9)), framed((7, 8, 9))),
    **{m: (T.Pad((1, 2, 3, 12), padding_mode=m), padded(m)) for m in ("edge", "reflect", "symmetric")},
    "shift": (
        lambda x: T.perspective(x, CORNERS, np.add(CORNERS, [2, 1])),
        np.pad(PIXELS, [(1, 0), (2, 0), (0, 0)])[:10, :14],
    ),
    "brightness": (lambda x: T.adjust_brightness(x, 2), ImageEnhance.Brightness(PHOTO).enhance(2)),
}
TURNS = {
    "quarter_turn": (lambda x: T.rotate(x, 90, expand=True), np.rot90(PIXELS)),
    "half_turn": (lambda x: T.affine(x, 180, (0, 0), 1, 0), PIXELS[::-1, ::-1]),
    "turn": (
        lambda x: T.rotate(x, 37, expand=True, center=(4, 3), fill=9),
        PHOTO.rotate(37, expand=True, center=(4, 3), fillcolor=(9, 9, 9)),
    ),
    "clockwise": (lambda x: T.affine(x, 31, (2, 1), 1, 0), PHOTO.rotate(-31, translate=(2, 1))),
}


@pytest.mark.parametrize("name", TURNS)
def test_photos_turn_as_in_pillow(name):
    function, expected = TURNS[name]
    np.testing.assert_array_equal(function(PHOTO), expected)


@pytest.mark.parametrize("name", EXACT)
def test_all_kinds_of_image_agree(name):
    function, expected = EXACT[name]
    for actual in on_each_kind(function):
        np.testing.assert_array_equal(actual, np.asarray(expected), strict=True)


@pytest.mark.parametrize("name", EXACT | TURNS)
def test_a_program_needs_no_sizes(name):
    function, expected = (EXACT | TURNS)[name]
    actual = statically(function, PIXELS.transpose(2, 0, 1), unknown=(1, 2))
    np.testing.assert_array_equal(actual.transpose(1, 2, 0), np.asarray(expected), strict=True)


@pytest.mark.parametrize(
    ("function", "levels"),
    [
        (lambda x: T.adjust_contrast(x, 1.4), 1),
        (lambda x: T.adjust_saturation(x, 0.3), 1),
        (lambda x: T.adjust_hue(x, -0.2), 8),  # Pillow keeps the hue in 8 bits
        (T.Grayscale(3), 1),
    ],
)
def test_the_colors_of_tensors_follow_pillow(function, levels):
    expected, _, planes = on_each_kind(function)
    np.testing.assert_allclose(planes.astype(int), expected, atol=levels)


def test_brightness_rounds_down_except_where_pillow_decides():
    photo, *others = on_each_kind(lambda x: T.adjust_brightness(x, 1.5))
    np.testing.assert_array_equal(photo, ImageEnhance.Brightness(PHOTO).enhance(1.5))
    for actual in others:
        np.testing.assert_array_equal(actual, np.minimum(PIXELS * 1.5, 255).astype(np.uint8))


def test_a_third_of_the_color_wheel_swaps_channels():
    assert_gives(np.roll(PLANES, 1, 0), lambda x: T.adjust_hue(x, 1 / 3), PLANES, unknown=(1,))


def test_a_tensor_keeps_its_alpha():
    rgba = paddle.to_tensor(PLANES[[0, 1, 2, 0]])
    np.testing.assert_array_equal(T.ColorJitter(0, 0.5, 0.5, 0.5)(rgba)[3], PLANES[0])


@pytest.mark.parametrize("image", [PIXELS / 255, PIXELS * np.uint16(200)])
def test_arrays_that_8_bits_cannot_hold_are_not_cast_to_them(image):
    np.testing.assert_array_equal(T.adjust_brightness(image, 1), image, strict=True)


def test_a_photo_gets_the_fill_of_a_warp():
    assert T.affine(PHOTO, 0, (2, 0), 1, 0, fill=9).getpixel((0, 0)) == (9, 9, 9)


def test_arrays_are_resized_without_antialiasing():
    expected = ndimage.zoom(PIXELS.astype(float), (0.7, 1.5, 1), order=1, mode="nearest", grid_mode=True)
    np.testing.assert_allclose(T.resize(PIXELS, (7, 21)), expected, atol=1)
    assert_gives(expected.transpose(2, 0, 1) / 255, T.Resize((7, 21)), PLANES, unknown=(1, 2))


def test_area_weighs_pixels_by_overlap():
    expected = PIXELS.repeat(2, 0).repeat(2, 1).reshape(4, 5, 4, 7, 3).mean((1, 3))
    np.testing.assert_allclose(T.resize(PIXELS.astype(float), (4, 4), "area"), expected)


@pytest.mark.parametrize("interpolation", ["bicubic", "lanczos"])
def test_wide_filters_follow_a_smooth_image(interpolation):
    def wave(count):
        return np.cos((np.arange(count) + 0.5) * 2 * np.pi / count)[None]

    np.testing.assert_allclose(T.resize(wave(30), (1, 70), interpolation), wave(70), atol=0.015)


def test_bilinear_warp_blends_into_the_fill():
    matrix = np.array([[1, 0], [np.tan(np.radians(20)), 1]]) / 1.25
    middle = np.array([4.5, 6.5])
    *colors, inside = (
        ndimage.affine_transform(x, matrix, middle - matrix @ middle, order=1, mode="grid-constant")
        for x in (*PLANES, np.ones((10, 14)))
    )
    expected = colors * inside + 0.5 * (1 - inside)
    assert_gives(np.array(expected), lambda x: T.affine(x, 0, (0, 0), 1.25, 20, "bilinear", 0.5), PLANES)


def test_perspective_takes_points_to_points():
    starts, ends = [[1, 1], [12, 2], [11, 8], [2, 7]], [[0, 2], [13, 0], [10, 9], [3, 6]]
    out = T.perspective(PIXELS, starts, ends, "bicubic")
    for (x, y), (to_x, to_y) in zip(starts, ends):
        np.testing.assert_array_equal(out[to_y, to_x], PIXELS[y, x])


def test_a_program_knows_the_size_of_an_expanded_image():
    def turned(x):
        out = T.rotate(x, 90, expand=True)
        assert list(out.shape) == [3, 14, 10]
        return out

    assert_gives(np.rot90(PLANES, 1, (1, 2)), turned, PLANES, unknown=())


@pytest.mark.parametrize("mode", MODES)
def test_pil_modes_survive(mode):
    image = PHOTO.convert("L").convert(mode) if mode.startswith("I") else PHOTO.convert(mode)
    pixels = np.asarray(image)
    widths = [(2, 2), (2, 2), (0, 0)][: pixels.ndim]
    for out, expected in [
        (T.pad(image, 2, padding_mode="reflect"), np.pad(pixels, widths, "reflect")),
        (T.pad(image, 2, [1] * len(image.getbands())), np.pad(pixels, widths, constant_values=1)),
        (T.erase(image, 0, 0, 10, 14, pixels[::-1]), pixels[::-1]),
    ]:
        assert (out.mode, out.getpalette()) == (mode, image.getpalette())
        np.testing.assert_array_equal(out, expected)
    chain = [
        T.RandomResizedCrop(8),
        T.RandomAffine(20, fill=1),
        T.RandomErasing(1, value="random"),
        T.ColorJitter(0.2, 0.2, 0.2, 0.2),
        T.ToTensor(),
    ]
    assert T.Compose(chain)(image).shape[1:] == [8, 8]


@pytest.mark.parametrize("dtype", ["uint8", "uint16", ">u2", "int32", "float16", "float64", "bool"])
def test_arrays_keep_their_dtype_and_are_copied(dtype):
    gray = PIXELS[::-1, :, 0].astype(dtype)
    out = T.resize(gray, gray.shape)
    assert out.dtype == gray.dtype.newbyteorder("=")
    np.testing.assert_array_equal(out, gray)
    assert not np.shares_memory(T.pad(gray, 0), gray)
    assert not np.shares_memory(T.hflip(gray), gray)


def test_to_tensor():
    np.testing.assert_allclose(T.to_tensor(PHOTO).numpy(), PLANES.astype("float32"), strict=True)
    np.testing.assert_array_equal(T.to_tensor(PIXELS * 1.0, "HWC").numpy(), PIXELS * 1.0, strict=True)
    deep = np.full((2, 3), 60000, np.uint16)
    np.testing.assert_array_equal(
        T.to_tensor(Image.fromarray(deep)).numpy(), deep[None].astype("int32"), strict=True
    )


def test_normalize():
    mean, std = [1, 2, 3], [2, 4, 8]
    np.testing.assert_allclose(T.normalize(PHOTO, mean, std, "HWC", True), (PIXELS[..., ::-1] - mean) / std)
    assert_gives((PIXELS - mean) / std, T.Normalize(mean, std, "HWC"), PIXELS * 1.0)
    assert T.Normalize(127.5, 127.5)(PIXELS[..., 0]).shape == (3, 10, 14)
    assert T.Normalize(1, 2)(paddle.ones([4, 2, 2])).shape == [4, 2, 2]


def test_erase():
    expected = PLANES.copy()
    expected[:, 1:3, 2:6] = 5
    assert_gives(expected, lambda x: T.erase(x, 1, 2, 2, 4, paddle.full([1], 5, "float64")), PLANES)
    x = paddle.to_tensor(PLANES)
    assert T.erase(x, 1, 2, 2, 4, 5, inplace=True) is x
    np.testing.assert_array_equal(x.numpy(), expected)


def test_batches_and_channels_last():
    batch = np.stack([PLANES, 1 - PLANES / 2])
    chain = T.Compose([T.Resize(7), T.Pad(1, 0.5), lambda x: T.adjust_contrast(T.rotate(x, 20), 0.5)])
    assert_gives(np.stack([chain(paddle.to_tensor(x)).numpy() for x in batch]), chain, batch)
    assert_gives(PIXELS[:, ::-1], lambda x: functional_tensor.hflip(x, "HWC"), PIXELS)
    turned = PIXELS[::-1, ::-1]
    assert_gives(
        turned, lambda x: functional_tensor.affine(x, [-1, 0, 0, 0, -1, 0], data_format="HWC"), PIXELS
    )


@pytest.mark.parametrize(
    ("error", "reason", "call"),
    [
        (TypeError, "got list", lambda: T.resize([1], 2)),
        (ValueError, "CHW or NCHW", lambda: T.hflip(paddle.ones([2, 2]))),
        (ValueError, "`interpolation` is 'box'", lambda: T.resize(PIXELS, 2, "box")),
        (ValueError, "must be positive", lambda: T.Resize(0)),
        (ValueError, "1, 2 or 4", lambda: T.Pad((1, 2, 3))),
        (ValueError, "2 values", lambda: T.pad(PHOTO, 1, (1, 2))),
        (ValueError, "hue_factor", lambda: T.adjust_hue(PIXELS, 0.6)),
        (ValueError, "CHW image", lambda: T.normalize(PIXELS, [1, 2, 3], [1, 2, 3])),
        (ValueError, "10 channels", lambda: T.to_grayscale(paddle.to_tensor(PIXELS))),
    ],
)
def test_mistakes_are_named(error, reason, call):
    with pytest.raises(error, match=reason):
        call()


def test_image_load(tmp_path):
    path = tmp_path / "фото.PNG"
    exif = Image.Exif()
    exif[0x0112] = 3  # upside down
    PHOTO.save(path, exif=exif)
    with paddle.vision.image_load(path) as image:
        np.testing.assert_array_equal(image, PIXELS)
    upright = PIXELS[::-1, ::-1]
    np.testing.assert_array_equal(
        paddle.vision.image_load(path, "tensor").numpy(), upright.transpose(2, 0, 1)
    )
    paddle.vision.set_image_backend("cv2")
    try:
        np.testing.assert_array_equal(paddle.vision.image_load(path), upright[..., ::-1])
    finally:
        paddle.vision.set_image_backend("pil")
