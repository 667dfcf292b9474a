"""The executor and its scopes, under their older path."""

from paddle.base.scope import global_scope, scope_guard
from paddle.static.executor import Executor

__all__ = ["Executor", "global_scope", "scope_guard"]
