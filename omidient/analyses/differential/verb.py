"""Compare every feature between subtypes, or any classes."""

import logging
import warnings
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import pandas as pd
from mudata import MuData

from ...cohort import Covariates, Omic, PerOmic, Scale, as_names, one_of, per_omic, quoted
from ...cohort.calls import alterations
from ...results import DEFAULT_LATENT, Draft, Fit
from ...results.inputs import Input
from ...results.sampling import chosen_rows, classes_of, groups_in_use, read_labels
from ...stats.pvalues import adjusted, positive
from ...wording import Argument, InputError, Message, NotApplicableError, Option
from .called import compare_frequencies
from .circularity import omics_behind
from .measured import compare_means

log = logging.getLogger("omidient")

MOST_SAMPLES = 50_000


def differential(
    mdata: MuData,
    omics: str | Sequence[str] | None = None,
    *,
    groupby: str | None = None,
    reference: str | None = None,
    covariates: str | Sequence[str] | None = None,
    clustered: bool | None = None,
    robust: bool = True,
    layer: PerOmic = None,
    scale: PerOmic = None,
    use_rep: str = DEFAULT_LATENT,
    random_state: int = 0,
    key_added: str | None = None,
) -> pd.DataFrame:
    """Compare every feature between each subtype, or each class of `groupby`, and the other samples.

    Measurements get limma's moderated t-test. Mutations (0/1) and copy-number calls (-2 to 2) get
    frequencies, odds ratios and exact tests. Subtypes get no p-values in the omics that they were cut from,
    where they would differ even in noise. Of more than 50,000 samples, a random 50,000 are used.
    Several samples of a patient are compared as a pair, or count as one.

    Parameters
    ----------
    omics
        One omic or several; by default all.
    groupby
        The sample column with the groups; by default the subtypes of `use_rep`. With it, no fit is needed.
    reference
        A class to compare each of the others with, in place of all other samples.
    covariates
        Sample columns to adjust for. A number is a slope and any other column a factor. Calls take factors.
    clustered
        True for clusters of your own from these omics, which then get no p-values. False for known classes
        that happen to coincide with the subtypes, which would be taken for a copy of them.
    robust
        Whether to raise the p-values of clearly skewed features between groups of unequal size, where a
        t-test is too bold. With False, all p-values are limma's.
    layer, scale
        As in `om.tl.omidient`; by default, those of the fit. Counts and intensities are compared as log2.

    Returns
    -------
    A row for each `group`, `omic`, `feature` and, for calls, `alteration`: the `effect` (a difference in
    means, or a log2 odds ratio), `statistic` (t or z), `pvalue`, `padj` within the group and omic, `mean` and
    `mean_others` (of calls: frequencies), `n_samples`, and for calls the `odds_ratio`. Each group's strongest
    come first. It is also `uns["omidient_differential"]["features"]`.

    Examples
    --------
    >>> import omidient as om
    >>> mdata = om.datasets.simulate(n_samples=40, n_features={"mrna": 50, "meth": 30}, subtypes=2)
    >>> differential(mdata, "mrna", groupby="subtype", reference="C1")["group"].value_counts().to_dict()
    {'C2': 50}
    """
    draft, fit = Draft(mdata, "differential", use_rep, key_added), Fit.behind(mdata, use_rep)
    groupby, names = groups_in_use(mdata, use_rep, groupby), as_names(covariates)
    layers, scales = per_omic(layer, list(mdata.mod), "layer"), per_omic(scale, list(mdata.mod), "scale")
    layers = {name: own or fit.read_as(name)[0] for name, own in layers.items()}
    cohort, labels = fit.cohort(as_names(omics) or None, layers), read_labels(mdata, groupby)
    if reference is not None:
        reference = one_of("reference", str(reference), labels.classes)
    adjusting = Covariates.learn(mdata, names, mdata.obs_names[labels.known])
    design = adjusting.matrix(mdata).to_numpy()
    usable = labels.known & ~np.isnan(design).any(axis=1)
    if n_lacking := (labels.known & ~usable).sum():
        log.info(f"Left out {n_lacking:,} samples: no value in {quoted(names)}.")
    cut_from = (
        set(mdata.mod) if clustered else omics_behind(mdata, groupby, use_rep, copies=clustered is None)
    )

    tables: list[pd.DataFrame] = []
    subjects = fit.subjects
    for name, omic in cohort.sorted().omics.items():
        rows = chosen_rows(
            cohort.samples, usable & omic.present, MOST_SAMPLES, random_state, "The comparison"
        )
        groups, omic = classes_of(labels, rows), omic.take(rows).loaded()
        if len(groups.categories) < 2 or reference not in (None, *groups.categories):
            warnings.warn(f"Omic {name!r} is left out: it lacks the groups to compare.", stacklevel=2)
            continue
        calls = {} if scales[name] not in (None, "binary") else alterations(name, omic)
        if calls and (numbers := [column for column, levels in adjusting.levels.items() if not levels]):
            raise InputError(
                f"The exact tests of {name!r} can adjust for classes, but {quoted(numbers)} holds numbers. ",
                Message("Cut it into a few classes, or name only other ", Option("omics"), "."),
            )
        fitted = fit.read_as(name)[1] if layers[name] == fit.read_as(name)[0] else None
        tests = {kind: partial(compare_frequencies, sign=sign) for sign, kind in calls.items()} or {
            "": partial(compare_means, scale=Scale.learn(omic, scales[name] or fitted), robust=robust)
        }
        tables += _tables(
            name, omic, tests, groups, reference, design[rows], subjects[rows], tested=name not in cut_from
        )
    if not tables:
        raise NotApplicableError(f"No omic has samples of two groups of {groupby!r}.")
    table = pd.concat(tables, ignore_index=True)
    _require_estimable(table, names)
    if circular := sorted(cut_from & set(cohort.omics)):
        _explain(
            groupby, circular, copy=not clustered and not omics_behind(mdata, groupby, use_rep, copies=False)
        )
    params: dict = {
        "omics": sorted(cohort.omics),
        "groupby": groupby,
        "reference": reference,
        "robust": robust,
    }
    params |= {"covariates": names or None, "circular": circular or None, "random_state": random_state}
    inputs = [Input("omic", name, layers[name] or "") for name in cohort.omics]
    draft.store(params, {"features": table}, columns_read=[groupby, *names], inputs=inputs)
    return table.copy()


def _tables(
    name: str,
    omic: Omic,
    tests: dict[str, partial],
    groups: pd.Categorical,
    reference: str | None,
    design: np.ndarray,
    subjects: np.ndarray,
    *,
    tested: bool,
) -> Iterator[pd.DataFrame]:
    """A table for each group. `tests` has the comparison for each kind of alteration."""
    compared = [group for group in groups.categories if group != reference]
    for batch in [compared] if reference is None else [[group] for group in compared]:
        rows = groups.isin(groups.categories if reference is None else [*batch, reference])
        members = np.column_stack([groups[rows] == group for group in batch]).astype(float)
        found = [
            test(
                omic.take(rows),
                members=members,
                covariates=design[rows],
                subjects=subjects[rows],
                tested=tested,
            )
            for test in tests.values()
        ]
        for place, group in enumerate(batch):
            columns = {column: np.concatenate([part[column][place] for part in found]) for column in found[0]}
            order = np.argsort(-np.abs(columns["statistic"]), kind="stable")
            kinds, features = np.divmod(order, omic.shape[1])
            about = {"group": group, "omic": name, "feature": omic.features[features]}
            about["alteration"] = pd.Index(list(tests))[kinds]
            table = pd.DataFrame(about | {column: values[order] for column, values in columns.items()})
            table["pvalue"] = positive(table["pvalue"].to_numpy())
            table.insert(7, "padj", adjusted(table["pvalue"].to_numpy()))
            yield table


def _require_estimable(table: pd.DataFrame, covariates: list[str]) -> None:
    if not table["statistic"].isna().any():
        return
    counts = table.groupby(["omic", "group"])["statistic"].count()
    lost = [f"{group} in {omic}" for omic, group in counts.index[counts == 0]]
    cause = f"{quoted(covariates)} alone tells these samples from the others, or " if covariates else ""
    problem = f"Nothing can be estimated for {quoted(lost)}: {cause}too few samples vary."
    if len(lost) == len(counts):
        raise NotApplicableError(problem)
    if lost:
        warnings.warn(problem, stacklevel=3)


def _explain(groupby: str, omics: list[str], *, copy: bool) -> None:
    reason = (
        f"No p-values for {quoted(omics)}: the groups of {groupby!r} were cut from these data, so they would "
        "differ even in noise. Rank the features by their statistic."
    )
    if copy:
        remedy = Message(
            " If they only happen to match the subtypes, pass ", Argument("clustered", False), "."
        )
        warnings.warn(Message(reason, remedy), stacklevel=3)
    else:
        log.info(reason)
