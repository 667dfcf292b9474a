import gzip
from pathlib import Path

import numpy as np
import pytest

from paddle import text

from api.io.test_datasets import home, publish, tar_of, zip_of  # noqa: F401

REVIEWS = {
    "aclImdb/train/neg/0_1.txt": b"Bad, bad film.\n",
    "aclImdb/train/pos/0_9.txt": b"A GOOD film!\n",
    "aclImdb/test/pos/1_8.txt": b"good film\n",
    "aclImdb/train/unsup/0_0.txt": b"a a a a\n",
}


@pytest.fixture(params=["archive", "zip", "folder from Windows"])
def stored(request, tmp_path):
    def store(files):
        path = tmp_path / "corpus"
        if request.param == "folder from Windows":
            for name, content in files.items():
                (file := path / name).parent.mkdir(parents=True, exist_ok=True)
                is_text = file.suffix != ".gz"
                file.write_bytes(b"\xef\xbb\xbf" + content.replace(b"\n", b"\r\n") if is_text else content)
        else:
            litter = {f"{Path(name).parent.as_posix()}/._{Path(name).name}": b"\0\5" for name in files}
            path.write_bytes((tar_of if request.param == "archive" else zip_of)(files | litter))
        return path

    return store


def listed(dataset):
    return [[field.tolist() for field in dataset[n]] for n in range(len(dataset))]


def test_imdb(stored):
    reviews = text.Imdb(stored(REVIEWS), cutoff=1)
    assert reviews.word_idx == {b"film": 0, b"bad": 1, b"good": 2, "<unk>": 3}
    assert listed(reviews) == [[[3, 2, 0], [0]], [[1, 1, 0], [1]]]


def test_imikolov(stored):
    parts = {"train": b" a b a \n a \n", "valid": b" b c \n", "test": b" c a \n"}
    path = stored({f"./simple-examples/data/ptb.{part}.txt": content for part, content in parts.items()})
    grams = text.Imikolov(path, window_size=4, min_word_freq=1)
    assert list(grams.word_idx) == ["<e>", "<s>", b"a", b"b", "<unk>"]
    assert listed(grams) == [[1, 2, 3, 2], [2, 3, 2, 0]]
    assert listed(text.Imikolov(path, "seq", 3, min_word_freq=1)) == [[[1, 2], [2, 0]]]
    assert listed(text.Imikolov(path, "SEQ", mode="test", min_word_freq=1)) == [[[1, 4, 2], [4, 2, 0]]]


def test_movielens(stored):
    files = {
        "ml-1m/movies.dat": b"1::Zoo Caf\xe9 (1995)::Drama|Comedy\n",
        "ml-1m/users.dat": b"4::F::25::10::48067\n",
        "ml-1m/ratings.dat": b"".join(b"4::1::%d::978\n" % stars for stars in range(1, 6)),
    }
    path = stored(files)
    test, train = (listed(text.Movielens(path, mode, 0.55)) for mode in ("test", "train"))
    assert test[0] == [[4], [1], [2], [10], [1], [1, 0], [1, 0], [-3]]
    assert [sample[-1] for sample in test + train] == [[-3], [3], [5], [-1], [1]]


def test_wmt(stored):
    files = {f"wmt14/{side}.dict": b"<s>\n<e>\n<unk>\nx\ny\n" for side in ("src", "trg")}
    files["wmt14/gen/gen"] = b"x y\tx\nno tab\n" + b"x " * 79 + b"\tx\n"
    files |= {"wmt16/train": b"a dog dog\tein Hund ein\n", "wmt16/val": b"dog a\tein Hund\n"}
    path = stored(files)
    older, newer = text.WMT14(path, "gen", 4), text.WMT16(path, "val", 5, 4, "de")
    assert listed(older) == [[[0, 3, 2, 1], [0, 3], [3, 1]]] and older.get_dict(True)[1][3] == "x"
    assert listed(newer) == [[[0, 3, 4, 1], [0, 3, 2], [3, 2, 1]]] and newer.get_dict("en")["dog"] == 3


def test_conll(stored, tmp_path):
    columns = {"words": b"We\nall\nsee\nit\n\nOh\n\n", "props": b"- (A0*\n- *)\nsee (V*)\n- *\n\n-\n\n"}
    path = stored({f"c/test.wsj.{name}.gz": gzip.compress(content) for name, content in columns.items()})
    lists = {"words": "<unk>\neos\nWe\nsee\n", "verbs": "go\nsee\n", "tags": "B-V\nI-A0\nO\n", "vectors": ""}
    for name, content in lists.items():
        (tmp_path / name).write_text(content)
    roles = text.Conll05st(path, *(tmp_path / name for name in lists))
    around = [[word] * 4 for word in (2, 0, 3, 0, 1)]
    assert listed(roles) == [[[2, 0, 3, 0], *around, [1] * 4, [1] * 4, [0, 1, 2, 4]]]
    assert roles.get_dict()[1]["see"] == 1 and roles.get_embedding() == str(tmp_path / "vectors")


def test_housing(tmp_path):
    np.savetxt(tmp_path / "housing.data", np.arange(70).reshape(5, 14))
    assert len(text.UCIHousing(tmp_path / "housing.data")) == 4
    features, price = text.UCIHousing(tmp_path / "housing.data", "test")[0]
    assert (features.tolist(), price.tolist(), price.dtype) == ([0.5] * 13, [69], "float32")


def test_a_download_is_kept(publish, monkeypatch):  # noqa: F811
    for name, value in publish("imdb%2Freviews.tar.gz", tar_of(REVIEWS)).items():
        monkeypatch.setattr(text.Imdb, name.upper(), value)
    with pytest.raises(AssertionError, match="`download` is off"):
        text.Imdb(download=False)
    assert (len(text.Imdb()), len(text.Imdb(mode="test", download=False))) == (2, 1)


def test_mistakes_are_named(stored):
    path = stored(REVIEWS)
    with pytest.raises(ValueError, match=r"corpus: it holds no movies\.dat"):
        text.Movielens(path)
    with pytest.raises(AssertionError, match="`mode` is 'valid'"):
        text.Imdb(path, "valid")
    with pytest.raises(AssertionError, match="`dict_size` is -1"):
        text.WMT14(path)
