"""Remedies as a user of the command line types them."""

import shlex
from collections.abc import Mapping
from typing import Any

from .. import registry
from ..wording import Door, Words

# The Python arguments that have a flag. The others are given with --set.
FLAGS = {
    name: f"--{name.replace('_', '-')}"
    for name in (
        *("layer", "scale", "samples", "orientation", "decimal", "tcga", "match_by", "exclude", "outcome"),
        *("measure", "feature_column", "sample_column", "annotation", "verbatim"),
        *("duplicate_features", "recipe", "device", "k", "clinical", "survival", "labels", "gene_sets"),
        *("gene_omic", "use_rep", "overwrite", "scheduler", "model", "batch", "harmonise", "subject"),
        "missing",
    )
} | {
    "omics": "--only",
    "omic": "--gene-omic",
    "omic_weights": "--omic-weight",
    "n_steps": "--steps",
    "n_components": "--components",
    "variables": "--clinical",
    "time": "--survival",
    "event": "--survival",
    "covariates": "--covariate",
    "methods": "--method",
    "random_state": "--seed",
    "n_jobs": "--jobs",
}


class Shell(Door):
    """The command line's flags and commands.

    >>> from omidient.wording import Argument, Message
    >>> Shell().spell(Message(Argument("scale", {"a b": "log"}), " or ", Argument("max_k", 5)))
    "--scale 'a b=log' or --set max_k=5"
    """

    def verb(self, name: str) -> str:
        return f"`omidient {command}`" if (command := registry.verb(name).command) else super().verb(name)

    def option(self, name: str) -> str:
        return FLAGS.get(name, name)

    def argument(self, name: str, value: Any) -> str:
        if name not in FLAGS:
            return f"--set {super().argument(name, value)}"
        if value is None or value is True:
            return FLAGS[name]
        pairs = (
            [(f"{omic}=", own) for omic, own in value.items()]
            if isinstance(value, Mapping)
            else [("", value)]
        )
        given = [f"{omic}{'none' if own is False else own}" for omic, own in pairs]
        return " ".join(f"{FLAGS[name]} {shlex.quote(str(text))}" for text in given)

    def words(self, words: Words) -> str:
        return words.python if words.shell is None else words.shell
