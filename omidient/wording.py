"""Remedies in messages, respelt so that a user of R or of the command line can type them."""

import re
import shlex

_WORDS = {
    "True": "TRUE",
    "False": "FALSE",
    "NaN": "NA",
    "dict": "named list",
    "layer": "assay",
    "layers": "assays",
    "random_state": "seed",
    "groupby": "groupBy",
    "use_rep": "blocks",
    "var": "rowData",
    "mdata.obs": "colData(x)",
}
_OPTIONS = "n_shared|n_groups|group_size|n_steps|gene_sets|gene_column|min_size|max_size|n_top|max_padj"
_TEXT = r"""(?<!\w)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
# Quoted names and paths are the user's own: they match first, and stay as they are.
_OWN = rf"(?P<own>{_TEXT}|\S*[/\\]\S*)"
_BY_OMIC = rf"\{{(?P<key>{_TEXT}): (?P<value>{_TEXT})\}}"
_PIECE = re.compile(
    rf"{_OWN}|={_BY_OMIC}"
    rf"|=\[(?P<items>(?:{_TEXT}|[^]'])*)\]"
    rf"|(?<![\w.])(?:(?P<option>{_OPTIONS})|(?P<word>{'|'.join(map(re.escape, _WORDS))}))(?!\.?\w)"
)
_FLAGS = {"omics": "--only", "layer": "--layer", "scale": "--scale"}
_ARGUMENT = re.compile(
    rf"{_OWN}|(?<=\s)(?P<name>{'|'.join(_FLAGS)})=(?:{_BY_OMIC}|(?P<pattern>\{{omic: \w+\}})|(?!\w))"
)


def in_r_terms(text: str) -> str:
    """Respell the Python in a message.

    >>> in_r_terms("Omic 'n_top' is NaN. Pass overwrite=True, n_top=5 or scale={'a b': 'log'}.")
    "Omic 'n_top' is NA. Pass overwrite=TRUE, nTop=5 or scale=c('a b' = 'log')."
    """
    return _PIECE.sub(_respelt, text)


def _respelt(piece: re.Match[str]) -> str:
    if piece["key"]:
        return f"=c({piece['key']} = {piece['value']})"
    if piece["items"] is not None:
        return f"=c({piece['items']})"
    if piece["option"]:
        return re.sub("_(.)", lambda letter: letter[1].upper(), piece["option"])
    return piece["own"] or _WORDS[piece["word"]]


def in_flags(text: str) -> str:
    """Name the options of `omidient run` in place of Python's.

    >>> in_flags("Omic 'omics=' is odd. Use omics=, layer={omic: layer} or scale={'a b': 'log'}.")
    "Omic 'omics=' is odd. Use --only, --layer OMIC=LAYER or --scale 'a b=log'."
    """
    return _ARGUMENT.sub(_as_flag, text)


def _as_flag(piece: re.Match[str]) -> str:
    if piece["own"]:
        return piece["own"]
    flag = _FLAGS[piece["name"]]
    if piece["key"]:
        setting = f"{piece['key'][1:-1]}={piece['value'][1:-1]}"
        return f"{flag} {shlex.quote(setting)}"
    return f"{flag} OMIC={piece['name'].upper()}" if piece["pattern"] else flag
