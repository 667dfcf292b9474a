"""All that rewritten code calls. With plain values and no journal open, each does what its syntax would.

`accesses.py` reports to the journals. `statements.py`, `conditions.py`, `comparisons.py`,
`comprehensions.py`, `exceptions.py` and `py_builtins.py` overload Python's syntax and built-in functions, and
`sequences.py` has what loops go through.

Where a tensor decides a branch or a loop, `functionalization.py` records its blocks as regions. It takes
their side effects from `undo_log.py`, and joins the values of two paths with `merging.py`.
"""

from paddlewheel.capture.rewrite.overloads.accesses import (
    OuterVariable,
    inplace_proxy,
    load_outer,
    match_subject,
    proxy,
    report_import,
)
from paddlewheel.capture.rewrite.overloads.comparisons import equal, in_, not_equal, not_in
from paddlewheel.capture.rewrite.overloads.comprehensions import list_comprehension
from paddlewheel.capture.rewrite.overloads.conditions import check_defined, not_, truth
from paddlewheel.capture.rewrite.overloads.exceptions import TryBody, context_manager, reraise_abort
from paddlewheel.capture.rewrite.overloads.py_builtins import callee, plain_callee
from paddlewheel.capture.rewrite.overloads.statements import and_, assert_, for_, if_, or_, while_
from paddlewheel.capture.state.access import report_inplace
from paddlewheel.capture.state.journal import escape, mark_preexisting
from paddlewheel.capture.state.profile_hook import tracing_suspended

__all__ = [
    "OuterVariable",
    "TryBody",
    "and_",
    "assert_",
    "callee",
    "check_defined",
    "context_manager",
    "equal",
    "escape",
    "for_",
    "if_",
    "in_",
    "inplace_proxy",
    "list_comprehension",
    "load_outer",
    "mark_preexisting",
    "match_subject",
    "not_",
    "not_equal",
    "not_in",
    "or_",
    "plain_callee",
    "proxy",
    "report_import",
    "report_inplace",
    "reraise_abort",
    "tracing_suspended",
    "truth",
    "while_",
]
