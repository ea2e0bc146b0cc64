"""GEO's series matrix: lines that describe the samples, and then a table."""

from collections import defaultdict

import pandas as pd

from ..cells import Table, tidy
from ..choices import Choices

_FIELDS = ("geo_accession", "title", "source_name_ch1", "description", "platform_id")


def is_series_matrix(table: Table) -> bool:
    return any(line.cells[0] == "!Sample_geo_accession" for line in table.notes)


def layout(table: Table, choices: Choices) -> None:
    """Its table is a plain one, where there is any."""
    if is_series_matrix(table) and not table.first_rows:
        raise ValueError(
            f"{table.path} describes its samples but holds no values, as is usual for sequencing. "
            "Take the omic from the series' supplementary files, and give this file as the sample table."
        )


def samples(table: Table) -> pd.DataFrame:
    """A row for each sample; characteristics are written as "tag: value"."""
    columns: dict[str, dict[int, str]] = defaultdict(dict)
    for line in table.notes:
        field = line.cells[0].removeprefix("!Sample_")
        for i, cell in enumerate(tidy(cell).strip('"') for cell in line.cells[1:]):
            # One line may hold different tags for different samples.
            tag, _, value = cell.partition(":")
            if field.startswith("characteristics") and value:
                channel = field.removeprefix("characteristics").replace("_ch1", "")
                columns[tag.strip() + channel][i] = value.strip()
            elif field in _FIELDS:
                columns[field].setdefault(i, cell)
    return pd.DataFrame(columns).fillna("")
