"""Reading and writing elements by slice, by integer index or by mask."""
