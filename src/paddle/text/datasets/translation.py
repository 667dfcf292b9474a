"""Parallel sentences from the Workshops on Machine Translation of 2014 and 2016."""

from __future__ import annotations

from collections import Counter
from typing import Any

from paddle.io import Dataset
from paddle.text.datasets._corpus import contents, id_arrays, lines_of, numbered, one_of, require_positive
from paddle.utils._dataset_files import FilePath, given_or_published
from paddlewheel.formats.files import decoding
from paddlewheel.ir.graph import Array

_MARKS = _START, _END, _UNKNOWN = "<s>", "<e>", "<unk>"
_LONGEST = 80  # ids in a sentence of WMT14

Pair = list[list[str]]


def _pairs(content: bytes) -> list[Pair]:
    """The words on both sides of each line that has one tab."""
    sides = (line.split("\t") for line in lines_of(content))
    return [[side.split() for side in pair] for pair in sides if len(pair) == 2]


def _oriented(vocabulary: dict[str, int], reverse: bool) -> dict[Any, Any]:
    return {number: word for word, number in vocabulary.items()} if reverse else vocabulary


class _Translations(Dataset[tuple[Array, ...]]):
    """A sample is the ids of the source between marks, of the target after a start, and before an end."""

    def __init__(self, src_dict: dict[str, int], trg_dict: dict[str, int], pairs: list[Pair]) -> None:
        self.src_dict, self.trg_dict = src_dict, trg_dict
        self.src_ids, targets = (
            [
                [vocabulary.get(word, _MARKS.index(_UNKNOWN)) for word in (_START, *pair[side], _END)]
                for pair in pairs
            ]
            for side, vocabulary in enumerate((src_dict, trg_dict))
        )
        self.trg_ids, self.trg_ids_next = [ids[:-1] for ids in targets], [ids[1:] for ids in targets]

    def __getitem__(self, idx: int) -> tuple[Array, ...]:
        return id_arrays(ids[idx] for ids in (self.src_ids, self.trg_ids, self.trg_ids_next))

    def __len__(self) -> int:
        return len(self.src_ids)


class WMT14(_Translations):
    """English and French sentences of up to 80 ids, with the first `dict_size` words of each dictionary."""

    URL = "https://paddlemodels.bj.bcebos.com/wmt/wmt14.tgz"
    MD5 = "0791583d57d5beb693b9414c5b36798c"

    def __init__(
        self,
        data_file: FilePath | None = None,
        mode: str = "train",
        dict_size: int = -1,
        download: bool = True,
    ) -> None:
        self.mode, self.dict_size = one_of(mode, ("train", "test", "gen")), dict_size
        require_positive(dict_size, "dict_size")
        self.data_file = given_or_published(data_file, self.URL, self.MD5, "wmt14", download)
        with decoding(self.data_file):
            *listed, text = contents(self.data_file, "src.dict", "trg.dict", f"{self.mode}/{self.mode}")
            source, target = (numbered(lines_of(words)[:dict_size]) for words in listed)
            pairs = [pair for pair in _pairs(text) if max(len(pair[0]) + 2, len(pair[1])) <= _LONGEST]
        super().__init__(source, target, pairs)

    def get_dict(self, reverse: bool = False) -> tuple[dict[Any, Any], dict[Any, Any]]:
        """The ids of the source's words and of the target's, or with `reverse` the words by id."""
        return _oriented(self.src_dict, reverse), _oriented(self.trg_dict, reverse)


class WMT16(_Translations):
    """English and German captions (Multi30k, Elliott et al.). `lang` is the source's language.

    Each dictionary has the three marks, and then its language's most frequent words in the training part.
    """

    URL = "https://paddlemodels.bj.bcebos.com/wmt/wmt16.tar.gz"
    MD5 = "0c38be43600334966403524a40dcd81e"

    def __init__(
        self,
        data_file: FilePath | None = None,
        mode: str = "train",
        src_dict_size: int = -1,
        trg_dict_size: int = -1,
        lang: str = "en",
        download: bool = True,
    ) -> None:
        self.mode, self.lang = one_of(mode, ("train", "test", "val")), one_of(lang, ("en", "de"), "lang")
        require_positive(src_dict_size, "src_dict_size")
        require_positive(trg_dict_size, "trg_dict_size")
        self.data_file = given_or_published(data_file, self.URL, self.MD5, "wmt16", download)
        with decoding(self.data_file):
            train, own = (
                [pair if self.lang == "en" else pair[::-1] for pair in _pairs(content)]
                for content in contents(self.data_file, "train", self.mode)
            )
        vocabularies = []
        for side, size in enumerate((src_dict_size, trg_dict_size)):
            counts = Counter(word for pair in train for word in pair[side] if word not in _MARKS)
            vocabularies.append(numbered([*_MARKS, *dict(counts.most_common(size - len(_MARKS)))]))
        self.src_dict_size, self.trg_dict_size = map(len, vocabularies)
        super().__init__(vocabularies[0], vocabularies[1], own)

    def get_dict(self, lang: str, reverse: bool = False) -> dict[Any, Any]:
        """The ids of one language's words, or with `reverse` the words by id."""
        is_source = one_of(lang, ("en", "de"), "lang") == self.lang
        return _oriented(self.src_dict if is_source else self.trg_dict, reverse)
