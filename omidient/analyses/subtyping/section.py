"""A portrait of each subtype, and how the subtypes differ in clinical variables."""

from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd

from ...cohort import as_classes, as_numeric, sample_column
from ...plotting.columns import classes
from ...results import Result
from ...results.findings import DESCRIPTIVE, FAIR, FIRM, WEAK, Check, Findings
from ...stats.pvalues import FDR
from .batches import batch_of
from .naming import Signature, characterise
from .verdicts import DISSOLVES, DISTINCT, HOLDS, INDISTINCT, TOO_SMALL, UNSTABLE, verdicts

# Each verdict's grade, and what it says of a subtype.
MEANINGS = {
    DISTINCT: (FIRM, "recurs, and a gap parts it from its neighbours"),
    INDISTINCT: (FAIR, "recurs, but may be a stretch of a continuum"),
    UNSTABLE: (WEAK, "does not recur without some of the patients"),
    TOO_SMALL: (WEAK, "is a handful of patients, who may be outliers"),
}
N_MARKERS = 6
MAX_VARIABLES, MAX_LEVELS = 6, 16
MIN_SHARE = 0.2


@dataclass(frozen=True)
class Breakdown:
    """One clinical variable by subtype: the `shares` of its classes, or else its `quartiles`."""

    variable: str
    shares: pd.DataFrame | None = None
    quartiles: pd.DataFrame | None = None


@dataclass(frozen=True)
class Portrait:
    name: str
    colour: str
    n_samples: int
    share: float
    stability: float
    confidence: float
    verdict: str
    firmness: str
    meaning: str
    # For each variable of classes, the shares of the subtype's commonest ones.
    traits: dict[str, pd.Series]
    # For each omic, the markers that are higher and those that are lower than in the other samples.
    markers: dict[str, tuple[list[str], list[str]]]
    signature: Signature
    # How it follows a technical column, if it does.
    batch: str


def breakdowns(findings: Findings) -> list[Breakdown]:
    """The known labels, then the variables that differ most clearly between the subtypes."""
    types = {evaluated.params["labels"]: "nominal"} if (evaluated := findings["evaluate"]) else {}
    if associated := findings["associate"]:
        tests = associated["associations"].query("kind == 'subtype' and type != 'survival'")
        tests = tests[(tests["dimension"] == findings.subtypes) & (tests["padj"] <= FDR)]
        types |= dict(tests.sort_values("pvalue", kind="stable")[["variable", "type"]].to_numpy())
    subtypes, _ = classes(findings.mdata, None, findings.use_rep)
    found = (_breakdown(name, sample_column(findings.mdata, name), types[name], subtypes) for name in types)
    # More classes would not fit, and may be the ids of patients with several samples.
    return list(islice((b for b in found if b.shares is None or len(b.shares) <= MAX_LEVELS), MAX_VARIABLES))


def _breakdown(name: str, column: pd.Series, kind: str, subtypes: pd.Categorical) -> Breakdown:
    if kind == "numeric":
        by_subtype = pd.Series(as_numeric(column)).groupby(pd.Series(subtypes), observed=False)
        return Breakdown(name, quartiles=by_subtype.quantile(np.array([0.25, 0.5, 0.75])).unstack())
    pairs = pd.DataFrame({"level": as_classes(column), "subtype": subtypes})
    counts = pairs.groupby(["level", "subtype"], observed=False).size().unstack()
    return Breakdown(name, shares=counts / counts.sum())


def portraits(findings: Findings, found: Result, variables: list[Breakdown]) -> list[Portrait]:
    summary, (_, colours) = (
        _judged(found),
        classes(findings.mdata, None, findings.use_rep),
    )
    markers, signatures = characterise(findings, found["markers"])
    return [
        Portrait(
            name := str(row["subtype"]),
            colours[name],
            row["n_samples"],
            row["share"],
            row["stability"],
            row["confidence"],
            row["verdict"],
            *_meaning(row["verdict"], found),
            _traits(name, variables),
            _markers(markers[markers["subtype"] == name], list(findings.mdata.mod)),
            signatures[name],
            batch_of(findings, name),
        )
        for row in summary.to_dict("records")
    ]


def checks(found: Result) -> list[Check]:
    summary = _judged(found)
    groups = {verdict: summary["subtype"][summary["verdict"] == verdict] for verdict in MEANINGS}
    evidence = " ".join(
        f"{verdict.capitalize()}: {', '.join(names)}." for verdict, names in groups.items() if len(names)
    )
    evidence += f" A subtype's stability holds from {HOLDS}, and below {DISSOLVES} it dissolves."
    if not found.params["structure"]:
        evidence = f"No group both recurs and stands apart from its neighbours. {evidence}"
    grades = {_meaning(verdict, found)[0] for verdict in summary["verdict"]}
    circular = (
        "The subtypes were drawn from these same features, so some would differ even in noise, and they "
        "get no p-values. Use the ranking, and confirm it in another cohort."
    )
    return [
        Check("Subtypes", min(grades, key=[WEAK, FAIR, FIRM].index), evidence),
        Check("Markers", DESCRIPTIVE, circular),
    ]


def _judged(found: Result) -> pd.DataFrame:
    summary = found["summary"].query("n_samples > 0")
    if "verdict" in summary:
        return summary
    # Release 0.2.0 stored only the worst overlap, and whether that made the whole partition firm.
    apart = np.full(len(summary), found["evidence"].query("chosen")["firm"].all())
    return summary.assign(
        verdict=verdicts(summary["n_samples"].to_numpy(), summary["stability"].to_numpy(), apart)
    )


def _meaning(verdict: str, found: Result) -> tuple[str, str]:
    grade, meaning = MEANINGS[verdict]
    return grade if found.params["structure"] else WEAK, meaning


def _traits(subtype: str, variables: list[Breakdown]) -> dict[str, pd.Series]:
    return {
        variable.variable: variable.shares[subtype].nlargest(2).loc[lambda share: share >= MIN_SHARE]
        for variable in variables
        if variable.shares is not None
    }


def _markers(markers: pd.DataFrame, omics: list[str]) -> dict[str, tuple[list[str], list[str]]]:
    found = {}
    for omic in omics:
        if len(own := markers[markers["omic"] == omic]):
            higher, lower = own[own["cohens_d"] > 0], own[own["cohens_d"] < 0]
            found[omic] = list(higher["feature"][:N_MARKERS]), list(lower["feature"][:N_MARKERS])
    return found
