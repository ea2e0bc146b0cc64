"""R's `serialize()` format, as "R Internals" describes it: version 2, in the machine's byte order.

It carries the records of `wire`, as reticulate would: a vector of length 1 is a scalar, a named list is a
dict, and a raw vector is a bytearray. Any other Python object stays here, and R gets a ticket for it.
"""

import os
import struct
from itertools import count
from typing import Any, BinaryIO

SYMBOL, PAIRS, STRING, LOGICAL, INTEGER, DOUBLE, TEXT, LIST, RAW = 1, 2, 9, 10, 13, 14, 16, 19, 24
PERSISTENT, NULL, SEEN_BEFORE = 247, 254, 255
HAS_ATTRIBUTES, HAS_TAG, LATIN_1, UTF_8 = 1 << 9, 1 << 10, 1 << 14, 1 << 15
# The format, the release of R that wrote it, and the first that can read it.
HEADER = b"B\n" + struct.pack("3i", 2, 0x040200, 0x020300)
VECTORS: dict[type, int] = {bool: LOGICAL, int: INTEGER, float: DOUBLE, str: TEXT}

lent: dict[str, object] = {}
_tickets = count()


def read(stream: BinaryIO) -> Any:
    stream.read(len(HEADER))
    return _Reader(stream).item()


def write(value: Any, stream: BinaryIO) -> None:
    stream.write(HEADER)
    _write_item(value, stream)


class _Reader:
    def __init__(self, stream: BinaryIO) -> None:
        self.stream = stream
        self.seen: list[Any] = []

    def integer(self) -> int:
        return struct.unpack("i", self.stream.read(4))[0]

    def length(self) -> int:
        short = self.integer()
        return short if short >= 0 else self.integer() << 32 | self.integer() & 0xFFFFFFFF

    def string(self) -> str:
        flags, size = self.integer(), self.integer()
        if size < 0:
            return "NA"
        text = self.stream.read(size)
        if flags & (LATIN_1 | UTF_8):
            return text.decode("utf-8" if flags & UTF_8 else "latin-1", "surrogateescape")
        return os.fsdecode(text)

    def item(self) -> Any:
        flags = self.integer()
        kind = flags & 0xFF
        if kind == NULL:
            return None
        if kind == SEEN_BEFORE:
            return self.seen[(flags >> 8) - 1]
        if kind == SYMBOL:
            self.seen.append(self.string())
            return self.seen[-1]
        if kind == PERSISTENT:
            self.stream.read(8)
            self.seen.append(lent[self.string()])
            return self.seen[-1]
        if kind == PAIRS:
            return {self.item(): self.item()} | (self.item() or {})
        values = self.vector(kind, self.length())
        names = (self.item() if flags & HAS_ATTRIBUTES else {}).get("names")
        if kind == LIST and names is not None:
            return dict(zip([names] if isinstance(names, str) else names, values, strict=True))
        return values[0] if kind not in (LIST, RAW) and len(values) == 1 else values

    def vector(self, kind: int, size: int) -> Any:
        if kind == RAW:
            self.stream.readinto(values := bytearray(size))  # type: ignore[attr-defined]
            return values
        if kind == DOUBLE:
            return list(struct.unpack(f"{size}d", self.stream.read(8 * size)))
        element = {
            LOGICAL: lambda: bool(self.integer()),
            INTEGER: self.integer,
            TEXT: self.string,
            LIST: self.item,
        }[kind]
        return [element() for _ in range(size)]


def _write_item(value: Any, stream: BinaryIO) -> None:
    if value is None:
        stream.write(_integers(NULL))
    elif isinstance(value, bytes | bytearray):
        stream.write(_start(RAW, len(value)))
        stream.write(value)
    elif isinstance(value, dict):
        _write_list(list(value.values()), stream, HAS_ATTRIBUTES)
        stream.write(_integers(PAIRS | HAS_TAG, SYMBOL) + _string("names"))
        stream.write(_vector(TEXT, list(value)) + _integers(NULL))
    elif kind := _kind(value):
        stream.write(_vector(kind, [value]))
    elif isinstance(value, list):
        kinds = set(map(_kind, value))
        if len(kinds) == 1 and (kind := kinds.pop()):
            stream.write(_vector(kind, value))
        else:
            _write_list(value, stream)
    else:
        ticket = str(next(_tickets))
        lent[ticket] = value
        stream.write(_integers(PERSISTENT, 0, 1) + _string(ticket))


def _kind(value: Any) -> int | None:
    return VECTORS.get(type(value)) or next((VECTORS[own] for own in VECTORS if isinstance(value, own)), None)


def _write_list(items: list[Any], stream: BinaryIO, flags: int = 0) -> None:
    stream.write(_start(LIST | flags, len(items)))
    for item in items:
        _write_item(item, stream)


def _vector(kind: int, values: list[Any]) -> bytes:
    if kind == TEXT:
        return _start(kind, len(values)) + b"".join(map(_string, values))
    return _start(kind, len(values)) + struct.pack(f"{len(values)}{'d' if kind == DOUBLE else 'i'}", *values)


def _string(text: str) -> bytes:
    encoded = text.encode("utf-8", "surrogateescape")
    return _integers(STRING | UTF_8, len(encoded)) + encoded


def _start(flags: int, length: int) -> bytes:
    return (
        _integers(flags, length) if length < 2**31 else struct.pack("2i2I", flags, -1, *divmod(length, 2**32))
    )


def _integers(*values: int) -> bytes:
    return struct.pack(f"{len(values)}i", *values)
