"""What defines a subtype, in whichever omic that is."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import norm

from ...cohort import Omic
from ...cohort.calls import COPY_NUMBER, alterations
from ...cohort.scales import glimpse
from ...plotting.columns import classes, short
from ...results.findings import Findings
from ...stats.pvalues import FDR

COPY_NUMBER_NAMES = re.compile(r"cnv|(?<![a-z])s?cna?(?![a-z])|copy|gistic", re.IGNORECASE)
# To name a subtype, a marker needs a large effect; a mutation, this difference in frequency too.
LARGE_EFFECT, LEAST_SHARE = 0.8, 0.25
N_OMICS, N_FEATURES = 3, 4
MOST_SAMPLES = 10_000


@dataclass(frozen=True)
class Signature:
    # Such as "CDKN2A loss, EGFR high"; empty if no marker is strong.
    title: str
    # The features under each heading, such as "Low mrna", the strongest omic first.
    lines: dict[str, list[str]]


def clear_markers(findings: Findings, markers: pd.DataFrame) -> pd.DataFrame:
    """The markers that are stronger than random labels would give, and at least each subtype's best.

    This is no test: it only keeps out the omics that have nothing to do with a subtype.
    """
    markers = markers.astype(dict.fromkeys(["subtype", "omic", "feature"], str))
    labels, kept = classes(findings.mdata, None, findings.use_rep)[0], []
    for name, own in markers.groupby("omic"):
        omic = findings.fit.omic(str(name))
        sizes = labels[omic.present].value_counts()
        error = np.sqrt(1 / sizes + 1 / (sizes.sum() - sizes)).rename(str).to_dict()
        chance = norm.isf(FDR / 2 / omic.shape[1]) * own["subtype"].map(error)
        kept += list(own.index[own["cohens_d"].abs() >= chance])
    best = markers["cohens_d"].abs().groupby(markers["subtype"]).idxmax()
    return markers[markers.index.isin([*kept, *best])]


def signature(findings: Findings, subtype: str, markers: pd.DataFrame) -> Signature:
    markers = markers[markers["subtype"] == subtype]
    markers = markers.sort_values("cohens_d", key=np.abs, ascending=False, kind="stable")
    members = np.asarray(classes(findings.mdata, None, findings.use_rep)[0] == subtype)
    names, lines = {}, dict[str, list[str]]()
    for name in markers["omic"].unique()[:N_OMICS]:
        omic, own = findings.fit.omic(name), markers[markers["omic"] == name]
        states = list(_states(name, omic, own, members))
        for feature, state in zip(own["feature"], states, strict=True):
            heading = (
                f"{state.capitalize()} {short(name, 16)}" if state in ("high", "low") else state.capitalize()
            )
            lines[heading] = [*lines.get(heading, []), feature][:N_FEATURES]
        best, rare = (
            own.iloc[0],
            len(alterations(name, omic)) == 1 and abs(own["effect"].iloc[0]) < LEAST_SHARE,
        )
        if abs(best["cohens_d"]) >= LARGE_EFFECT and not rare:
            names[f"{short(best['feature'], 20)} {states[0]}"] = None
    return Signature(", ".join(list(names)[:2]), lines)


def _states(name: str, omic: Omic, markers: pd.DataFrame, members: np.ndarray) -> Iterator[str]:
    """What each marker is in the subtype. Fewer copies than the others have may be a loss, or no gain."""
    calls, higher = alterations(name, omic), markers["cohens_d"] > 0
    if calls == COPY_NUMBER or COPY_NUMBER_NAMES.search(name):
        normal = 0 if calls else np.median(glimpse(omic.take(slice(MOST_SAMPLES)).loaded()))
        values = omic.select(omic.features.get_indexer(pd.Index(markers["feature"]))).values - normal
        own, others = (pd.DataFrame(values[rows]).mean().abs() for rows in (members, ~members))
        for up, changed in zip(higher, own >= others, strict=True):
            yield ("gain" if up else "loss") if changed else ("not lost" if up else "not gained")
    else:
        yield from np.where(higher, calls[1], f"not {calls[1]}") if calls else np.where(higher, "high", "low")
