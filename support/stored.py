"""Reads the JSON files that users keep, in any format that loopkiln ever wrote."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from operator import methodcaller
from typing import Any, TypeVar

import msgspec

from support.errors import LoopkilnError

Record = TypeVar("Record")


@dataclass(frozen=True)
class _Versioned:
    """The one field that every stored file has."""

    format: int


def encode_stored(record: object) -> bytes:
    """Encodes a record as indented JSON."""
    plain_number = methodcaller("item")  # for numpy's scalars
    return msgspec.json.format(msgspec.json.encode(record, enc_hook=plain_number)) + b"\n"


def decode_stored(data: bytes, where: object, readers: Mapping[int, Callable[[Any], Record]]) -> Record:
    """Reads a stored file. `readers` make today's record of the parsed JSON, one for each format."""
    try:
        fields = msgspec.json.decode(data.decode("utf-8-sig"))
        if (stated := msgspec.convert(fields, _Versioned).format) not in readers:
            raise LoopkilnError(f"{where} has format {stated}, which needs a newer loopkiln")
        return readers[stated](fields)
    except (ValueError, msgspec.DecodeError, RecursionError, OverflowError) as error:
        raise LoopkilnError(f"{where} is damaged, or is not loopkiln's ({error})") from error


def convert_strictly(fields: Any, kind: type[Record]) -> Record:
    """Makes a record, and refuses unknown keys: what a misspelt one holds would be lost at the next write."""
    record = msgspec.convert(fields, kind)
    for key in _unknown_keys(fields, msgspec.to_builtins(record), "$"):
        raise ValueError(f"unknown key at `{key}`")
    return record


def _unknown_keys(given: Any, known: Any, place: str) -> Iterator[str]:
    if isinstance(given, dict):
        yield from (f"{place}.{key}" for key in given if key not in known)
        for key, value in given.items():
            yield from _unknown_keys(value, known.get(key), f"{place}.{key}")
    elif isinstance(given, list):
        for index, pair in enumerate(zip(given, known, strict=True)):
            yield from _unknown_keys(*pair, f"{place}[{index}]")
