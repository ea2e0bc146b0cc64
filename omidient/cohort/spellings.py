"""Classes that differ only in how they are written: letter case, spaces and a closing full stop."""

import re
import unicodedata

import pandas as pd

# In ids and in genotypes such as Aa, letter case may tell two things apart.
_ID_COLUMN = re.compile(r"(?:^|[\W_])(?i:id)$|[a-z]I[Dd]$|(?i:barcode)")
_HETEROZYGOUS = re.compile(r"(?=[A-Z][a-z])(?i:(.)\1)")
_MOST_CLASSES = 100


def respellings(labels: pd.Series) -> dict[str, str]:
    """Map each class to the commonest one that differs from it only in its way of writing."""
    if len(counts := labels.value_counts().loc[lambda count: count > 0]) > _MOST_CLASSES:
        return {}
    classes = sorted((-count, label) for label, count in counts.items() if isinstance(label, str))
    if _ID_COLUMN.search(str(labels.name)) or any(_HETEROZYGOUS.fullmatch(label) for _, label in classes):
        return {}
    usual: dict[str, str] = {}
    spelling = {label: usual.setdefault(_class_key(label), label) for _, label in classes}
    return {label: new for label, new in spelling.items() if label != new}


def spelt_like(labels: list[str], known: list[str]) -> list[str]:
    """Each label as one of the `known` classes writes it, if just one does.

    >>> spelt_like(["male", "AA", "other"], ["Male", "Aa", "aa"])
    ['Male', 'AA', 'other']
    """
    keys = [_class_key(name) for name in known]
    usual = {key: name for key, name in zip(keys, known, strict=True) if keys.count(key) == 1}
    return [usual.get(_class_key(label), label) for label in labels]


def _class_key(label: str) -> str:
    """What all the spellings of a class share.

    >>> _class_key("Stage  II.") == _class_key("stageII"), _class_key("1 2") == _class_key("12")
    (True, False)
    """
    plain = unicodedata.normalize("NFKC", label).strip()
    return re.sub(r"(?<!\d) | (?!\d)|(?<=[^\W\d])\.$", "", plain).casefold()
