"""Tables with a tile for each sample and row."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from mudata import MuData

from ...cohort import as_classes, as_names, quoted, sample_column, whole_number
from ...cohort.calls import COPY_NUMBER, alterations
from ...plotting.colours import CALLS
from ...plotting.columns import ordered
from ...plotting.features import call_labels, scaled_values, shown_samples, z_scores
from ...results import DEFAULT_LATENT, Fit
from ...results.sampling import groups_in_use
from ...wording import InputError, NotApplicableError
from ..subtyping.markers import find_markers
from .tracks import PANEL, grouping, tiles, track_names, tracks

N_ROWS, N_CANDIDATES = 48, 200
# Neighbours on a chromosome would fill a panel with one row.
MAX_CORRELATION, MAX_OVERLAP = 0.95, 0.7
MAX_SAMPLES = 1000
MAX_NAMED = 20
MUTATION_HEIGHT = 0.45


def heatmap(
    mdata: MuData,
    *,
    clinical: Sequence[str] | None = None,
    omics: Sequence[str] | None = None,
    n_features: int | None = None,
    groupby: str | None = None,
    use_rep: str = DEFAULT_LATENT,
) -> pd.DataFrame:
    """Clinical tracks, then each omic's strongest markers, for at most 1,000 samples in order of group.

    Columns: `panel`, `row`, `group`, `position`, `sample`; `z` for a measurement, or else a `label` with its
    `colour`, `height`, heading in the `key` and number as an `entry` there; `unnamed`, `note`.
    """
    fit, names = Fit.behind(mdata, use_rep), as_names(omics) or list(mdata.mod)
    title, labels, colours = grouping(mdata, groups_in_use(mdata, use_rep, groupby), use_rep)
    n_each = (
        max(N_ROWS // len(names), 4)
        if n_features is None
        else whole_number("n_features", n_features, least=1)
    )
    markers = find_markers(mdata, use_rep, labels, N_CANDIDATES + n_each, 0, names)
    if markers.empty:
        raise NotApplicableError("No feature can be compared between these groups.")
    shown, rows = (
        track_names(mdata, clinical, title, labels),
        shown_samples(mdata.obs_names, labels, MAX_SAMPLES),
    )
    # Within a group, samples that lack the same omics stand together, and then those alike in a track.
    keys = [labels.codes, *(~fit.omic(name).present for name in names)]
    keys += [as_classes(sample_column(mdata, name)).codes for name in shown]
    rows = rows[np.lexsort(np.array(keys)[::-1, rows])]
    parts = [tiles(PANEL, title, labels[rows], colours), *tracks(mdata, shown, rows, use_rep)]
    for name in (name for name in names if name in set(markers["omic"])):
        # Each group's best comes before any second best.
        best = markers[markers["omic"] == name].sort_values("rank", kind="stable").drop_duplicates("feature")
        values, calls = scaled_values(fit, name, best["feature"], rows), alterations(name, fit.omic(name))
        scores = z_scores(values)
        chosen = best.reset_index(drop=True).iloc[_distinct(scores, n_each, MAX_CORRELATION)]
        chosen = chosen.assign(
            group=labels.categories.get_indexer(pd.Index(chosen["subtype"])), low=chosen["effect"] < 0
        )
        chosen = chosen.sort_values(["group", "low"], kind="stable")
        for column, feature in zip(chosen.index, chosen["feature"], strict=True):
            parts.append(
                tiles(name, feature, call_labels(values[:, column], calls), CALLS)
                if calls
                else pd.DataFrame(
                    {"panel": name, "row": feature, "position": range(len(rows)), "z": scores[:, column]}
                )
            )
    return _joined(mdata, parts, labels, rows)


def _distinct(scores: np.ndarray, most: int, limit: float) -> list[int]:
    """The first columns that do not repeat an earlier one."""
    centred = np.nan_to_num(scores)
    unit, kept = centred / np.linalg.norm(centred, axis=0).clip(1e-12), list[int]()
    for column in range(unit.shape[1]):
        if len(kept) < most and (np.abs(unit[:, column] @ unit[:, kept]) < limit).all():
            kept.append(column)
    return kept


def oncoprint(
    mdata: MuData,
    *,
    features: Sequence[str] | None = None,
    n_features: int = 20,
    clinical: Sequence[str] | None = None,
    omics: Sequence[str] | None = None,
    groupby: str | None = None,
    use_rep: str = DEFAULT_LATENT,
) -> pd.DataFrame:
    """Clinical tracks, then each gene's calls, for at most 1,000 samples. The columns are `heatmap`'s."""
    calls = _calls(Fit.behind(mdata, use_rep), as_names(omics))
    title, labels, colours = grouping(mdata, groupby, use_rep)
    labels = labels.copy()
    labels[pd.concat(calls.values(), axis=1).isna().all(axis=1).to_numpy()] = np.nan
    calls = {kind: table[labels.notna()].reindex(table.index) for kind, table in calls.items()}
    genes = list(dict.fromkeys(as_names(features))) or _commonest(
        calls, whole_number("n_features", n_features, least=1)
    )
    if unknown := [gene for gene in genes if not any(gene in table for table in calls.values())]:
        raise InputError(f"There are no calls for {quoted(unknown)}.")
    # Kinds x samples x genes.
    values = np.array([table.reindex(columns=genes) for table in calls.values()], float)
    altered, measured = (np.abs(values) > 0).any(axis=0), ~np.isnan(values).all(axis=0)
    shares = altered.sum(axis=0) / np.maximum(measured.sum(axis=0), 1)
    order = np.arange(len(genes)) if features else np.argsort(-shares, kind="stable")
    rows = shown_samples(mdata.obs_names, labels, MAX_SAMPLES)
    # The staircase: by group, then by the first gene, then by the second.
    rows = rows[np.lexsort(np.vstack([labels.codes, ~altered.T[order]])[::-1, rows])]
    parts = [tiles(PANEL, title, labels[rows], colours)] if title else []
    parts += tracks(mdata, track_names(mdata, clinical, title, labels), rows, use_rep)
    for gene in order:
        row, own = f"{genes[gene]}  {shares[gene]:.0%}", dict(zip(calls, values[:, rows, gene], strict=True))
        ground = np.where(measured[rows, gene], np.nan_to_num(own.get("copy number", 0)), np.nan)
        parts.append(tiles("Alterations", row, call_labels(ground, COPY_NUMBER), CALLS))
        for kind in sorted(own.keys() - {"copy number"}):
            marks = tiles("Alterations", row, call_labels(own[kind], {1: kind}), CALLS)
            parts.append(marks[marks["label"] == kind].assign(height=MUTATION_HEIGHT))
    return _joined(mdata, parts, labels, rows)


def _calls(fit: Fit, names: list[str]) -> dict[str, pd.DataFrame]:
    """Samples x genes, of mutations and of copy number. Where there are deep calls, only those count."""
    found: dict[str, pd.DataFrame] = {}
    for name in names or fit.mdata.mod:
        if kinds := alterations(name, omic := fit.omic(name)):
            table = pd.DataFrame(omic.values, columns=omic.features)
            if np.abs(omic.extremes).max() == 2:
                table = table.mask(table.abs() == 1, 0)
            kind = "copy number" if kinds == COPY_NUMBER else kinds[1]
            if kind in found:
                both = [
                    own.reindex(columns=table.columns.union(found[kind].columns))
                    for own in (table, found[kind])
                ]
                table = both[0].mask(both[0].isna() | (both[1].abs() > 0), both[1])
            found[kind] = table
        elif names:
            raise InputError(f"Omic {name!r} holds no calls: neither 0 and 1, nor copy numbers from -2 to 2.")
    if not found:
        raise NotApplicableError("No omic holds calls: mutations as 0 and 1, or copy numbers from -2 to 2.")
    return found


def _commonest(calls: dict[str, pd.DataFrame], most: int) -> list[str]:
    """The genes that are altered most often. Of those that gain or lose together, one stands for all."""
    counts = [(table.abs() > 0).sum().sort_index().nlargest(20 * most) for table in calls.values()]
    for place, (kind, table) in enumerate(calls.items()):
        if kind == "copy number":
            hits = (table[counts[place].index].abs() > 0).to_numpy(float)
            counts[place] = counts[place].iloc[_distinct(hits, most, MAX_OVERLAP)]
    return list(pd.concat(counts).groupby(level=0).sum().nlargest(most).index)


def _joined(
    mdata: MuData, parts: list[pd.DataFrame], labels: pd.Categorical, rows: np.ndarray
) -> pd.DataFrame:
    table = ordered(pd.concat(parts), "panel", "row")
    table = table.reindex(columns=["panel", "row", "position", "z", "label", "colour", "height"])
    of_omics, own = table["panel"] != PANEL, rows[table["position"]]
    unknown = of_omics & table["label"].isna() & table["z"].isna()
    table = table.astype({"label": object, "colour": object}).fillna({"height": 1})
    table.loc[unknown, ["label", "colour"]] = "not measured", CALLS["not measured"]
    # The key lists the calls in one order, whichever row has them first.
    turn = table["label"].map({call: turn for turn, call in enumerate(CALLS)}).where(of_omics, -1)
    table["key"] = table["row"].astype(str).mask(of_omics, "Omics").where(table["label"].notna())
    table["entry"] = (
        table.assign(turn=turn)
        .sort_values("turn", kind="stable")
        .groupby(["key", "label"], sort=False)
        .ngroup()
    )
    panels = table.groupby("panel", observed=True)
    return table.assign(
        unnamed=(panels["row"].transform("nunique") > MAX_NAMED) & (panels["z"].transform("count") > 0),
        group=labels[own].remove_unused_categories(),
        sample=mdata.obs_names[own].astype(str),
        note=f"A random {len(rows):,} of {n:,} samples." if (n := labels.notna().sum()) > len(rows) else "",
    )
