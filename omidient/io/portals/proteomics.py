"""Mass spectrometry: MaxQuant, DIA-NN, Spectronaut, FragPipe and Proteome Discoverer."""

import re

import fastnumbers
import numpy as np
import pandas as pd

from ..cells import Table, plain

# Measures in order of preference, the normalised first. A 0 among intensities means "not quantified".
OWN_MEASURES = (
    *("Reporter intensity corrected", "Reporter intensity", "Ratio H/L normalized", "Ratio H/L"),
    *("LFQ intensity", "MaxLFQ Intensity", "PG.MaxLFQ", "PG.Normalised", "PG.Quantity", "PG.MS2Quantity"),
    *("PG.MS1Quantity", "PEP.Quantity", "EG.TotalQuantity (Settings)", "Abundances (Normalized)"),
)
INTENSITIES = (
    *(*OWN_MEASURES, "Razor Intensity", "Intensity", "iBAQ", "PG.IBAQ", "Abundance", "Top3"),
    *("Unique Intensity", "Total Intensity", "MaxLFQ Unique Intensity", "MaxLFQ Total Intensity"),
)
AREAS = ("Peak area", "Area")
COUNTS = ("Spectral Count", "MS/MS count", "Unique Spectral Count", "Total Spectral Count")
OTHER_MEASURES = (
    *("Peptides", "Unique peptides", "Razor + unique peptides", "Peptide counts", "Sequence coverage"),
    *("Reporter intensity count", "Ratio H/L count", "Ratio H/L variability", "Ratio H/L iso-count"),
    *("Ratio H/L type", "Abundances (Scaled)", "Abundances (Grouped)", "Abundances Count", "Abundance Ratio"),
)
# The columns of a long report.
RUNS = ("Run", "R.FileName", "File.Name", "Raw file")
PROTEINS = (
    "Protein.Group",
    "PG.ProteinGroups",
    "PG.ProteinAccessions",
    "Protein IDs",
    "Protein ID",
    "Protein",
)
FLAGS = ("Reverse", "Potential contaminant", "Contaminant", "Only identified by site", "Decoy")

_MARKS = (
    *PROTEINS[:4],
    "Majority protein IDs",
    "Leading proteins",
    "Protein Probability",
    "Protein FDR Confidence",
)
_DECOY = re.compile(
    r"^(?:sp\|)?(?:REV__|CON__|rev_(?:sp|tr)\||contam_|Cont_[A-Z]|cRAP-|DECOY_)", re.MULTILINE
)
# MaxQuant's references to its other tables.
_REFERENCES = re.compile(r"(peptide|evidence|msms|site)ids|bestmsms|peptideisrazor")


def is_protein_table(table: Table) -> bool:
    return table.find(*_MARKS) is not None or {"Accession", "# PSMs"} <= set(table.header[:100])


def is_own_measure(table: Table, measure: str) -> bool:
    """Whether `measure` is surely one of mass spectrometry, and no part of a sample's name."""
    usual = (*OWN_MEASURES, *INTENSITIES, *COUNTS) if is_protein_table(table) else OWN_MEASURES
    return plain(measure) in map(plain, usual)


def holds_intensities(table: Table) -> bool:
    """Whether a protein table that names no measure has intensities, and not ratios or spectral counts."""
    if not is_protein_table(table):
        return False
    values = fastnumbers.try_array(
        [cell for row in table.first_rows for cell in row.cells[-100:]], on_fail=np.nan
    )
    values = values[np.isfinite(values) & (values != 0)]
    if not len(values) or values.min() < 0:
        return False
    return bool(np.median(values) > (1000 if (values % 1 == 0).all() else 10))


def id_first(table: Table, described: list[int]) -> list[int]:
    """The annotation that is worth keeping, led by the column of ids."""
    kept = [i for i in described if i == described[0] or not _REFERENCES.search(plain(table.header[i]))]
    # Proteome Discoverer starts with its own bookkeeping, and Spectronaut with any column that was ticked.
    peptides = table.find(
        "Sequence", "Peptide Sequence", "Modified sequence", "EG.PrecursorId", "PEP.StrippedSequence"
    )
    ids = table.find("Protein IDs", "PG.ProteinGroups", "Accession") if peptides is None else peptides
    return sorted(kept, key=lambda i: i != ids)


def true_samples(samples: dict[int, str]) -> dict[int, str]:
    """Leave out MaxQuant's parts of a sample (P1___2, H P1) and sums of a channel, and Spectronaut's [1]."""
    names = set(samples.values())
    channels = {name.partition(" ")[0] for name in names if " " in name}
    return {
        i: re.sub(r"^\[\d+\] ", "", name)
        for i, name in samples.items()
        if not re.search(r"___\d$", name)
        and not (name in channels and (name.isdigit() or name in "LMH"))
        and not (name[:2] in ("L ", "M ", "H ") and name[2:] in names)
    } or samples


def decoys(features: pd.DataFrame) -> np.ndarray:
    """Flag the decoys and contaminants of a search, by their ids or their annotation."""
    flagged = np.zeros(len(features), bool)
    if _DECOY.search("\n".join(features.index.tolist())):
        flagged |= [bool(_DECOY.match(name)) for name in features.index]
    for name, cells in features.items():
        if plain(str(name)) in map(plain, FLAGS):
            flagged |= cells.astype(str).str.lower().isin(["+", "true", "1"]).to_numpy()
    return flagged
