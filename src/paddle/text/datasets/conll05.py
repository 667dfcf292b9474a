"""The test part of the CoNLL-2005 task of semantic role labelling (Carreras and Màrquez)."""

from __future__ import annotations

import gzip
import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import ClassVar

from paddle.io import Dataset
from paddle.text.datasets._corpus import contents, id_arrays, lines_of, numbered
from paddle.utils._dataset_files import FilePath, given_or_published
from paddlewheel.formats.files import decoding
from paddlewheel.ir.graph import Array

_BRACKETS = re.compile(r"(?:\((.+))?\*(\)?)")


def _tags(column: Iterable[str]) -> Iterator[str]:
    """Spans in brackets, such as `(A0*`, `*` and `*)`, as tags for a beginning, an inside or an outside."""
    role = None
    for cell in column:
        if not (found := _BRACKETS.fullmatch(cell)):
            raise ValueError(f"{cell!r} is no part of a span")
        yield f"B-{found[1]}" if found[1] else f"I-{role}" if role else "O"
        role = None if found[2] else found[1] or role


def _entries(path: str) -> list[str]:
    with decoding(path):
        return lines_of(Path(path).read_bytes())


class Conll05st(Dataset[tuple[Array, ...]]):
    """A sample for each predicate of each sentence: nine arrays with an entry for each word.

    They are the words, each of the five words around the predicate, the predicate, a flag for those five
    places, and the tags. Unknown words and predicates have id 0.
    """

    URL = "https://paddlemodels.bj.bcebos.com/conll05st"
    FILES: ClassVar = {
        "/conll05st-tests.tar.gz": "387719152ae52d60422c016e92a742fc",
        "%2FwordDict.txt": "ea7fb7d4c75cc6254716f0177a506baa",
        "%2FverbDict.txt": "0d2977293bbb6cbefab5b0f97db1e77c",
        "%2FtargetDict.txt": "d8c7f03ceb5fc2e5a0fa7503a4353751",
        "%2Femb": "bf436eb0faa1f6f9103017f8be57cdb7",
    }
    """The ending of each file's address and its MD5 sum, in the order of the arguments."""

    def __init__(
        self,
        data_file: FilePath | None = None,
        word_dict_file: FilePath | None = None,
        verb_dict_file: FilePath | None = None,
        target_dict_file: FilePath | None = None,
        emb_file: FilePath | None = None,
        download: bool = True,
    ) -> None:
        given = data_file, word_dict_file, verb_dict_file, target_dict_file, emb_file
        self.data_file, self.word_dict_file, self.verb_dict_file, self.target_dict_file, self.emb_file = (
            given_or_published(path, self.URL + ending, md5sum, "conll05st", download)
            for path, (ending, md5sum) in zip(given, self.FILES.items())
        )
        self.word_dict = numbered(_entries(self.word_dict_file))
        self.predicate_dict = numbered(_entries(self.verb_dict_file))
        roles = sorted({tag[2:] for tag in _entries(self.target_dict_file) if tag[:2] in ("B-", "I-")})
        self.label_dict = numbered([*(f"{part}-{role}" for role in roles for part in "BI"), "O"])
        self.sentences: list[list[str]] = []
        self.predicates: list[str] = []
        self.labels: list[list[str]] = []
        with decoding(self.data_file):
            packed = contents(self.data_file, "test.wsj.words.gz", "test.wsj.props.gz")
            words, cells = (lines_of(gzip.decompress(each)) for each in packed)
            rows = ([word, *line.split()] for word, line in zip(words, cells))
            for is_sentence, block in groupby(rows, lambda row: len(row) > 1):
                if is_sentence:
                    self._add_sentence(*map(list, zip(*block, strict=True)))

    def _add_sentence(self, words: list[str], verbs: list[str], *columns: list[str]) -> None:
        for predicate, column in zip([verb for verb in verbs if verb != "-"], columns):
            tags = list(_tags(column))
            if unknown := set(tags) - self.label_dict.keys():
                raise ValueError(f"the tag {min(unknown)} is not in {self.target_dict_file}")
            self.sentences.append(words)
            self.predicates.append(predicate)
            self.labels.append(tags)

    def __getitem__(self, idx: int) -> tuple[Array, ...]:
        words, tags = self.sentences[idx], self.labels[idx]
        ids = [self.word_dict.get(word, 0) for word in ("bos", "bos", *words, "eos", "eos")]
        verb = tags.index("B-V")
        repeated = [
            [each] * len(words)
            for each in (*ids[verb : verb + 5], self.predicate_dict.get(self.predicates[idx], 0))
        ]
        is_near = [abs(place - verb) <= 2 for place in range(len(words))]
        return id_arrays([ids[2:-2], *repeated, is_near, [self.label_dict[tag] for tag in tags]])

    def __len__(self) -> int:
        return len(self.sentences)

    def get_dict(self) -> tuple[dict[str, int], dict[str, int], dict[str, int]]:
        """The ids of the words, of the predicates and of the tags."""
        return self.word_dict, self.predicate_dict, self.label_dict

    def get_embedding(self) -> str:
        """The path of the word vectors."""
        return self.emb_file
