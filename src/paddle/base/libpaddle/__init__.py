"""Paddle's C++ module under its own name; `paddle.base.core` has the same contents."""

from paddle.base.core import *
from paddle.base.libpaddle import pir
