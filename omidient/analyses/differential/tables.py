"""The table behind the volcano plot."""

import numpy as np
import pandas as pd
from mudata import MuData

from ...cohort import one_of, whole_number
from ...plotting.colours import CALLS
from ...plotting.columns import coloured, ordered, short
from ...results import DEFAULT_LATENT, Result
from ...stats.pvalues import FDR
from ...wording import Argument, NotApplicableError

COLOURS = {"Higher": CALLS["amplification"], "Lower": CALLS["deep deletion"], "Not significant": "#BDBDBD"}
# Of a panel: the room beside the points for their names, and the height of a name.
MARGIN, LINE = 0.1, 0.065
MAX_PANELS = 18


def volcano(
    mdata: MuData,
    *,
    omic: str | None = None,
    group: str | None = None,
    n_labels: int = 10,
    use_rep: str = DEFAULT_LATENT,
    key: str | None = None,
) -> pd.DataFrame:
    """Each feature's effect and evidence, with a `name` and its place for the strongest.

    Columns: `group`, `feature`, `effect`, `evidence`, `padj`, `status`, `name`, `name_x`, `name_y`, the
    panel's `reach`, `x_title`, `y_title`, `note`, `colour`.
    """
    result = Result.read(mdata, "differential", use_rep, key)
    table = (
        result["features"]
        .dropna(subset="statistic")
        .astype(dict.fromkeys(["group", "omic", "feature", "alteration"], str))
    )
    omics = [name for name in mdata.mod if name in set(table["omic"])]
    table = table[table["omic"] == (omic := omics[0] if omic is None else one_of("omic", omic, omics))]
    if group is not None:
        table = table[table["group"] == one_of("group", str(group), table["group"].unique())]
    if (n_groups := table["group"].nunique()) > MAX_PANELS:
        raise NotApplicableError(
            f"{n_groups} groups are too many panels. Choose one with ", Argument("group"), "."
        )
    tested, calls = table["pvalue"].notna().any(), (table["alteration"] != "").any()
    found = table["padj"] <= FDR
    status = np.where(found, np.where(table["statistic"] > 0, "Higher", "Lower"), "Not significant")
    against = result.params.get("reference", "the others")
    table = table.assign(
        group=table["group"] + f" against {against}",
        evidence=-np.log10(table["pvalue"]) if tested else table["statistic"].abs(),
        status=pd.Categorical(status, list(COLOURS))
        if tested
        else pd.Categorical(["Not tested"] * len(table)),
        name=(
            table["feature"].map(lambda name: short(name, 18))
            + " "
            + table["alteration"].replace(["altered", "mutated"], "")
        ).str.strip(),
        x_title=f"{'log2 odds ratio' if calls else 'Difference in means'} ({short(omic, 20)})",
        y_title="-log10 p" if tested else "|z|" if calls else "|moderated t|",
        note=f"Coloured at an FDR of {FDR:.0%} or less."
        if tested
        else "No p-values: the groups were cut from this omic, so they would differ even in noise.",
    )
    table = ordered(table, "group")
    nameable = table[table["status"] != "Not significant"].sort_values(
        "evidence", ascending=False, kind="stable"
    )
    named = nameable.groupby("group", observed=True).head(whole_number("n_labels", n_labels, least=0))
    table = table.join(_places(named, table))
    table["name"] = table["name"].where(table["name_x"].notna(), "")
    # Half of the panel's width, with room for its longest name.
    widest, letters = (
        own.groupby(table["group"], observed=True).transform("max")
        for own in (table["effect"].abs(), table["name"].str.len())
    )
    table["reach"] = widest.replace(0, 1) * (1.15 + 0.075 * letters)
    columns = ["group", "feature", "effect", "evidence", "padj", "status", "name", "name_x", "name_y"]
    return coloured(
        table[[*columns, "reach", "x_title", "y_title", "note"]],
        "status",
        COLOURS | {"Not tested": "#8A9BA8"},
    )


def _places(named: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    """Names stand in a column on each side of their panel, as near their points' height as there is room."""
    places = pd.DataFrame(np.nan, named.index, ["name_x", "name_y"])
    for (group, higher), side in named.groupby(["group", named["effect"] > 0], observed=True):
        panel = table[table["group"] == group]
        lines = min(LINE, 1 / len(side)) * panel["evidence"].max() * np.arange(len(side))
        heights = np.minimum.accumulate(side["evidence"].to_numpy() + lines) - lines
        x = (1 if higher else -1) * (1 + MARGIN) * panel["effect"].abs().max()
        places.update(pd.DataFrame({"name_x": x, "name_y": np.maximum(heights, lines[::-1])}, side.index))
    return places
