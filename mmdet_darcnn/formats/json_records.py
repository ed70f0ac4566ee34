"""Files of JSON records, one a line or all in one array, decoded with a place for every message."""

import re
from collections.abc import Iterator
from io import TextIOWrapper
from pathlib import Path
from typing import Annotated

import msgspec

from mmdet_darcnn.errors import InputError
from mmdet_darcnn.formats import limits

Coordinate = Annotated[float, msgspec.Meta(ge=-limits.MAX_COORDINATE, le=limits.MAX_COORDINATE)]
Length = Annotated[float, msgspec.Meta(ge=0, le=limits.MAX_COORDINATE)]
DetectedBox = tuple[Coordinate, Coordinate, Length, Length]

_OPENING_BYTES = 1 << 16
FAILURES = (msgspec.DecodeError, UnicodeError, RecursionError)


def open_records(path: str | Path) -> TextIOWrapper:
    # Bytes that are not UTF-8 pass as escapes, so that they are reported with their line.
    return Path(path).open(encoding="utf-8-sig", errors="surrogateescape", buffering=_OPENING_BYTES)


def opening_keys(file: TextIOWrapper) -> set[bytes]:
    """The JSON keys near the start of a file, which tell its format. Consumes nothing."""
    return set(re.findall(rb'"(\w{1,32})"\s*:', file.buffer.peek()))  # type: ignore[attr-defined]


def read_records[Record](file: TextIOWrapper, kind: type[Record]) -> Iterator[tuple[str, Record]]:
    """Each record with its place: "val.odgt:12", or "val.json: record 12" in an array."""
    decoder = msgspec.json.Decoder(kind)
    number, first = 0, True
    while line := file.readline(limits.MAX_LINE_LENGTH + 1):
        number += 1
        if first and line.lstrip().startswith("["):
            yield from _read_array(file, line, number, decoder)
            return
        if len(line) > limits.MAX_LINE_LENGTH:
            raise InputError(
                f"{file.name}:{number}: the line is over the limit of {limits.MAX_LINE_LENGTH:,} characters"
            )
        if not line.isspace():
            first = False
            place = f"{file.name}:{number}"
            try:
                record = decoder.decode(line)
            except FAILURES as error:
                raise explain(error, line.rstrip(), file.name, number, place) from None
            yield place, record


def _read_array[Record](
    file: TextIOWrapper, start: str, line: int, decoder: msgspec.json.Decoder[Record]
) -> Iterator[tuple[str, Record]]:
    pieces, length = [start], len(start)
    while piece := file.read(1 << 24):
        pieces.append(piece)
        length += len(piece)
        if length > limits.MAX_ARRAY_LENGTH:
            raise InputError(
                f"{file.name}: the array is over the limit of {limits.MAX_ARRAY_LENGTH:,} characters; "
                "write one record a line"
            )
    text = "".join(pieces)
    del pieces
    place = file.name
    try:
        for number, raw in enumerate(msgspec.json.decode(text, type=list[msgspec.Raw]), 1):
            place = f"{file.name}: record {number}"
            yield place, decoder.decode(raw)
    except FAILURES as error:
        raise explain(error, text.rstrip(), file.name, line, place) from None


def explain(error: Exception, text: str, name: str, first_line: int, place: str) -> InputError:
    """Word a decoder's failure on `text`, which starts at `first_line` of the file `name`."""
    if isinstance(error, msgspec.ValidationError):
        return InputError(f"{place}: {error}".replace("`$.", "`"))
    if isinstance(error, RecursionError):
        return InputError(f"{place}: the JSON is nested too deeply")
    if isinstance(error, UnicodeError):
        at, problem = getattr(error, "start", 0), "this is not UTF-8 text; save the file as UTF-8"
    elif byte := re.search(r"\(byte (\d+)\)", str(error)):
        at = len(text.encode()[: int(byte[1])].decode(errors="ignore"))
        near = text[max(at - 20, 0) : at + 20]
        if re.search("NaN|Infinity", near):
            problem = f"NaN or Infinity near {near!r}; every number must be finite"
        else:
            problem = f"not JSON near {near!r}; expected one whole record a line, or one array of them"
    else:
        at, problem = len(text), "the record stops short; is the file cut off, or a record split over lines?"
    line = first_line + text.count("\n", 0, at)
    column = at - text.rfind("\n", 0, at)
    return InputError(f"{name}:{line}: column {column}: {problem}")
