import numpy as np
import pytest
from PIL import Image, ImageOps

from paddle.vision import datasets, image_load, ops
from paddle.vision import transforms as T

LEVELS = np.random.default_rng(0).integers(0, 256, (6, 9), np.uint8)
GRAY = Image.fromarray(LEVELS)
DEEP = LEVELS.astype(np.uint16) * 257


def red(path):
    return image_load(path, "tensor").numpy()[0]


def turned(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return exif


@pytest.mark.parametrize("orientation", range(9))
def test_every_orientation(tmp_path, orientation):
    GRAY.save(path := tmp_path / "照片.JPG", exif=turned(orientation))
    with Image.open(path) as image:
        upright = ImageOps.exif_transpose(image)
    np.testing.assert_array_equal(red(path), upright)
    np.testing.assert_array_equal(ops.decode_jpeg(ops.read_file(path)).numpy()[0], upright)


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
@pytest.mark.parametrize("pixels", [LEVELS, DEEP], ids=["8", "16"])
def test_lossless_files_on_their_side(tmp_path, name, pixels):
    Image.fromarray(pixels).save(tmp_path / name, exif=turned(6))
    np.testing.assert_array_equal(red(tmp_path / name), np.rot90(LEVELS, -1))


def test_odd_metadata_spoils_no_pixels(tmp_path):
    GRAY.save(path := tmp_path / "a.png", exif=b"Exif\0\0not the header of a table")
    np.testing.assert_array_equal(red(path), LEVELS)
    upside_down, resolution_as_text = "1201 0300 01000000 03000000", "1a01 0200 03000000 37320000"
    table = bytes.fromhex(f"49492a00 08000000 0200 {upside_down} {resolution_as_text} 00000000")
    GRAY.save(path, exif=b"Exif\0\0" + table)
    np.testing.assert_array_equal(red(path), LEVELS[::-1, ::-1])


@pytest.mark.parametrize(
    ("name", "image", "options"),
    [
        ("palette.png", GRAY.convert("P"), {"transparency": bytes(range(200))}),
        ("alpha.png", GRAY.convert("LA"), {}),
        ("cmyk.tif", GRAY.convert("CMYK"), {}),
        ("deep.png", Image.fromarray(DEEP), {"transparency": 0}),
        ("big-endian.tif", Image.fromarray(DEEP.astype(">u2")), {}),
        ("floats.tif", Image.fromarray(LEVELS / np.float32(255)), {}),
    ],
)
def test_every_mode_gives_the_same_levels(tmp_path, name, image, options):
    image.save(tmp_path / name, **options)
    np.testing.assert_array_equal(red(tmp_path / name), LEVELS)
    if image.mode != "F":
        with image_load(tmp_path / name) as opened:
            np.testing.assert_array_equal(T.to_grayscale(opened), LEVELS)


@pytest.mark.parametrize("dtype", ["uint16", "int32", "float32"])
def test_small_values_in_deep_files_are_kept_or_clipped(tmp_path, dtype):
    Image.fromarray(np.array([[0, 3, 255, 1000]], dtype)).save(tmp_path / "a.tif")
    ((image,),) = datasets.ImageFolder(tmp_path)
    assert np.asarray(image)[0, :, 0].tolist() == [0, 3, 255, 255]


def test_only_the_cv2_backend_turns_the_images_of_a_folder(tmp_path):
    GRAY.save(path := tmp_path / "a.png", exif=turned(6))
    np.testing.assert_array_equal(datasets.folder.default_loader(path), GRAY.convert("RGB"))
    np.testing.assert_array_equal(datasets.folder.cv2_loader(path)[..., 0], np.rot90(LEVELS, -1))


@pytest.mark.parametrize("dtype", ["<u2", ">u2"])
@pytest.mark.parametrize(
    "transform",
    [
        lambda x: T.resize(x, 11, "bicubic"),
        lambda x: T.rotate(x, 20, "bilinear", fill=1000),
        lambda x: T.affine(x, 20, (1, 0), 1.1, 0, "bicubic"),
    ],
)
def test_16_bit_images_are_blended_as_numbers(transform, dtype):
    image = Image.fromarray(DEEP.astype(dtype))
    floats = transform(Image.fromarray(DEEP.astype(np.float32)))
    assert transform(image).mode == image.mode
    np.testing.assert_allclose(transform(image), np.clip(floats, 0, 65535), 0, 1.5)


@pytest.mark.parametrize(("mode", "fill"), [("RGBA", (200, 100, 50, 128)), ("LA", (100, 128))])
def test_a_translucent_fill_keeps_its_color(mode, fill):
    corner = T.rotate(GRAY.convert(mode), 45, "bilinear", fill=fill).getpixel((0, 0))
    np.testing.assert_allclose(corner, fill, 0, 1)
