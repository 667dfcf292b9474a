"""Splitting Ogg or MP3 files that were concatenated. libsndfile would stop at the end of the first."""

from __future__ import annotations

import io
import itertools
import re
import struct
from collections.abc import Iterator
from typing import BinaryIO

_OGG_PAGE = struct.Struct("<4sxB20xB")  # its mark, its flags and its number of segments
_BEGINS_STREAM = 2

_MP3_FRAME = re.compile(rb"\xff[\xe2\xe3\xf2\xf3\xfa\xfb]")
_XING_HEADER = re.compile(
    _MP3_FRAME.pattern + rb".{11,36}?(?:Xing|Info)\0\0\0[\3\7\13\17].{4}(.{4})", re.DOTALL
)
"""A first MP3 frame that gives the file's size, and its number of frames, at which decoding stops."""
_LONGEST_FRAME = 1441

_TAG = re.compile(rb"ID3...(....)|APETAGEX.{4}(....)|TAG", re.DOTALL)


def after_tag(data: bytes, start: int = 0) -> int:
    """Where the ID3 or APE tag at `start` ends; `start` if there is none."""
    if not (tag := _TAG.match(data, start)):
        return start
    if tag[1]:
        size = sum(byte << shift for byte, shift in zip(tag[1], (21, 14, 7, 0)))
        return tag.end() + size + (10 if data[start + 5] & 0x10 else 0)  # that flag announces a footer
    return start + (32 + int.from_bytes(tag[2], "little") if tag[2] else 128)


def _ogg_joins(data: bytes) -> Iterator[int]:
    """The offsets at which a chained stream begins.

    Streams that play together all have their first pages before any other page, so a first page that comes
    later starts a new file.
    """
    position, has_gone_on = 0, False
    while 0 <= (position := data.find(b"OggS\0", position)) <= len(data) - _OGG_PAGE.size:
        _, flags, segments = _OGG_PAGE.unpack_from(data, position)
        if flags & _BEGINS_STREAM and has_gone_on:
            yield position
        has_gone_on = not flags & _BEGINS_STREAM
        position += _OGG_PAGE.size
        position += segments + sum(data[position : position + segments])


def _mp3_joins(data: bytes) -> Iterator[int]:
    """The offsets at which a further MP3 file begins.

    The search ends at a file without a Xing header, since the decoder reads from there to the very end.
    """
    position = 0
    while (header := _XING_HEADER.match(data, position)) and (size := int.from_bytes(header[1], "big")):
        position += size
        while (end := after_tag(data, position)) > position:
            position = end
        is_more_than_a_miscount = len(data) - position > _LONGEST_FRAME or _XING_HEADER.match(data, position)
        if not (_MP3_FRAME.match(data, position) and is_more_than_a_miscount):
            return
        yield position


def split(stream: BinaryIO) -> Iterator[BinaryIO]:
    """The files that were concatenated to make `stream`, which must not start with a tag."""
    head = stream.read(4)
    stream.seek(0)
    if head != b"OggS" and not _MP3_FRAME.match(head):
        yield stream
        return
    data = stream.read()
    joins = _ogg_joins(data) if head == b"OggS" else _mp3_joins(data)
    for start, stop in itertools.pairwise([0, *joins, len(data)]):
        yield io.BytesIO(data[start:stop])
