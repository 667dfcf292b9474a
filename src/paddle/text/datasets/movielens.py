"""MovieLens 1M (Harper and Konstan, GroupLens)."""

from __future__ import annotations

import re
from itertools import compress
from typing import NamedTuple

import numpy as np

from paddle.io import Dataset
from paddle.text.datasets._corpus import contents, id_arrays, lines_of, numbered, one_of
from paddle.utils._dataset_files import FilePath, given_or_published
from paddlewheel.formats.files import decoding
from paddlewheel.ir.graph import Array

_AGE_GROUPS = ("1", "18", "25", "35", "45", "50", "56")
_YEAR = re.compile(r"\(\d+\)$")


class MovieInfo(NamedTuple):
    title: str
    categories: list[str]


class UserInfo(NamedTuple):
    is_male: bool
    age: int
    job_id: int


class Movielens(Dataset[tuple[Array, ...]]):
    """A user's id, sex, age group and job; a film's id, genres and title words; and a rating from -3 to 5.

    Each rating is in "test" with the chance `test_ratio`, by draws that `rand_seed` fixes.
    """

    URL = "https://dataset.bj.bcebos.com/movielens%2Fml-1m.zip"
    MD5 = "c4d9eecfca2ab87c1945afe126590906"

    def __init__(
        self,
        data_file: FilePath | None = None,
        mode: str = "train",
        test_ratio: float = 0.1,
        rand_seed: int = 0,
        download: bool = True,
    ) -> None:
        self.mode, self.test_ratio, self.rand_seed = one_of(mode, ("train", "test")), test_ratio, rand_seed
        self.data_file = given_or_published(data_file, self.URL, self.MD5, "sentiment", download)
        with decoding(self.data_file):
            movies, users, ratings = (
                (line.split("::") for line in lines_of(content, "latin-1") if line)
                for content in contents(self.data_file, "movies.dat", "users.dat", "ratings.dat")
            )
            self.movie_info = {
                int(movie): MovieInfo(_YEAR.sub("", title), genres.split("|"))
                for movie, title, genres in movies
            }
            self.user_info = {
                int(user): UserInfo(sex == "M", _AGE_GROUPS.index(age), int(job))
                for user, sex, age, job, _ in users
            }
            rated = [(int(user), int(movie), 2 * float(stars) - 5) for user, movie, stars, _ in ratings]
            if any(user not in self.user_info or movie not in self.movie_info for user, movie, _ in rated):
                raise ValueError("a rating is by a user or of a film that is not listed")
        films = self.movie_info.values()
        self.categories_dict = numbered(sorted({genre for film in films for genre in film.categories}))
        self.movie_title_dict = numbered(
            sorted({word for film in films for word in film.title.lower().split()})
        )
        is_test = np.random.RandomState(rand_seed).random_sample(len(rated)) < test_ratio
        self._ratings = list(compress(rated, is_test == (self.mode == "test")))

    def __getitem__(self, idx: int) -> tuple[Array, ...]:
        user, movie, rating = self._ratings[idx]
        (is_male, age, job), (title, genres) = self.user_info[user], self.movie_info[movie]
        genre_ids = [self.categories_dict[genre] for genre in genres]
        title_ids = [self.movie_title_dict[word] for word in title.lower().split()]
        return *id_arrays([[user], [not is_male], [age], [job], [movie], genre_ids, title_ids]), np.array(
            [rating]
        )

    def __len__(self) -> int:
        return len(self._ratings)
