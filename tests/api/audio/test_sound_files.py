import io
import os
import wave

import numpy as np
import pytest
import soundfile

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


# Loud, then plain, so that a lossy encoder spends its bits unevenly.
LONG = 0.4 * np.sin(0.05 * np.arange(150_000)) + np.pad(
    np.random.default_rng(0).normal(0, 0.1, 30_000), (0, 120_000)
)


def encoded(container, subtype=None):
    soundfile.write(stream := io.BytesIO(), LONG, 44100, subtype, format=container)
    return stream.getvalue()


def decoded(data, **options):
    return audio.load(io.BytesIO(data), **options)[0].numpy()[0]


@pytest.mark.parametrize(
    "kind", [("FLAC",), ("WAVEX", "PCM_24"), ("WAV", "GSM610"), ("OGG",), ("MP3",)], ids=str
)
def test_a_part_is_that_part_of_the_whole(kind):
    data = encoded(*kind)
    whole = soundfile.read(io.BytesIO(data), len(LONG), dtype="float32")[0]
    for start in 777, 100_001, 145_000:
        part = decoded(data, frame_offset=start, num_frames=3000)
        np.testing.assert_allclose(part, whole[start : start + 3000], 0, 1e-6)


def test_a_long_mp3_has_no_seams():
    soundfile.write(stream := io.BytesIO(), np.tile(LONG, 2), 44100, format="MP3")
    whole = soundfile.read(io.BytesIO(stream.getvalue()))[0]
    np.testing.assert_allclose(decoded(stream.getvalue()), whole, 0, 1e-6)


@pytest.mark.parametrize(
    ("container", "change"),
    [
        ("WAV", lambda x: x[:4] + bytes([36, 0, 0, 0]) + x[8:40] + bytes(4) + x[44:]),
        ("WAV", lambda x: x[:4] + b"\xff" * 4 + x[8:40] + b"\xff" * 4 + x[44:]),
        ("WAV", lambda x: b"ID3\3\0\0\0\0\2\1" + bytes(257) + x),
        ("MP3", lambda x: b"ID3\3\0\0\0\0\2\1" + bytes(257) + x + b"TAG" + bytes(125)),
        ("FLAC", lambda x: x[:22] + bytes(4) + x[26:]),
    ],
    ids=["unfinished wav", "piped wav", "tagged wav", "tagged mp3", "piped flac"],
)
def test_headers_as_recorders_and_taggers_leave_them(container, change):
    clean = encoded(container)
    assert audio.info(io.BytesIO(change(clean))).num_samples == len(LONG)
    np.testing.assert_array_equal(decoded(change(clean)), decoded(clean))
    np.testing.assert_array_equal(decoded(change(clean), frame_offset=99), decoded(clean)[99:])
    assert decoded(change(clean), frame_offset=10**6).size == 0


def test_an_mp3_without_a_length_loads_whole():
    data = encoded("MP3")
    bare = data[data.index(b"\xff\xfb", 4) :]  # the first frame holds the length
    delay = 1105  # of the encoder and the decoder, which that frame also tells
    np.testing.assert_allclose(decoded(bare)[delay : delay + len(LONG)], decoded(data), 0, 1e-6)
    assert audio.info(io.BytesIO(bare)).num_samples == decoded(bare).size


def test_a_cut_mp3_gives_its_start():
    data = encoded("MP3")
    start = decoded(data[: len(data) // 2])
    assert start.size > 10_000
    np.testing.assert_array_equal(start, decoded(data)[: start.size])


def test_a_wrong_length_sizes_no_array():
    data = encoded("FLAC")
    assert decoded(data[:21] + bytes([data[21] | 15]) + data[22:]).size == len(LONG)


@pytest.mark.skipif(not os.path.isdir("/dev/fd"), reason="pipes have no paths")
def test_a_path_to_a_pipe():
    source, sink = os.pipe()
    with open(source, "rb"):
        with open(sink, "wb") as stream:
            saved(stream, [[0.5, -0.25]])
        assert audio.load(f"/dev/fd/{source}")[0].tolist() == [[0.5, -0.25]]


@pytest.mark.parametrize("encoding", ["ULAW", "ALAW"])
def test_companded_samples_are_clipped(tmp_path, encoding):
    path = saved(tmp_path / "a.wav", [[1.5, -3e4, 1e9]], encoding=encoding, bits_per_sample=8)
    np.testing.assert_allclose(audio.load(path)[0].numpy(), [[1, -1, 1]], 0, 0.02)


def test_16_bit_samples_are_truncated_as_in_paddle(tmp_path):
    path = saved(tmp_path / "a.wav", np.array([[-0.1, 0.9, -1.6]]) / 32768)
    assert audio.load(path, normalize=False)[0].tolist() == [[0, 0, -1]]
    with pytest.raises(ValueError, match="too large"):
        saved(path, np.array([[1e300]]), encoding="PCM_F", bits_per_sample=32)


@pytest.mark.parametrize("use", [saved, audio.load])
@pytest.mark.parametrize("file", [None, io.StringIO()])
def test_what_is_no_file(use, file):
    with pytest.raises(TypeError, match="binary file object"):
        use(file)


def test_backends():
    for name in reversed(audio.backends.list_available_backends()):
        audio.backends.set_backend(name)
        assert audio.backends.get_current_backend() == name
    with pytest.raises(NotImplementedError, match="sox"):
        audio.backends.set_backend("sox")


def lossy(samples, format, subtype, rate=RATE):
    stream = io.BytesIO()
    soundfile.write(stream, samples.T, rate, subtype, format=format)
    return stream.getvalue()


MP3_TAGS = (
    b"APETAGEX\xd0\7\0\0\x28\0\0\0" + bytes(56) + b"TAG" + bytes(125) + b"ID3\4\0\0\0\0\1\0" + bytes(128)
)
LOSSY = [("OGG", "VORBIS"), ("OGG", "OPUS"), ("MP3", "MPEG_LAYER_III")]


@pytest.mark.parametrize(("kind", "between"), [*((kind, b"") for kind in LOSSY), (LOSSY[-1], MP3_TAGS)])
def test_files_that_were_joined_end_to_end(kind, between):
    files = [lossy(samples, *kind) + between for samples in (TONES, TONES[::-1, :700], TONES[:, 300:])]
    expected = np.concatenate([audio.load(io.BytesIO(file))[0].numpy() for file in files], 1)
    joined = b"".join(files)
    assert audio.info(io.BytesIO(joined)).num_samples == expected.shape[1] == 4400
    for start, count in (0, -1), (1990, 800), (2000, 10), (3000, -1), (5000, -1), (0, 0):
        samples, _ = audio.load(io.BytesIO(joined), start, count)
        np.testing.assert_allclose(
            samples.numpy(), expected[:, start:][:, : count % 9999], 0, 1e-6, strict=True
        )


@pytest.mark.parametrize("kind", LOSSY)
def test_joined_files_must_agree(kind):
    with pytest.raises(ValueError, match="1-channel sound at 16000 Hz and 2-channel sound at 8000 Hz"):
        audio.load(io.BytesIO(lossy(TONES, *kind) + lossy(TONES[:1], *kind, 16000)))
