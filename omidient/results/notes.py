"""The entries of `uns` that belong to no fit or analysis."""

import pandas as pd
from mudata import MuData


def note_reading(mdata: MuData, by_omic: dict[str, str], decisions: list[tuple[str, str]]) -> None:
    """Record which way round each omic's table was, and what else was decided about each file."""
    if decisions:
        mdata.uns["reading"] = pd.DataFrame(decisions, columns=["file", "decision"])
    mdata.uns["orientation"] = pd.DataFrame(by_omic.items(), columns=["omic", "orientation"])


def orientations(mdata: MuData) -> dict[str, str]:
    """Which way round each omic's table was, if `om.read_omics` read it."""
    table = mdata.uns.get("orientation")
    return dict(table[["omic", "orientation"]].to_numpy()) if isinstance(table, pd.DataFrame) else {}


def chosen_colours(mdata: MuData, column: str) -> dict[str, str]:
    """The colours of a column's categories, where scanpy keeps them."""
    for holder in (mdata, *mdata.mod.values()):
        if column in holder.obs and (colours := holder.uns.get(f"{column}_colors")) is not None:
            categories = pd.Categorical(holder.obs[column]).categories
            if len(colours) >= len(categories):
                return dict(zip(map(str, categories), colours, strict=False))
    return {}


def open_graph_to_muon(mdata: MuData, use_rep: str) -> None:
    """muon expects a representation for each omic in a neighbour graph's parameters."""
    mdata.uns["neighbors"]["params"].update(latent=use_rep, use_rep={}, n_pcs={})
