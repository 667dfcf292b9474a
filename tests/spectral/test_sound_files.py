import io
import wave

import numpy as np
import pytest

import paddle
from paddle import audio

RATE = 8000
TONES = (0.5 * np.sin(np.outer([0.1, 0.23], np.arange(2000)))).astype("float32")


def saved(file, samples=TONES, **options):
    audio.save(file, paddle.to_tensor(samples), RATE, **options)
    return file


@pytest.mark.parametrize(
    ("name", "options", "magic", "encoding", "bits", "error"),
    [
        ("a.wav", {}, b"RIFF", "PCM_S", 16, 2**-15),
        ("声音 é.WAV", {"bits_per_sample": 8}, b"RIFF", "PCM_U", 8, 2**-7),
        ("no suffix", {"bits_per_sample": 24}, b"RIFF", "PCM_S", 24, 2**-23),
        ("a.raw", {"bits_per_sample": 32, "encoding": "PCM_S"}, b"RIFF", "PCM_S", 32, 2**-24),
        ("a.wav", {"bits_per_sample": None, "encoding": "PCM_F"}, b"RIFF", "PCM_F", 32, 0),
        ("a.wav", {"bits_per_sample": 8, "encoding": "ULAW"}, b"RIFF", "ULAW", 8, 0.02),
        ("a.Flac", {"bits_per_sample": 24}, b"fLaC", "PCM_S", 24, 2**-23),
        ("a.OGG", {}, b"OggS", "VORBIS", 0, 0.1),
    ],
)
def test_round_trip(tmp_path, name, options, magic, encoding, bits, error):
    path = saved(tmp_path / name, **options)
    assert path.read_bytes().startswith(magic)
    assert audio.info(str(path)) == audio.backends.backend.AudioInfo(RATE, 2000, 2, bits, encoding)
    samples, rate = audio.load(path)
    assert rate == RATE
    np.testing.assert_allclose(samples.numpy(), TONES, 0, error, strict=True)


def test_a_file_from_the_standard_library():
    stream = io.BytesIO()
    with wave.open(stream, "wb") as file:
        file.setparams((2, 2, RATE, 0, "NONE", ""))
        file.writeframes(np.arange(8, dtype="<i2").tobytes())

    def load(**options):
        return audio.load(io.BytesIO(stream.getvalue()), normalize=False, **options)[0].tolist()

    assert load() == [[0, 2, 4, 6], [1, 3, 5, 7]]
    assert load(frame_offset=3) == [[6], [7]]
    assert load(frame_offset=1, num_frames=2, channels_first=False) == [[2, 3], [4, 5]]
    assert load(frame_offset=9) == [[], []]


@pytest.mark.parametrize(
    ("samples", "expected"),
    [([[1.0], [-3.0], [0.5]], [32767, -32768, 16384]), ([[5], [-32768], [32767]], [5, -32768, 32767])],
)
def test_full_scale(samples, expected):
    stream = saved(io.BytesIO(), samples, channels_first=False)
    stream.seek(0)
    assert audio.load(stream, normalize=False)[0].tolist() == [expected]
    assert not stream.closed


@pytest.mark.parametrize(
    ("samples", "options"),
    [
        (TONES[0], {}),
        (TONES, {"bits_per_sample": 12}),
        (TONES, {"encoding": "PCM_F"}),
        (TONES, {"channels_first": False}),
        ([[0.0, np.nan]], {}),
        ([[40000]], {}),
    ],
)
def test_a_refused_save_keeps_the_old_file(tmp_path, samples, options):
    path = saved(tmp_path / "a.wav")
    before = path.read_bytes()
    with pytest.raises(ValueError, match="InvalidArgument"):
        saved(path, samples, **options)
    assert path.read_bytes() == before
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(("name", "shape"), [("a.ogg", (256, 9)), ("a.flac", (9, 9)), ("a.flac", (1, 0))])
def test_what_a_format_cannot_hold(tmp_path, name, shape):
    with pytest.raises(ValueError, match="cannot hold"):
        saved(tmp_path / name, np.zeros(shape))


def test_unreadable_files(tmp_path):
    with pytest.raises(FileNotFoundError):
        audio.load(tmp_path / "a.wav")
    (tmp_path / "a.wav").write_text("not a sound")
    with pytest.raises(ValueError, match=r"cannot read .*a\.wav"):
        audio.load(tmp_path / "a.wav")


def test_backends():
    for name in reversed(audio.backends.list_available_backends()):
        audio.backends.set_backend(name)
        assert audio.backends.get_current_backend() == name
    with pytest.raises(NotImplementedError, match="sox"):
        audio.backends.set_backend("sox")
