"""The Penn Treebank, as Mikolov prepared it for language models."""

from __future__ import annotations

import os
from collections import Counter
from itertools import chain
from typing import Any

from paddle.io import Dataset
from paddle.text.datasets._corpus import contents, id_arrays, numbered, one_of, require_positive, without_mark
from paddle.utils._dataset_files import FilePath, given_or_published
from paddlewheel.formats.files import decoding
from paddlewheel.ir.graph import Array


class Imikolov(Dataset[tuple[Array, ...]]):
    """For "NGRAM", `window_size` word ids in a row. For "SEQ", a sentence's ids and those one step later.

    With a positive `window_size`, "SEQ" leaves out longer sentences. `word_idx` numbers the words that occur
    more than `min_word_freq` times, as bytes, and the strings "<s>", "<e>" and "<unk>".
    """

    URL = "https://dataset.bj.bcebos.com/imikolov%2Fsimple-examples.tgz"
    MD5 = "30177ea32e27c525793142b6bf2c8e2d"

    def __init__(
        self,
        data_file: FilePath | None = None,
        data_type: str = "NGRAM",
        window_size: int = -1,
        mode: str = "train",
        min_word_freq: int = 50,
        download: bool = True,
    ) -> None:
        self.data_type = one_of(data_type, ("NGRAM", "SEQ"), "data_type")
        self.mode, self.window_size, self.min_word_freq = (
            one_of(mode, ("train", "test")),
            window_size,
            min_word_freq,
        )
        if self.data_type == "NGRAM":
            require_positive(window_size, "window_size")
        self.data_file = given_or_published(data_file, self.URL, self.MD5, "imikolov", download)
        with decoding(self.data_file):
            files = contents(self.data_file, *(f"ptb.{part}.txt" for part in ("train", "valid", self.mode)))
        train, valid, own = (
            [["<s>", *line.split(), "<e>"] for line in without_mark(x).splitlines()] for x in files
        )
        counts: Counter[Any] = Counter(chain(*train, *valid))
        frequent = [word for word, count in counts.items() if count > min_word_freq]
        frequent.sort(key=lambda word: (-counts[word], os.fsencode(word)))
        self.word_idx = numbered([*frequent, "<unk>"])
        self.data: list[tuple[Any, ...]] = []
        for sentence in own:
            ids = [self.word_idx.get(word, len(frequent)) for word in sentence]
            if self.data_type == "NGRAM":
                self.data += zip(*(ids[shift:] for shift in range(min(window_size, len(ids) + 1))))
            elif not 0 < window_size < len(ids) - 1:
                self.data.append((ids[:-1], ids[1:]))

    def __getitem__(self, idx: int) -> tuple[Array, ...]:
        return id_arrays(self.data[idx])

    def __len__(self) -> int:
        return len(self.data)
