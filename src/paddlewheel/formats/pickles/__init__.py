"""Pickles that are read without importing or running anything that they name.

`graph` reads a file into a description of its objects, and `building` makes them. The types in `values` and
`arrays` come back as themselves, and all others as `stand_ins`.
"""

from paddlewheel.formats.pickles.building import read_pickle
from paddlewheel.formats.pickles.stand_ins import as_imported_dataclass
from paddlewheel.formats.pickles.writing import write_pickle

__all__ = ["as_imported_dataclass", "read_pickle", "write_pickle"]
