"""Published datasets of text and tables. Each reads an archive or its unpacked folder, or downloads one."""

from paddle.text.datasets.conll05 import Conll05st
from paddle.text.datasets.imdb import Imdb
from paddle.text.datasets.imikolov import Imikolov
from paddle.text.datasets.movielens import Movielens
from paddle.text.datasets.translation import WMT14, WMT16
from paddle.text.datasets.uci_housing import UCIHousing

__all__ = ["WMT14", "WMT16", "Conll05st", "Imdb", "Imikolov", "Movielens", "UCIHousing"]
