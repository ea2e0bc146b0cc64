"""Tables of predicted against observed classes: held out, or in new patients whose class is known."""

import numpy as np
import pandas as pd
from mudata import MuData
from scipy.stats import binomtest
from sklearn.metrics import roc_curve

from ... import registry
from ...cohort import quoted
from ...cohort.disclosure import FEWEST_PATIENTS
from ...models.prediction.held_out import TABLE, auc
from ...plotting.colours import class_colours
from ...plotting.columns import coloured, ordered, short
from ...results import Fit
from ...wording import Argument, InputError, NotApplicableError, Verb

# Narrow at the ends, where most probabilities of a good model lie.
EDGES = (0.05, 0.2, 0.4, 0.6, 0.8, 0.95)
FEWEST_IN_BIN = 10


def calibration(mdata: MuData, *, use_rep: str | None = None) -> pd.DataFrame:
    """Columns: `predicted`, `observed` with `lower` and `upper` (95%), `n`, `colour`, `x_label`, `title`.

    Of two classes, the second one's probabilities are binned; of more, those of every class.
    """
    table = _probabilities(mdata, use_rep)
    title, table = _title(table), _telling(table)
    single = table["class"].nunique() == 1
    bins, rows = _merged(np.digitize(table["probability"], EDGES)), []
    for _, part in table.groupby(bins):
        bounds = binomtest(int(part["observed"].sum()), len(part)).proportion_ci(method="wilson")
        rows.append((part["probability"].mean(), part["observed"].mean(), *bounds, len(part)))
    of = short(table["class"].iloc[0], 24) if single else "a class"
    points = pd.DataFrame(rows, columns=["predicted", "observed", "lower", "upper", "n"])
    return coloured(points.assign(x_label=f"Predicted probability of {of}", title=title), "x_label")


def roc(mdata: MuData, *, use_rep: str | None = None) -> pd.DataFrame:
    """Columns: `class`, `auc`, `curve` (both in words), `false_positive`, `true_positive`, `colour`, `title`.

    Each class of five or more patients stands against the rest; of two classes, the second does.
    """
    table, parts = _probabilities(mdata, use_rep), []
    colours = class_colours(table["class"])
    for name, part in _telling(table).groupby("class", observed=True):
        if not np.isnan(area := auc(part["observed"].to_numpy(), part["probability"].to_numpy())):
            false, true, _ = roc_curve(part["observed"], part["probability"])
            about = {"class": name, "auc": area, "curve": f"{short(name, 21)} ({area:.2f})"}
            parts.append(pd.DataFrame(about | {"false_positive": false, "true_positive": true}))
    if not parts:
        raise NotApplicableError(f"A curve needs {FEWEST_PATIENTS} patients in a class, and as many outside.")
    return coloured(ordered(pd.concat(parts), "class", "curve"), "class", colours).assign(title=_title(table))


def confusion(mdata: MuData, *, use_rep: str | None = None) -> pd.DataFrame:
    """Columns: `observed`, `predicted`, `n`, its `share` of the observed class, and `title`."""
    table = _probabilities(mdata, use_rep)
    pairs = {side: table.loc[table[side], "class"].array for side in ("observed", "predicted")}
    counts = pd.DataFrame(pairs).groupby(list(pairs), observed=False).size().reset_index(name="n")
    totals = counts.groupby("observed", observed=False)["n"].transform("sum")
    right = (table["observed"] & table["predicted"]).sum() / table["observed"].sum()
    return counts.assign(
        share=counts["n"] / totals.clip(lower=1), title=f"{_title(table)}: {right:.0%} right"
    )


def _probabilities(mdata: MuData, use_rep: str | None) -> pd.DataFrame:
    """Those of the fit behind `use_rep`, or else of the only fit that has any."""
    latents = [use_rep] if use_rep else [key for key in mdata.obsm if key.startswith("X_")]
    fits = {latent: fit for latent in latents if TABLE in (fit := Fit.behind(mdata, latent))}
    if len(fits) > 1:
        raise InputError(
            f"Several fits predict classes: {quoted(fits)}. Name one in ", Argument("use_rep"), "."
        )
    if not fits:
        example = next(name for name, method in registry.methods().items() if method.needs_outcome)
        raise NotApplicableError(
            "There are no held-out class probabilities. Fit classes, as with ",
            Verb(example),
            ", or apply such a model to new patients whose classes are in the same column.",
        )
    return next(iter(fits.values())).current()[TABLE].astype({"class": "category"})


def _telling(table: pd.DataFrame) -> pd.DataFrame:
    """Of two classes, the first only mirrors the second."""
    classes = table["class"].cat.categories
    return table[table["class"] == classes[1]] if len(classes) == 2 else table


def _merged(bins: np.ndarray) -> np.ndarray:
    """The bins, with each small one joined to its smaller neighbour."""
    while len(counts := pd.Series(bins).value_counts().sort_index()) > 1 and counts.min() < FEWEST_IN_BIN:
        at = int(counts.argmin())
        neighbours = counts.iloc[max(at - 1, 0) : at + 2].drop(counts.index[at])
        bins = np.where(bins == counts.index[at], neighbours.index[int(neighbours.argmin())], bins)
    return bins


def _title(table: pd.DataFrame) -> str:
    return f"{table['observed'].sum():,} {'held-out' if table['out_of_fold'].all() else 'new'} samples"
