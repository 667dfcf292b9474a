"""Reading and writing elements by slice, by position or by mask."""
