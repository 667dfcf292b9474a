"""Labelled sound files, as waveforms or as features."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from paddle.audio.backends.wave_backend import load
from paddle.audio.features import MFCC, LogMelSpectrogram, MelSpectrogram, Spectrogram
from paddle.io import Dataset
from paddle.utils import download
from paddlewheel.support.errors import FailedAssertion, InvalidArgument, NotFound
from paddlewheel.tensor.tensor import Tensor

_FEATURES: dict[str, Any] = {
    "raw": None,
    "spectrogram": Spectrogram,
    "melspectrogram": MelSpectrogram,
    "logmelspectrogram": LogMelSpectrogram,
    "mfcc": MFCC,
}


class AudioClassificationDataset(Dataset[tuple[Tensor, int]]):
    """A mono waveform or its features, with a label. `kwargs` go to the layer that `feat_type` names.

    If `sample_rate` is given, a file of another rate is an error.
    """

    def __init__(
        self,
        files: list[str],
        labels: list[int],
        feat_type: str = "raw",
        sample_rate: int | None = None,
        **kwargs: Any,
    ) -> None:
        if feat_type not in _FEATURES:
            raise NotFound(f"`feat_type` is {feat_type!r}, but must be one of {list(_FEATURES)}")
        if feat_type == "raw" and kwargs:
            raise InvalidArgument(f"raw waveforms have no options, but got {list(kwargs)}")
        self.files, self.labels, self.sample_rate = files, labels, sample_rate
        self.feat_type, self.feat_config = feat_type, kwargs
        self._extractors: dict[int, Any] = {}

    def __getitem__(self, idx: int) -> tuple[Tensor, int]:
        channels, rate = load(self.files[idx])
        if self.sample_rate not in (None, rate):
            raise InvalidArgument(f"{self.files[idx]} has {rate} samples a second, not {self.sample_rate}")
        waveform = channels.mean(0)
        features = waveform if self.feat_type == "raw" else self._extractor(rate)(waveform[None])[0]
        return features, self.labels[idx]

    def __len__(self) -> int:
        return len(self.files)

    def _extractor(self, rate: int) -> Any:
        if rate not in self._extractors:
            known = {} if self.feat_type == "spectrogram" else {"sr": rate}
            self._extractors[rate] = _FEATURES[self.feat_type](**known, **self.feat_config)
        return self._extractors[rate]

    def _keep_folds(self, recordings: list[tuple[str, int, int]], mode: str, split: int) -> None:
        """Of recordings with a label and a fold, take fold `split` for "dev" and the rest for "train"."""
        kept = [(file, label) for file, label, fold in recordings if (fold == split) == (mode == "dev")]
        self.files, self.labels = [file for file, _ in kept], [label for _, label in kept]


def require_fold(mode: str, split: int, fold_count: int) -> None:
    if mode not in ("train", "dev"):
        raise FailedAssertion(f"`mode` is {mode!r}, but must be 'train' or 'dev'")
    if split not in range(1, fold_count + 1):
        raise FailedAssertion(f"`split` is {split!r}, but the folds are numbered from 1 to {fold_count}")


def fetched(archive: Mapping[str, str], entry: str) -> Path:
    """The path of `entry` in `DATA_HOME`. If it is missing, the archive is downloaded and unpacked there."""
    path = Path(download.DATA_HOME, entry)
    if not path.exists():
        download.get_path_from_url(archive["url"], download.DATA_HOME, archive["md5"])
    return path
