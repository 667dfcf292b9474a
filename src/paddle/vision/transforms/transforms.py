"""All the transform classes."""

from paddle.vision.transforms import _base, _editing, _fixed, _random_color, _random_geometry
from paddle.vision.transforms import functional as F  # noqa: F401
from paddle.vision.transforms._base import *  # noqa: F403
from paddle.vision.transforms._fixed import *  # noqa: F403
from paddle.vision.transforms._random_color import *  # noqa: F403
from paddle.vision.transforms._random_geometry import *  # noqa: F403

__all__ = [*_base.__all__, *_fixed.__all__, *_random_color.__all__, *_random_geometry.__all__]

_get_image_size = _editing.image_size  # Paddle's documentation teaches authors of transforms to use it
