"""Human gene ids of any common kind, as Entrez numbers."""

import re
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

DATA = Path(__file__).parent / "data"
# The mouse's Entrez ids start here; the lower ones went to human genes.
FIRST_OTHER_SPECIES = 11_287

# pandas writes 7157.0 for a number in a column with gaps.
_NUMBER = re.compile(r"(?:LOC)?(\d+)(?:\.0)?")
# A spreadsheet may save 7157 as 7,157 or 7.157 or 7 157.
_GROUPED = re.compile(r"[1-9]\d{0,2}([,.'\s])\d{3}(?:\1\d{3})*")
_VERSION = re.compile(r"(?<=^ENSG\d{11})\.\d+$")


def as_text(ids: list | pd.Series | pd.Index) -> pd.Series:
    """Ids as trimmed text, empty where missing. Entrez numbers in a column with gaps arrive as floats."""
    codes, distinct = pd.factorize(pd.Series(ids, dtype=object))
    texts = [f"{x:.0f}" if isinstance(x, float) and x.is_integer() else str(x).strip() for x in distinct]
    return pd.Series(np.array([*texts, ""], dtype=object)[codes], dtype=object)


def to_entrez(name: str, *, aliases: bool = True) -> str | None:
    """Recognise a symbol, an Entrez number, an Ensembl id, or several of them joined by "|".

    >>> [to_entrez(name) for name in ("TP53", "7157", "TP53|7157", "ENSG00000141510.17", "LFS1", "Trp53")]
    ['7157', '7157', '7157', '7157', '7157', None]
    """
    current, former = _lookups()
    if name in current:
        return current[name]
    if name.isdigit():
        return name
    # Two short ids in one cell look the same, so the number must be a known gene.
    if (grouped := _GROUPED.fullmatch(name)) and (digits := name.replace(grouped[1], "")) in _symbols():
        return digits
    parts = [_VERSION.sub("", part) for part in name.split("|")]
    for part in parts:
        if number := _NUMBER.fullmatch(part):
            return number[1]
    for lookup in (current, former) if aliases else (current,):
        for part in parts:
            if part in lookup:
                return lookup[part]
    return None


def to_symbol(entrez: str) -> str | None:
    return _symbols().get(entrez)


def as_numbers(ids: pd.Series) -> pd.Series:
    """The ids that are bare numbers; NaN for the others."""
    return ids.where(ids.str.fullmatch(r"[0-9]+(?:\.0)?").to_numpy(bool)).astype(float)


def are_human_entrez(numbers: np.ndarray) -> bool:
    """Whether distinct numbers are genes. Many a row or probe number is some gene's id by chance.

    >>> are_human_entrez(np.array([7157, 2099, 2064])), are_human_entrez(np.arange(1, 9000, 7))
    (True, False)
    """
    unknown, low = np.array([f"{number:.0f}" not in _symbols() for number in numbers]), numbers < 100_000
    unbroken = len(numbers) > 2 and np.ptp(numbers) == len(numbers) - 1
    # Few of the early ids have been withdrawn; among the late ones are many loci without a name.
    return bool(not unbroken and unknown[low].sum() <= 1 + 0.08 * low.sum() and unknown.mean() <= 0.5)


@cache
def _symbols() -> dict[str, str]:
    """Each known gene's first name: its symbol, if it has one."""
    return {entrez: name for name, entrez in reversed(_lookups()[0].items())}


@cache
def _lookups() -> list[dict[str, str]]:
    table = pd.read_csv(DATA / "human_genes.tsv.xz", sep="\t", dtype=str, keep_default_na=False)
    return [
        {name: entrez for entrez, names in table[["entrez", kind]].to_numpy() for name in names.split()}
        for kind in ("current", "aliases")
    ]
