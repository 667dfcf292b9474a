"""What portable programs call whether or not there is a GPU."""

from paddle.device import device_count, empty_cache

__all__ = ["device_count", "empty_cache"]
