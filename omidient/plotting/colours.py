"""Colours that readers with colour blindness can tell apart: Okabe and Ito's, and Paul Tol's."""

import re
from collections.abc import Iterable
from itertools import cycle
from typing import Any

import pandas as pd
from mudata import MuData

BLUE, ORANGE, GREY, PALE, INK = "#0072B2", "#E69F00", "#999999", "#E6E6E6", "#222222"
DIVERGING, SEQUENTIAL = "RdBu_r", "viridis"
# Where the colours of z-scores end.
Z_LIMIT = 2.5

CLASSES = [BLUE, ORANGE, "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#000000"]
OMICS = ["#332288", "#44AA99", "#CC6677", "#DDCC77", "#882255", "#88CCEE", "#999933", "#AA4499", "#117733"]
PARTS = ["#77AADD", "#EE8866", "#EEDD88", "#FFAABB", "#99DDFF", "#44BB99", "#BBCC33", "#AAAA00", "#DDDDDD"]

# Calls, in the hues that cBioPortal has made customary.
CALLS = {"mutated": "#11643A", "altered": "#11643A", "amplification": "#C1272D", "gain": "#F2A6A0"}
CALLS |= {"loss": "#A3C7E6", "deep deletion": "#1F5FA8", "none": "#E3E3E3", "not measured": "#A3A3A3"}


def class_colours(labels: Any) -> dict[str, str]:
    """A colour for each category, by its position. Subtypes go by number, so a subset keeps its colours.

    >>> class_colours(["b", "a", "b"]), class_colours(["S2"])
    ({'a': '#0072B2', 'b': '#E69F00'}, {'S2': '#E69F00'})
    """
    names = [str(name) for name in pd.Categorical(labels).categories]
    if not all(re.fullmatch(r"S[1-9]\d?", name) for name in names):
        return assign(names, CLASSES + OMICS)
    numbered = assign((f"S{number}" for number in range(1, 100)), CLASSES + OMICS)
    return {name: numbered[name] for name in names}


def omic_colours(mdata: MuData) -> dict[str, str]:
    """A colour for each omic, unlike those of the first classes."""
    return assign(mdata.mod, OMICS + CLASSES[::-1])


def part_colours(names: Iterable[object]) -> dict[str, str]:
    """Pale colours for the parts of a whole, which must not be taken for subtypes or omics."""
    return assign(names, PARTS)


def assign(names: Iterable[object], colours: list[Any]) -> dict[str, str]:
    return dict(zip(map(str, names), cycle(colours)))


def shades(colour: str, n: int) -> list[str]:
    """From a pale tint of a colour to the colour itself.

    >>> shades("#000000", 2)
    ['#D9D9D9', '#000000']
    """
    weights = [0.15 + 0.85 * step / max(n - 1, 1) for step in range(n)]
    channels = bytes.fromhex(colour[1:])
    return ["#" + bytes(round(255 - w * (255 - c)) for c in channels).hex().upper() for w in weights]
