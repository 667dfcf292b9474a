"""TESS: the Toronto emotional speech set (Pichora-Fuller and Dupuis)."""

from __future__ import annotations

from pathlib import Path
from typing import Any, ClassVar

from paddle.audio.datasets.dataset import AudioClassificationDataset, fetched, require_fold
from paddle.io.dataloader.checks import as_count
from paddle.utils._dataset_files import files_under
from paddlewheel.support.errors import NotFound


class TESS(AudioClassificationDataset):
    """Words spoken with seven emotions. The files are dealt to `n_folds` folds in the order of their names.

    "dev" is fold `split`, and "train" the others.
    """

    archive: dict[str, str] = {  # noqa: RUF012
        "url": "https://bj.bcebos.com/paddleaudio/datasets/TESS_Toronto_emotional_speech_set.zip",
        "md5": "1465311b24d1de704c4c63e4ccc470c7",
    }
    audio_path = "TESS_Toronto_emotional_speech_set"
    label_list: ClassVar = ["angry", "disgust", "fear", "happy", "neutral", "ps", "sad"]

    def __init__(
        self,
        mode: str = "train",
        n_folds: int = 5,
        split: int = 1,
        feat_type: str = "raw",
        archive: dict[str, str] | None = None,
        **kwargs: Any,
    ) -> None:
        require_fold(mode, split, as_count(n_folds, "n_folds"))
        super().__init__([], [], feat_type, **kwargs)
        self.archive = archive or self.archive
        folder = fetched(self.archive, self.audio_path)
        labels = {f"{emotion}.wav": label for label, emotion in enumerate(self.label_list)}
        recordings: list[tuple[str, int, int]] = []
        for file in files_under(folder):
            if (ending := Path(file).name.lower().rpartition("_")[2]) in labels:
                recordings.append((file, labels[ending], len(recordings) % n_folds + 1))
        if not recordings:
            raise NotFound(f"{folder} holds no file named like speaker_word_emotion.wav", "TESS")
        self._keep_folds(recordings, mode, split)
