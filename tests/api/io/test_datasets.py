import gzip
import hashlib
import io
import pickle
import struct
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pytest
import soundfile
from PIL import Image
from scipy.io import savemat

import paddle
from paddle.audio.datasets import ESC50, TESS
from paddle.utils import download
from paddle.vision import datasets

PIXELS = np.random.default_rng(0).integers(0, 256, (2, 3072), "uint8")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setattr(download, "DATA_HOME", str(tmp_path / "dätä"))
    return tmp_path / "dätä"


@pytest.fixture
def publish(monkeypatch):
    """Serves bytes under a name, and gives their address and MD5 sum. Each is served once."""
    files = {}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(files.pop(self.path[1:]))

    def publish(name, content):
        files[name] = content
        return {
            "url": f"http://127.0.0.1:{server.server_port}/{name}",
            "md5": hashlib.md5(content).hexdigest(),
        }

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield publish
        server.shutdown()


def tar_of(files):
    """Text stands for a link."""
    with io.BytesIO() as stream:
        with tarfile.open(fileobj=stream, mode="w:gz") as archive:
            for name, content in files.items():
                member = tarfile.TarInfo(name)
                if isinstance(content, str):
                    member.type, member.linkname, content = tarfile.SYMTYPE, content, b""
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))
        return stream.getvalue()


def zip_of(files):
    with io.BytesIO() as stream:
        with zipfile.ZipFile(stream, "w") as archive:
            for name, content in files.items():
                archive.writestr(name, content)
        return stream.getvalue()


def written(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def encoded(image, kind="png", **options):
    image.save(stream := io.BytesIO(), kind, **options)
    return stream.getvalue()


def wav(level, channels=1):
    soundfile.write(stream := io.BytesIO(), np.full((2000, channels), level), 8000, "PCM_24", format="wav")
    return stream.getvalue()


@pytest.mark.parametrize("pack", [tar_of, zip_of])
@pytest.mark.parametrize(
    ("names", "result"), [(["é/a", "é/b", "__MACOSX/._a"], "é"), (["./a", "./b"], "m"), (["a"], "a")]
)
def test_an_archive_is_fetched_and_unpacked_once(publish, home, pack, names, result):
    source = publish("m.tar.gz", pack(dict.fromkeys(names, b"x")))
    for _ in range(2):
        assert download.get_path_from_url(source["url"], home, source["md5"]) == str(home / result)
    assert sorted(path.name for path in home.iterdir()) == sorted(["m.tar.gz", result])
    assert [path.read_bytes() for path in home.rglob("a")] == [b"x"]


def test_a_newer_archive_keeps_the_users_files(publish, home):
    notes, old = written(home / "d/notes", b"mine"), written(home / "d/a", b"old")
    download.get_path_from_url(publish("m.zip", zip_of({"d/a": b"new"}))["url"], home)
    assert (notes.read_bytes(), old.read_bytes()) == (b"mine", b"new")


@pytest.mark.parametrize(
    "archive",
    [
        tar_of({"../out": b"x"}),
        zip_of({"d/../../out": b"x"}),
        tar_of({"d/link": "../../..", "d/link/out": b"x"}),
        tar_of({"d/a": PIXELS.tobytes() * 9, "d/b": PIXELS.T.tobytes()})[:-999],
    ],
    ids=["tar", "zip", "link", "truncated"],
)
def test_a_bad_archive_unpacks_nothing(publish, home, tmp_path, archive):
    with pytest.raises(ValueError, match=r"m\.tgz"):
        download.get_path_from_url(publish("m.tgz", archive)["url"], home)
    assert sorted(tmp_path.rglob("*")) == [home, home / "m.tgz"]


def test_mnist(publish, tmp_path, monkeypatch):
    images = struct.pack(">4I", 0x803, 2, 28, 28) + PIXELS[:, :784].tobytes()
    labels = struct.pack(">2I", 0x801, 2) + bytes([7, 3])
    source = publish("t10k-images-idx3-ubyte.gz", gzip.compress(images))
    monkeypatch.setattr(datasets.MNIST, "URL_PREFIX", source["url"].partition("t10k")[0])
    monkeypatch.setattr(datasets.MNIST, "TEST_IMAGE_MD5", source["md5"])
    options = {"label_path": written(tmp_path / "labels", labels), "mode": "test"}
    with pytest.raises(AssertionError, match="`download` is off"):
        datasets.MNIST(download=False, **options)
    image, label = datasets.MNIST(**options)[1]
    assert (image.mode, image.tobytes(), label.tolist()) == ("L", PIXELS[1, :784].tobytes(), [3])
    array, _ = datasets.MNIST(download=False, backend="cv2", transform=np.negative, **options)[1]
    np.testing.assert_array_equal(array, -np.array(image, "float32"), strict=True)
    with pytest.raises(ValueError, match=r"cut.*length"):
        datasets.MNIST(written(tmp_path / "cut", images[:-1]), **options)


def python2_batch():
    """A batch as Python 2 pickled it, with bytes for text."""
    return (
        b"\x80\x02}(U\x04datacnumpy.core.multiarray\n_reconstruct\ncnumpy\nndarray\nK\x00\x85U\x01b\x87R"
        b"(K\x01K\x02M\x00\x0c\x86cnumpy\ndtype\nU\x02u1K\x00K\x01\x87R"
        b"(K\x03U\x01|NNNJ\xff\xff\xff\xffJ\xff\xff\xff\xffK\x00tb\x89T\x00\x18\x00\x00"
        + PIXELS.tobytes()
        + b"tbU\x06labels](K\x04K\x09eu."
    )


def test_cifar(tmp_path):
    newer = pickle.dumps({b"data": PIXELS[:1], b"fine_labels": [55]}, 4)
    files = {
        "c/data_batch_2": newer,
        "c/data_batch_1": python2_batch(),
        "c/._data_batch_1": b"",
        "c/test": newer,
    }
    path = written(tmp_path / "c.tgz", tar_of(files))
    assert [label for _, label in datasets.Cifar10(path)] == [4, 9, 55]
    image, _ = datasets.Cifar10(path)[1]
    np.testing.assert_array_equal(np.array(image).transpose(2, 0, 1).ravel(), PIXELS[1])
    assert len(datasets.Cifar100(path, "test")) == 1
    assert len(datasets.Cifar100(written(tmp_path / "c/train", newer).parent)) == 1
    with pytest.raises(ValueError, match="no test batches"):
        datasets.Cifar10(path, "test")
    with pytest.raises(ValueError, match="could run code"):
        datasets.Cifar10(written(path, tar_of({"data_batch_1": pickle.dumps(print, 2)})))


def test_flowers_and_voc(tmp_path):
    photo, mask = encoded(Image.new("L", (4, 2), 80), "jpeg"), Image.new("P", (4, 2), 1)
    mask.putpalette([0, 0, 0, 128, 0, 0])
    voc = {"ImageSets/Segmentation/val.txt": b"a\r\n", "JPEGImages/a.jpg": photo}
    voc["SegmentationClass/a.png"] = encoded(mask)
    files = {"jpg/image_00002.jpg": photo} | {f"VOCdevkit/VOC2012/{name}": data for name, data in voc.items()}
    path = written(tmp_path / "all.tgz", tar_of(files))
    savemat(table := tmp_path / "table.mat", {"labels": [[5, 102]], "tstid": [[2]]})
    ((image, label),) = datasets.Flowers(path, table, table)
    assert (image.getpixel((0, 0)), label.tolist(), label.dtype) == ((80, 80, 80), [102], np.int64)
    ((image, label),) = datasets.VOC2012(path, "valid", backend="cv2")
    assert (image.shape, label.tolist()) == ((2, 4, 3), [[1] * 4] * 2)


def test_folders_as_people_keep_them(tmp_path):
    grey = Image.new("L", (3, 2), 77)
    images = {
        "cat/A.PNG": encoded(grey),
        "cat/deep/b.png": encoded(grey.convert("P"), transparency=bytes([9, 9])),
        "猫/é.Png": encoded(grey.convert("RGBA")),
        "猫/wide.tiff": encoded(Image.fromarray(np.full((2, 3), 77 * 257, "uint16")), "tiff"),
        "猫/phone.JPG": encoded(grey, "jpeg", quality=100),
    }
    strays = ["cat/._A.PNG", "cat/Thumbs.db", "__MACOSX/cat/._A.PNG", "notes.txt"]
    for name, content in (images | dict.fromkeys(strays, b"?")).items():
        written(tmp_path / name, content)
    (tmp_path / "cat/deep/loop").symlink_to(tmp_path / "cat")
    folder = datasets.DatasetFolder(tmp_path, transform=np.array)
    assert (folder.classes, folder.targets) == (["__MACOSX", "cat", "猫"], [1, 1, 2, 2, 2])  # as in Paddle
    ((batch, _),) = paddle.io.DataLoader(folder, batch_size=9)
    np.testing.assert_array_equal(batch.numpy(), np.full((5, 2, 3, 3), 77, "uint8"), strict=True)
    assert len(datasets.ImageFolder(tmp_path, extensions=[".PNG"])) == 3
    chosen = datasets.ImageFolder(
        tmp_path, lambda path: Path(path).name, is_valid_file=lambda path: ".db" in path
    )
    assert list(chosen) == [["Thumbs.db"]]
    with pytest.raises(RuntimeError, match="found 0 files"):
        datasets.DatasetFolder(tmp_path, extensions=".gif")


def test_a_subclass_chooses_the_classes(tmp_path):
    class Dogs(datasets.DatasetFolder):
        def _find_classes(self, dir):
            return ["dog"], {"dog": 7}

    for name in ("cat/a.png", "dog/.b.png"):
        written(tmp_path / name, b"?")
    assert Dogs(tmp_path).samples == [(str(tmp_path / "dog" / ".b.png"), 7)]


def test_esc50(publish):
    table = "\ufefffilename,fold,target\r\na.wav,1,7\r\né.wav,2,49\r\n".encode()
    files = {"meta/esc50.csv": table, "audio/a.wav": wav(0.5), "audio/é.wav": wav(0.25, channels=2)}
    source = publish("e.zip", zip_of({f"ESC-50-master/{name}": data for name, data in files.items()}))
    ((waveform, label),) = ESC50(archive=source)
    assert (waveform.tolist(), label) == ([0.25] * 2000, 49)
    ((features, label),) = ESC50("dev", feat_type="mfcc", n_mfcc=13, archive=source)
    expected = paddle.audio.features.MFCC(8000, 13)(paddle.full([1, 2000], 0.5))[0]
    assert (features.tolist(), label) == (expected.tolist(), 7)


def test_tess(publish):
    names = ["O/O_a_sad.wav", "O/._O_a_sad.wav", "O/O_b_PS.WAV", "O/readme.txt", "Y/Y_a_angry.wav"]
    source = publish("t.zip", zip_of({f"{TESS.audio_path}/{name}": wav(0.0) for name in names}))
    assert [TESS(mode, 2, archive=source).labels for mode in ("dev", "train")] == [[6, 0], [5]]
    with pytest.raises(AssertionError, match="from 1 to 2"):
        TESS(n_folds=2, split=3, archive=source)
