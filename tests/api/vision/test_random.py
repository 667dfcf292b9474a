import random
import runpy
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import paddle
from paddle.vision import transforms as T

from modes import eagerly, statically

PIXELS = np.random.default_rng(0).integers(1, 256, (12, 16, 3), np.uint8)
PLANES = PIXELS.transpose(2, 0, 1) / 255
MOVING = {
    "crop": T.RandomCrop((14, 8), padding=(1, 0), pad_if_needed=True, padding_mode="reflect"),
    "resized_crop": T.RandomResizedCrop((6, 6), (0.1875, 0.1875), (1, 1)),
    "horizontal_flip": T.RandomHorizontalFlip(),
    "vertical_flip": T.RandomVerticalFlip(),
    "rotation": T.RandomRotation(40, fill=1),
    "expanding_rotation": T.RandomRotation(40, expand=True),
    "affine": T.RandomAffine(30, (0.2, 0.1), (0.8, 1.2), (-5, 5, -9, 9)),
    "erasing": T.RandomErasing(0.8, value=(1, 2, 3)),
}
ALL = {
    **MOVING,
    "bicubic_crop": T.RandomResizedCrop(7, interpolation="bicubic"),
    "area_crop": T.RandomResizedCrop(3, interpolation="area"),
    "perspective": T.RandomPerspective(0.8, interpolation="bilinear"),
    "noise": T.RandomErasing(1, value="random"),
    "hue": T.HueTransform(0.4),
    "jitter": T.ColorJitter(0.4, 0.4, 0.4, 0.2),
}


def seeded(seed, function, *args, **kwargs):
    paddle.seed(seed)
    return function(*args, **kwargs)


@pytest.mark.parametrize("name", ["crop", "resized_crop", "horizontal_flip", "vertical_flip", "erasing"])
def test_a_seed_gives_the_same_for_all_kinds(name):
    for seed in range(4):
        expected = seeded(seed, MOVING[name], PIXELS)
        planes = seeded(seed, eagerly, MOVING[name], PIXELS.transpose(2, 0, 1))
        np.testing.assert_array_equal(planes.transpose(1, 2, 0), expected)
        np.testing.assert_array_equal(seeded(seed, MOVING[name], Image.fromarray(PIXELS)), expected)


@pytest.mark.parametrize("name", ALL)
def test_recorded_transforms_draw_anew_and_follow_paddle_seed(name):
    transform = ALL[name]
    compiled = paddle.jit.to_static(lambda x: transform(x), full_graph=True)
    first, again = (seeded(1, lambda: [eagerly(compiled, PLANES) for _ in range(8)]) for _ in range(2))
    assert len({out.tobytes() for out in first}) > 1
    np.testing.assert_equal(first, again)
    np.testing.assert_allclose(seeded(1, statically, transform, PLANES, unknown=(1, 2)), first[0], atol=1e-12)


AUGMENT = T.Compose([T.RandomResizedCrop(6), T.RandomRotation(40), T.ColorJitter(0.4, 0.4, 0.4, 0.2)])


def views():
    return [AUGMENT(PIXELS).tobytes() for _ in range(3)]


def seed_globals(seed):
    random.seed(seed)
    np.random.seed(seed)


def test_paddle_seed_alone_repeats_transforms():
    runs = []
    for history, seed in [(1, 7), (2, 7), (2, 8)]:
        seed_globals(history)
        views()
        runs.append(seeded(seed, views))
    assert runs[0] == runs[1] != runs[2] and len(set(runs[0])) == 3


def test_seeds_of_python_and_numpy_win_in_either_order():
    seed_globals(3)
    expected = seeded(1, views)
    paddle.seed(2)
    seed_globals(3)
    assert views() == expected
    assert seeded(3, views) == expected


def test_paddle_seed_leaves_the_global_generators_alone():
    seed_globals(0)
    random.random(), np.random.random()
    paddle.seed(1)
    assert (random.random(), np.random.random()) == (0.7579544029403025, 0.7151893663724195)


def test_rewinding_the_global_generators_repeats_a_transform():
    views()
    seeded(0, views)
    python, numpy = random.getstate(), np.random.get_state()
    expected = views()
    random.setstate(python)
    np.random.set_state(numpy)
    assert views() == expected != views()


class Views(paddle.io.Dataset):
    def __len__(self):
        return 4

    def __getitem__(self, index):
        return AUGMENT(PIXELS)


def test_workers_differ_and_follow_paddle_seed():
    def epoch():
        return [batch.numpy().tobytes() for batch in paddle.io.DataLoader(Views(), num_workers=2)]

    views()
    first = seeded(0, epoch)
    assert len(set(first)) == 4 and seeded(0, epoch) == first


def test_subclasses_choose_the_parameters():
    class Corner(T.RandomCrop):
        def _get_param(self, img, output_size):
            return 0, 0, *output_size

    class Whole(T.RandomResizedCrop):
        def _dynamic_get_param(self, image):
            return 0, 0, *T.transforms._get_image_size(image)[::-1]

    class Over(T.RandomRotation):
        def _get_param(self, degrees):
            return 180

    np.testing.assert_array_equal(Corner(3)(PIXELS), PIXELS[:3, :3])
    np.testing.assert_array_equal(Whole((12, 16))(PIXELS), PIXELS)
    np.testing.assert_array_equal(Over(5)(Image.fromarray(PIXELS)), PIXELS[::-1, ::-1])


@pytest.mark.parametrize("name", ALL)
def test_second_derivatives(name):
    direction, step = np.random.default_rng(1).normal(size=PLANES.shape), 1e-7

    def derivatives(array):
        x = paddle.to_tensor(array, stop_gradient=False)
        value = (seeded(2, ALL[name], x) ** 3).sum()
        slope = (paddle.grad(value, x, create_graph=True)[0] * paddle.to_tensor(direction)).sum()
        return np.array([value.item(), slope.item(), (paddle.grad(slope, x)[0].numpy() * direction).sum()])

    image = np.random.default_rng(2).uniform(0.2, 0.8, PLANES.shape)
    differences = (derivatives(image + step * direction) - derivatives(image - step * direction)) / (2 * step)
    np.testing.assert_allclose(derivatives(image)[1:], differences[:2], rtol=1e-5)


def test_jitter_applies_each_change_once_in_any_order():
    jitter = T.ColorJitter(brightness=(2, 2), contrast=(0.5, 0.5))
    x = paddle.to_tensor(PLANES)
    orders = [
        T.adjust_contrast(T.adjust_brightness(x, 2), 0.5),
        T.adjust_brightness(T.adjust_contrast(x, 0.5), 2),
    ]
    paddle.seed(0)
    matches = np.array([[bool(paddle.allclose(out, y)) for y in orders] for out in map(jitter, [x] * 20)])
    assert matches.any(0).all() and matches.any(1).all()


def test_perspective_corners_move_inward():
    paddle.seed(0)
    starts, ends = np.array([T.RandomPerspective().get_params(12, 8, 0.5) for _ in range(60)]).swapaxes(0, 1)
    assert (starts == [[0, 0], [11, 0], [11, 7], [0, 7]]).all()
    moves = (ends - starts) * [[1, 1], [-1, 1], [-1, -1], [1, -1]]
    assert (moves.min(0) == 0).all() and (moves.max(0) == [3, 2]).all()


def test_erasing_in_place():
    for image in (PIXELS.copy(), Image.fromarray(PIXELS), paddle.to_tensor(PLANES)):
        assert seeded(0, T.RandomErasing(1, inplace=True), image) is image
        assert not np.asarray(image).all()


def test_a_crop_must_fit():
    with pytest.raises(ValueError, match="cannot crop"):
        T.RandomCrop(13)(PIXELS)
    with pytest.raises(IndexError):
        statically(T.RandomCrop(13), PLANES, unknown=(1,))


def test_arrays_are_transformed_at_once_while_a_program_is_built():
    def build(x):
        assert T.RandomResizedCrop(5)(PIXELS).shape == (5, 5, 3)
        assert T.RandomAffine(5)(Image.fromarray(PIXELS)).size == (16, 12)
        assert not paddle.static.default_main_program().global_block().ops[1:]
        return x + 1

    statically(build, PLANES)


def test_keys_choose_the_methods_of_a_subclass():
    class Mirror(T.BaseTransform):
        def _get_params(self, inputs):
            return inputs[0].shape[1]

        def _apply_image(self, image):
            return T.hflip(image)

        def _apply_coords(self, coords):
            return [self.params - x for x in coords]

    image, coords, label = Mirror(("image", "coords"))((PIXELS, [1, 5], "cat"))
    np.testing.assert_array_equal(image, PIXELS[:, ::-1])
    assert (coords, label) == ([15, 11], "cat")
    with pytest.raises(NotImplementedError, match="_apply_mask"):
        Mirror(("image", "mask"))((PIXELS, PIXELS))
    with pytest.raises(NotImplementedError, match="_apply_depth"):
        Mirror(("depth",))


def test_the_example_augments_anew_at_each_run():
    try:
        views = runpy.run_path(Path(__file__).parents[3] / "examples" / "augment_in_program.py")["views"]
    finally:
        paddle.disable_static()
    assert np.shape(views) == (8, 3, 96, 96)
    assert len({view.tobytes() for view in views}) == 8
