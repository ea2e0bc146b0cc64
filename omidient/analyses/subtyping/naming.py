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
IN_DNA = ("gain", "loss", "mutated")
N_OMICS, N_FEATURES = 3, 4
MOST_SAMPLES = 10_000


@dataclass(frozen=True)
class Signature:
    # Such as "CDKN2A loss, EGFR high"; empty if no marker is strong.
    title: str
    # The features under each heading, such as "Low mrna", the strongest omic first.
    lines: list[tuple[str, list[str]]]


def characterise(findings: Findings, markers: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, Signature]]:
    """The markers that are worth listing, and each subtype's signature."""
    markers = markers.astype(dict.fromkeys(["subtype", "omic", "feature"], str))
    labels = classes(findings.mdata, None, findings.use_rep)[0]
    omics = {name: findings.fit.omic(name) for name in markers["omic"].unique()}
    markers = _clear(markers, omics, labels)
    ranked = markers.sort_values("cohens_d", key=np.abs, ascending=False, kind="stable")
    return markers, {
        name: _signature(ranked[ranked["subtype"] == name], omics, np.asarray(labels == name))
        for name in labels.categories
    }


def _clear(markers: pd.DataFrame, omics: dict[str, Omic], labels: pd.Categorical) -> pd.DataFrame:
    """The markers that are stronger than random labels would give, and at least each subtype's best.

    This is no test: it only keeps out the omics that have nothing to do with a subtype.
    """
    kept = list(markers["cohens_d"].abs().groupby(markers["subtype"]).idxmax())
    for name, omic in omics.items():
        own, sizes = markers[markers["omic"] == name], labels[omic.present].value_counts()
        error = ((1 / sizes + 1 / (sizes.sum() - sizes)) ** 0.5).to_dict()
        chance = norm.isf(FDR / 2 / omic.shape[1]) * own["subtype"].map(error)
        kept += list(own.index[own["cohens_d"].abs() >= chance])
    return markers[markers.index.isin(kept)]


def _signature(markers: pd.DataFrame, omics: dict[str, Omic], members: np.ndarray) -> Signature:
    """Of one subtype's markers, strongest first. A change in the DNA leads, since it may cause the rest."""
    parts = []
    for name in markers["omic"].unique():
        own, lines = markers[markers["omic"] == name], dict[str, list[str]]()
        states = list(_states(name, omics[name], own, members))
        for feature, state in zip(own["feature"], states, strict=True):
            heading = state.capitalize() + f" {short(name, 16)}" * (state in ("high", "low"))
            lines[heading] = [*lines.get(heading, []), feature][:N_FEATURES]
        best = own.iloc[0]
        rare = states[0].endswith(("mutated", "altered")) and abs(best["effect"]) < LEAST_SHARE
        strong = abs(best["cohens_d"]) >= LARGE_EFFECT and not rare
        title = f"{short(best['feature'], 20)} {states[0]}" if strong else ""
        parts.append((strong and states[0] in IN_DNA, title, list(lines.items())))
    parts = sorted(parts, key=lambda part: not part[0])[:N_OMICS]
    titles = list(dict.fromkeys(title for _, title, _ in parts if title))
    # A card has room for both directions of one omic, and the main direction of the next.
    shown = [line for place, (*_, listed) in enumerate(parts) for line in listed[: 1 if place else 2]]
    return Signature(", ".join(titles[:2]), shown)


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
