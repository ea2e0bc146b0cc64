"""Tables of statistics, such as those of a differential analysis, as lists to rank genes by."""

import os

import numpy as np
import pandas as pd
from scipy import special

from ...cohort import quoted
from ...genes.ids import as_text
from ...io.cells import read_cells
from ...wording import InputError, Option
from .files import named_columns

Statistics = pd.DataFrame | pd.Series | str | os.PathLike[str]

# Column names in order of preference; the later ones are those of limma, DESeq2, edgeR and scanpy.
ROLES = {
    "feature": ("feature", "names", "gene", ""),
    "statistic": ("statistic", "t", "stat", "scores", "logfc", "log2foldchange"),
    "pvalue": ("pvalue", "p.value", "pvals"),
    **{name: (name,) for name in ("group", "omic", "alteration")},
}


def read_statistics(source: Statistics, omic: str, features: pd.Index) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The statistics, and the z-scores that they amount to, as lists x `features`, with gaps."""
    if isinstance(source, pd.Series):
        source = source.to_frame("statistic")
    table = source if isinstance(source, pd.DataFrame) else read_cells(source)
    given = named_columns(table, ROLES)
    if "statistic" not in given:
        raise InputError(
            Option("statistics"),
            f" needs the columns 'feature' and 'statistic', but has {quoted(table.columns, most=10)}.",
        )
    names = as_text(given.get("group", ["statistic"] * len(table))).replace("", "statistic")
    if "alteration" in given:
        names = (names + " " + as_text(given["alteration"])).str.strip()
    ids = as_text(given.get("feature", table.index))
    rows = pd.DataFrame({"list": names, "feature": features.get_indexer_for(pd.Index(ids))})
    for role in given.keys() & {"statistic", "pvalue"}:
        rows[role] = pd.to_numeric(given[role].astype(object), errors="coerce").to_numpy(float)
    ours = as_text(given.get("omic", [omic] * len(table))) == omic
    rows = rows[ours & (rows["feature"] >= 0) & rows["statistic"].notna()]
    if len(rows) < max(ours.sum() / 10, 1):
        raise InputError(
            Option("statistics"),
            f" has a number for only {rows['feature'].nunique():,} features of {omic!r}. Its features look "
            f"like {quoted(ids, most=3)}, and the omic's like {quoted(features, most=3)}.",
        )
    if len(twice := rows[rows.duplicated(["list", "feature"])]):
        raise InputError(
            Option("statistics"),
            f" has several rows for {quoted(features[twice['feature']].unique(), most=3)}. Name each "
            "comparison in a column 'group'.",
        )
    if np.isinf(rows["statistic"]).any() or ("pvalue" in rows and (abs(rows["pvalue"] - 0.5) > 0.5).any()):
        raise InputError(Option("statistics"), " needs finite statistics, and p-values from 0 to 1.")
    if (rows["statistic"] >= 0).all():
        raise InputError(Option("statistics"), " needs signed statistics, such as t, but none is negative.")

    if "pvalue" in rows:
        z = np.copysign(special.ndtri(rows["pvalue"].clip(1e-300) / 2), rows["statistic"])
        rows["z"] = z.fillna(rows["statistic"])
    else:
        # The statistics are in unknown units, so their own spread has to stand for chance.
        rows["z"] = rows["statistic"] / rows.groupby("list")["statistic"].transform("std")
    wide = rows.pivot(index="list", columns="feature").reindex(rows["list"].unique())
    statistic, z_scores = (
        pd.DataFrame(wide[name]).reindex(columns=range(len(features))) for name in ("statistic", "z")
    )
    return statistic, z_scores
