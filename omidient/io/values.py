"""Parsing the numbers of a table, a block of rows at a time."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import chain, islice
from operator import iadd
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..wording import Argument, InputError, Message
from .cells import Table, tidy_all
from .lines import Line, TextLines
from .numbers import DECIMAL_REMEDY, MISSING_NUMBER, NumberFormat, is_number

# Larger omics come as .h5mu or Zarr.
MAX_VALUES = 1_000_000_000

BATCH_CELLS, BULK_CHARACTERS = 5_000, 2**23
# polars repays its loading from this many cells on, and its cost for each column up to this width.
LEAST_BULK_CELLS, MOST_BULK_COLUMNS = 200_000, 3_000


class Parsed(NamedTuple):
    line_numbers: Sequence[int]
    # The text of each column that describes the rows.
    labels: list[list[str]]
    values: np.ndarray


def parse_rows(table: Table, n_described: int, decimal: str | None) -> Parsed:
    """Read all rows of a table whose first `n_described` columns are text, and whose others are numbers."""
    glimpse = [cell for row in table.first_rows for cell in row.cells[n_described : n_described + 1000]]
    numbers = NumberFormat.of(glimpse, table.delimiter, decimal, str(table.path))
    gaps = Counter(cell for cell in glimpse[:5000] if cell and cell.lower() in MISSING_NUMBER)
    blocks, size = [], 0
    for block in _blocks(table, n_described, numbers, max(gaps, key=gaps.__getitem__, default="NA")):
        blocks.append(block)
        require_size(table.path, size := size + block.values.size)
    return Parsed(
        [*chain(*(block.line_numbers for block in blocks))],
        [tidy_all([*chain(*(block.labels[i] for block in blocks))]) for i in range(n_described)],
        np.concatenate([block.values for block in blocks]),
    )


def require_size(path: Path, n_values: int) -> None:
    if n_values > MAX_VALUES:
        raise ValueError(
            f"{path} has more than {MAX_VALUES:,} values, which is the limit. "
            "Keep its most variable features."
        )


def _blocks(table: Table, n_described: int, numbers: NumberFormat, gap: str) -> Iterator[Parsed]:
    yield from _by_cell(table, table.fitted(table.body), n_described, numbers)
    lines = table.rest
    regular = table.delimiter != " " and not table.unnamed and table.width <= MOST_BULK_COLUMNS
    if regular and isinstance(lines, TextLines):
        while True:
            text, line_numbers = lines.take(BULK_CHARACTERS)
            large = len(line_numbers) * table.width >= LEAST_BULK_CELLS
            if large and (bulk := _in_bulk(table, text, len(line_numbers), n_described, numbers, gap)):
                yield Parsed(line_numbers, *bulk)
                continue
            lines.put_back(text)
            if not large:
                break
            yield from _by_cell(table, table.fitted(islice(lines, len(line_numbers))), n_described, numbers)
    yield from _by_cell(table, table.fitted(lines), n_described, numbers)


def _in_bulk(
    table: Table, text: str, n_lines: int, n_described: int, numbers: NumberFormat, gap: str
) -> tuple[list[list[str]], np.ndarray] | None:
    """Parse regular lines quickly. Any others are left to `_by_cell`, which knows more and names faults."""
    import polars as pl

    if numbers.decimal == "," and "." in text:
        return None
    names = [str(i) for i in table.positions]
    described, measured = names[:n_described], names[n_described:]
    schema = dict.fromkeys(map(str, range(table.width)), pl.String) | dict.fromkeys(measured, pl.Float32)
    try:
        block = pl.read_csv(
            text.encode(),
            has_header=False,
            separator=table.delimiter,
            schema=schema,
            null_values=dict.fromkeys(measured, gap),
            decimal_comma=numbers.decimal == ",",
        )
    except pl.exceptions.PolarsError:
        return None
    # polars fills up a short line.
    short = block[str(table.width - 1)].has_nulls() and text.count(table.delimiter) != n_lines * (
        table.width - 1
    )
    if short or len(block) != n_lines:
        return None
    words = {
        name: block.drop_in_place(name).fill_null("") for name, kind in schema.items() if kind is pl.String
    }
    if block.columns != measured or any(
        cells.str.contains_any(['"', table.delimiter]).any() for cells in words.values()
    ):
        return None
    # Empty lines and comments are no rows.
    if next(iter(words.values())).str.contains(r"^(\s*$|[#!])").any():
        return None
    return [words[name].to_list() for name in described], block.to_numpy()


def _by_cell(table: Table, rows: Iterator[Line], n_described: int, numbers: NumberFormat) -> Iterator[Parsed]:
    # Parsing a row at a time would cost a narrow table half of its time.
    while batch := list(islice(rows, 1 + BATCH_CELLS // len(table.header))):
        try:
            values = numbers.parse(reduce(iadd, (row.cells[n_described:] for row in batch), []))
        except ValueError:
            columns = range(n_described, len(table.header))
            row, i = next((row, i) for row in batch for i in columns if not numbers.reads(row.cells[i]))
            raise not_a_number(table, row, i) from None
        labels = [[row.cells[i] for row in batch] for i in range(n_described)]
        yield Parsed([row.number for row in batch], labels, values.reshape(len(batch), -1))


def not_a_number(table: Table, row: Line, column: int) -> ValueError:
    cell, name = row.cells[column], table.header[column]
    remedy = Message(
        "write a number, or NA for what is missing. If the column holds no measurements, pass ",
        Argument("annotation", name),
        ".",
    )
    if cell.lstrip().startswith(("<", ">")):
        remedy = Message("write the limit itself, or NA.")
    elif is_number(cell):
        remedy = Message("write all numbers in one way, or ", DECIMAL_REMEDY)
    place = f"{table.path}, line {row.number}, column {name!r}"
    return InputError(f"{place}: cannot read {cell[:40]!r} as a number; ", remedy)
