"""Functions from a block to an equivalent one, one per file. The local ones are sets of `patterns`."""
