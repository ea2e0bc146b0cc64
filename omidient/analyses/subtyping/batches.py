"""Whether a subtype is a batch."""

import re

import numpy as np
import pandas as pd
from scipy.stats import hypergeom

from ...cohort import as_classes, as_names
from ...cohort.subjects import one_of_each
from ...plotting.columns import classes, short
from ...results.findings import Findings

# Only its name tells a technical column from a biological one, which subtypes are meant to follow.
TECHNICAL = re.compile(
    r"batch|plex|flow.?cell|platform|instrument|operator|(?<![a-z])(plate|run|lane|chip|slide|sentrix|kit|lab"
    r"|cent(er|re)|site|tss|hospital|institution|study|cohort|dataset)(s|id)?(?![a-z])"
)
ANATOMICAL = re.compile(r"primary|tumou?r|anatom|biopsy|metasta|disease|icd|resection|origin")
# By how much the share of a subtype in its batches must exceed that of the other samples, and how surely.
LEAST_EXCESS, MOST_CHANCE = 0.6, 1e-4
MAX_NAMED = 3


def batch_of(findings: Findings, subtype: str) -> str:
    """A sentence on the technical column that the subtype follows most closely; empty if it follows none."""
    mdata, labels = findings.mdata, classes(findings.mdata, None, findings.use_rep)[0]
    declared = [
        name for fit in (findings.fit, findings.fit.origin) for name in as_names(fit.params.get("batch"))
    ]
    order = mdata.obs_names.argsort()
    once = one_of_each(findings.fit.subjects[order])[order.argsort()]
    found = [(0.0, "")]
    for name in dict.fromkeys(column for part in (mdata, *mdata.mod.values()) for column in part.obs):
        words = re.sub("(?<=[a-z])(?=[A-Z])", "_", str(name)).lower()
        if name in declared or (TECHNICAL.search(words) and not ANATOMICAL.search(words)):
            for column in _versions(findings, name):
                batches = as_classes(column)
                known = batches.notna() & labels.notna() & once
                found.append(_overlap(name, batches[known], np.asarray(labels[known] == subtype)))
    return max(found)[1]


def _versions(findings: Findings, name: str) -> list[pd.Series]:
    """Each omic may have plates of its own."""
    mdata = findings.mdata
    own = [adata.obs[name].reindex(mdata.obs_names) for adata in mdata.mod.values() if name in adata.obs]
    return [mdata.obs[name], *own] if name in mdata.obs else own


def _overlap(name: str, batches: pd.Categorical, members: np.ndarray) -> tuple[float, str]:
    if members.all() or not members.any():
        return 0, ""
    sizes, held = np.bincount(batches.codes), np.bincount(batches.codes, members)
    # A sample has no say in whether its own batch is rich in the subtype, or small batches would all seem so.
    in_rich = held[batches.codes] - members > members.mean() * (sizes[batches.codes] - 1)
    excess = in_rich[members].mean() - in_rich[~members].mean()
    chance = hypergeom.sf(in_rich[members].sum() - 1, len(members), in_rich.sum(), members.sum())
    if excess < LEAST_EXCESS or chance > MOST_CHANCE:
        return 0, ""
    rich = np.flatnonzero(held > members.mean() * sizes)
    named = " or ".join(short(level, 20) for level in batches.categories[rich])
    where = (
        f"have “{name}” {named}" if len(rich) <= MAX_NAMED else f"come from {len(rich)} levels of “{name}”"
    )
    own, others = (np.isin(batches.codes[rows], rich).mean() for rows in (members, ~members))
    return excess, f"{own:.0%} of its samples {where}, against {others:.0%} of the others."
