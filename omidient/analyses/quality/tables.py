"""The table of the check of the labels."""

import pandas as pd
from mudata import MuData

from ...plotting.colours import BLUE, CLASSES, GREY
from ...plotting.columns import coloured, ordered, short
from ...results import DEFAULT_LATENT, Result
from ...wording import NotApplicableError

COLOURS = {"in order": GREY, "swap": CLASSES[5], "mislabel": BLUE, "mismatch": CLASSES[2]}


def sample_qc(
    mdata: MuData, *, n_labels: int = 6, use_rep: str = DEFAULT_LATENT, key: str | None = None
) -> pd.DataFrame:
    """Columns: `omic` with its power, `sample`, `own`, `best_other`, `problem`, `name`, `colour`.

    The `n_labels` clearest problems of each omic have a `name`.
    """
    result = Result.read(mdata, "sample_qc", use_rep, key)
    text = {"sample": str, "omic": str}
    table = result["matches"].astype(text).dropna()
    if table.empty:
        raise NotApplicableError("No two omics share enough samples, and agree enough, to check the labels.")
    problems = result["problems"].astype(text | {"problem": str})
    problems = problems[problems["problem"].isin(COLOURS)][["sample", "omic", "problem", "score"]]
    table = table.merge(problems, how="left").sort_values(["omic", "score"], na_position="first")
    named = table.groupby("omic")["score"].rank(method="first", ascending=False) <= n_labels
    power = result["omics"].astype({"omic": str}).set_index("omic")["power"]
    table = table.assign(
        omic=[f"{short(name, 16)}: {power[name]:.0%} of swaps would show" for name in table["omic"]],
        problem=pd.Categorical(table["problem"].fillna("in order"), [*COLOURS]).remove_unused_categories(),
        name=[short(name, 18) if shown else "" for name, shown in zip(table["sample"], named, strict=True)],
    )
    return coloured(ordered(table.drop(columns="score"), "omic"), "problem", COLOURS)
