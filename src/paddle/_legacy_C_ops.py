"""Some of Paddle 2's ops as functions. They take operands by position, then attributes' names and values."""

from paddle._compat import legacy_calls as _legacy_calls

globals().update({name: _legacy_calls.function_for(name) for name in _legacy_calls.SIGNATURES})
