"""ESC-50: environmental sounds (Piczak)."""

from __future__ import annotations

import csv
from typing import Any, ClassVar

from paddle.audio.datasets.dataset import AudioClassificationDataset, fetched, require_fold
from paddlewheel.formats.files import decoding


class ESC50(AudioClassificationDataset):
    """Five-second recordings of 50 classes, in five folds. "dev" is fold `split`, and "train" the others."""

    archive: dict[str, str] = {  # noqa: RUF012
        "url": "https://paddleaudio.bj.bcebos.com/datasets/ESC-50-master.zip",
        "md5": "7771e4b9d86d0945acce719c7a59305a",
    }
    meta = "ESC-50-master/meta/esc50.csv"
    audio_path = "ESC-50-master/audio"
    label_list: ClassVar = [
        "Dog", "Rooster", "Pig", "Cow", "Frog",
        "Cat", "Hen", "Insects (flying)", "Sheep", "Crow",
        "Rain", "Sea waves", "Crackling fire", "Crickets", "Chirping birds",
        "Water drops", "Wind", "Pouring water", "Toilet flush", "Thunderstorm",
        "Crying baby", "Sneezing", "Clapping", "Breathing", "Coughing",
        "Footsteps", "Laughing", "Brushing teeth", "Snoring", "Drinking, sipping",
        "Door knock", "Mouse click", "Keyboard typing", "Door, wood creaks", "Can opening",
        "Washing machine", "Vacuum cleaner", "Clock alarm", "Clock tick", "Glass breaking",
        "Helicopter", "Chainsaw", "Siren", "Car horn", "Engine",
        "Train", "Church bells", "Airplane", "Fireworks", "Hand saw",
    ]  # fmt: skip

    def __init__(
        self,
        mode: str = "train",
        split: int = 1,
        feat_type: str = "raw",
        archive: dict[str, str] | None = None,
        **kwargs: Any,
    ) -> None:
        require_fold(mode, split, 5)
        super().__init__([], [], feat_type, **kwargs)
        self.archive = archive or self.archive
        table, folder = fetched(self.archive, self.meta), fetched(self.archive, self.audio_path)
        with table.open(encoding="utf-8-sig", newline="") as lines, decoding(table):
            recordings = [
                (str(folder / row["filename"]), int(row["target"]), int(row["fold"]))
                for row in csv.DictReader(lines)
            ]
        self._keep_folds(recordings, mode, split)
