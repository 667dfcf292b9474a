"""Tracking the Python state that traced code reads and writes, to build guards and to find side effects.

An access names a location (`locations.py`), and is reported to the open journals (`journal.py`). The trace's
own journal (`trace_journal.py`) turns a write into a graph break, and its reads become a guard (`guard.py`).

Reports come from three kinds of code: rewritten code (`access.py`), native code, which is modelled
(`native.py`), and Python code that was not rewritten, which the profile hook sees (`frames.py`, with
`bytecode.py` and `profile_hook.py`). `libraries.py` says how each library is treated.
"""
