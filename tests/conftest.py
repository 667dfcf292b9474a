"""Importing `paddle` installs the runtime, which tests of the engine alone need too."""

import paddle  # noqa: F401
