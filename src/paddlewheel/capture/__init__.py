"""From a Python function to a compiled one."""
