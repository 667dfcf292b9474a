"""The Large Movie Review Dataset (Maas et al.)."""

from __future__ import annotations

import string
from collections import Counter
from typing import Any

from paddle.io import Dataset
from paddle.text.datasets._corpus import id_arrays, members, numbered, one_of, without_mark
from paddle.utils._dataset_files import FilePath, given_or_published
from paddlewheel.formats.files import decoding
from paddlewheel.ir.graph import Array

_PUNCTUATION = string.punctuation.encode()


def _words(review: bytes) -> list[bytes]:
    return without_mark(review).lower().translate(None, _PUNCTUATION).split()


class Imdb(Dataset[tuple[Array, ...]]):
    """The word ids of a review, and the label `[0]` if it is positive or `[1]` if negative.

    `word_idx` numbers the words that occur more than `cutoff` times, as bytes, and then the string "<unk>".
    """

    URL = "https://dataset.bj.bcebos.com/imdb%2FaclImdb_v1.tar.gz"
    MD5 = "7c2ac02c03563afcf9b574c7e56c153a"

    def __init__(
        self, data_file: FilePath | None = None, mode: str = "train", cutoff: int = 150, download: bool = True
    ) -> None:
        self.mode = one_of(mode, ("train", "test"))
        self.data_file = given_or_published(data_file, self.URL, self.MD5, "imdb", download)
        counts: Counter[bytes] = Counter()
        reviews: dict[str, list[bytes]] = {"pos": [], "neg": []}
        with decoding(self.data_file):
            for name, review in members(self.data_file, r"(?:train|test)/(?:pos|neg)/[^/]*\.txt"):
                counts.update(_words(review))
                part, sentiment, _ = name.split("/")
                if part == self.mode:
                    reviews[sentiment].append(review)
            if not any(reviews.values()):
                raise ValueError(f"it holds no reviews in {self.mode}/pos or {self.mode}/neg")
        frequent = sorted((-count, word) for word, count in counts.items() if count > cutoff)
        self.word_idx: dict[Any, int] = numbered([*(word for _, word in frequent), "<unk>"])
        self.docs = [
            [self.word_idx.get(word, len(frequent)) for word in _words(review)]
            for review in reviews["pos"] + reviews["neg"]
        ]
        self.labels = [0] * len(reviews["pos"]) + [1] * len(reviews["neg"])

    def __getitem__(self, idx: int) -> tuple[Array, ...]:
        return id_arrays([self.docs[idx], [self.labels[idx]]])

    def __len__(self) -> int:
        return len(self.docs)
