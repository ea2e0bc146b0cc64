"""A cBioPortal study: a folder in which a meta file describes each data file."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from ...cohort import UNKNOWN, quoted
from ...wording import Argument, InputError, Option
from ..cells import open_table, read_cells
from ..choices import FEATURES_IN_ROWS, Choices, report
from ..layouts import find_layout
from ..lines import read_text
from ..omic_table import OmicTable, parse
from . import maf

# The omic of each profile, by a pattern over "alteration type, datatype, stable id".
_OMICS = {
    "mutations": r"MUTATION_EXTENDED,",
    "cna": r"COPY_NUMBER_ALTERATION,(DISCRETE|CONTINUOUS|LOG2)",
    "mirna": r"(MRNA|MICRO_RNA)_EXPRESSION,[^,]*,mirna",
    "mrna": r"MRNA_EXPRESSION,",
    "methylation": r"METHYLATION,|GENERIC_ASSAY,[^,]*,methylation",
    "rppa": r"PROTEIN_LEVEL,[^,]*,rppa",
    "protein": r"PROTEIN_LEVEL,",
    "phosphoprotein": r"GENERIC_ASSAY,[^,]*,phospho",
}
Fields = dict[str, str]


def _fields(path: Path) -> Fields:
    pairs = (line.partition(":") for line in read_text(path).splitlines())
    return {key.strip(): value.strip() for key, _, value in pairs}


@dataclass(frozen=True)
class Study:
    folder: Path

    @cached_property
    def profiles(self) -> dict[Path, Fields]:
        """The description of each data file that is there."""
        paths = sorted({*self.folder.glob("meta_*.txt"), *self.folder.glob("*_meta.txt")})
        metas = [_fields(path) for path in paths if _is_small(path)]
        files = ((self.folder / Path(meta.get("data_filename", "")).name, meta) for meta in metas)
        return {file: meta for file, meta in files if file.is_file()}

    @property
    def clinical(self) -> list[Path]:
        kinds = ("SAMPLE_ATTRIBUTES", "PATIENT_ATTRIBUTES")
        return [
            file for kind in kinds for file, meta in self.profiles.items() if meta.get("datatype") == kind
        ]

    @cached_property
    def omics(self) -> dict[str, list[Path]]:
        """Each omic's files, the preferred first: not z-scores, discrete calls, then the largest."""
        found: dict[str, list[Path]] = {}
        for file, meta in self.profiles.items():
            kind = ",".join(meta.get(key, "") for key in ("genetic_alteration_type", "datatype", "stable_id"))
            if omic := next((omic for omic, pattern in _OMICS.items() if re.match(pattern, kind)), None):
                found.setdefault(omic, []).append(file)

        def rank(file: Path) -> tuple[bool, bool, int]:
            datatype = self.profiles[file].get("datatype", "")
            return datatype == "Z-SCORE", not datatype.startswith("DISCRETE"), -file.stat().st_size

        return {omic: sorted(files, key=rank) for omic, files in found.items()}

    def file_of(self, omic: str, measure: str | None) -> Path:
        if omic not in self.omics:
            raise ValueError(
                f"The study {self.folder} has no omic {omic!r}. It has {quoted(self.omics, most=9)}."
            )
        by_id = {self.profiles[file].get("stable_id", file.name): file for file in self.omics[omic]}
        if (chosen := measure or next(iter(by_id))) not in by_id:
            raise InputError(
                f"{self.folder} has no {measure!r} for {omic!r}. Name one of {quoted(by_id)} in ",
                Option("measure"),
                ".",
            )
        if others := [name for name in by_id if name != chosen]:
            report(
                by_id[chosen],
                f"read as {omic!r}; ",
                Argument("measure", {omic: others[0]}),
                " reads another profile.",
            )
        return by_id[chosen]

    def report_unread(self) -> None:
        used = {file for files in (self.clinical, *self.omics.values()) for file in files}
        if unread := [
            file.name for file, meta in self.profiles.items() if "stable_id" in meta and file not in used
        ]:
            report(self.folder, f"left out {quoted(unread)}. To read such a file, name it as an omic.")

    def read(self, file: Path, choices: Choices) -> OmicTable:
        cells, meta = open_table(file), self.profiles[file]
        if meta.get("datatype") == "MAF":
            maf.require_maf(cells)
        layout, choices = find_layout(cells, choices)
        table = parse(replace(layout, orientation=FEATURES_IN_ROWS, skip_nameless=True), choices)
        if meta.get("datatype") == "MAF":
            table = self._with_unmutated(table)
        calls = meta.get("datatype", "").startswith(("MAF", "DISCRETE")) and "zeros" not in choices.verbatim
        return self._within_panels(table, meta) if calls else table

    def _with_unmutated(self, table: OmicTable) -> OmicTable:
        """Add the samples that were sequenced, and in which nothing was found."""
        lists = [_fields(path) for path in sorted(self.folder.glob("case_lists/*.txt"))]
        sequenced = [cases for cases in lists if cases.get("stable_id", "").endswith("_sequenced")]
        listed = [name for cases in sequenced for name in cases.get("case_list_ids", "").split("\t")]
        panels = self._panels(self.profiles[table.path])
        listed = [name.strip() for name in listed if name.strip()] or panels.index.tolist()
        if not len(added := pd.Index(listed).unique().difference(table.columns, sort=False)):
            return table
        report(
            table.path, f"{len(added):,} samples were sequenced but have no variant, so their genes are 0."
        )
        columns = table.columns.append(added)
        return replace(table, columns=columns, values=np.pad(table.values, ((0, 0), (0, len(added)))))

    def _panels(self, meta: Fields) -> pd.Series:
        """The panel of each sample that has one; the others were profiled for all genes."""
        for file, own in self.profiles.items():
            if own.get("datatype") == "GENE_PANEL_MATRIX" and meta.get("stable_id") in (
                cells := read_cells(file)
            ):
                panels = cells[meta["stable_id"]].set_axis(cells.iloc[:, 0].tolist())
                return panels[~panels.str.lower().isin(UNKNOWN) & ~panels.index.duplicated()]
        return pd.Series([], dtype=object)

    def _within_panels(self, table: OmicTable, meta: Fields) -> OmicTable:
        """A gene that is not on a sample's panel was not looked at."""
        panels = self._panels(meta).reindex(table.columns).fillna(meta.get("gene_panel", "")).to_numpy()
        described = [_fields(path) for path in sorted(self.folder.rglob("*panel*.txt")) if _is_small(path)]
        genes = {
            panel.get("stable_id"): panel["gene_list"].split() for panel in described if "gene_list" in panel
        }
        used = sorted(
            {panel for panel in panels if not re.fullmatch(r"|W[XEG]S(/WGS)?", panel, re.IGNORECASE)}
        )
        if (absent := [panel for panel in used if panel not in genes]) and len(set(panels)) > 1:
            raise InputError(
                f"The samples of {table.path} were sequenced on several gene panels, but the study lacks "
                f"the genes of {quoted(absent)}. Copy their files from cBioPortal's datahub "
                "(reference_data/gene_panels) into its folder, or count every gene as covered with ",
                Argument("verbatim", "zeros"),
                ".",
            )
        unseen, symbols = (
            np.zeros(table.values.shape, bool),
            table.rows.index.str.partition("|").get_level_values(0),
        )
        for panel in set(used) - set(absent):
            unseen[np.ix_(~symbols.isin(genes[panel]), panels == panel)] = True
        if (unseen := unseen & (table.values == 0)).any():
            report(
                table.path,
                f"{unseen.sum():,} values lie outside their sample's gene panel, and are missing.",
                undo="zeros",
            )
        return replace(table, values=np.where(unseen, np.float32("nan"), table.values))


def _is_small(path: Path) -> bool:
    return path.is_file() and path.stat().st_size < 1_000_000


def study_in(folder: Path) -> Study | None:
    return study if (study := Study(folder)).profiles else None
