"""Filling the template and writing the page."""

import logging
import os
from functools import partial
from typing import Any

import jinja2
import pandas as pd
from mudata import MuData

from .. import __version__, registry
from ..cohort import checks
from ..io.atomic import atomic_write
from ..plotting.columns import short
from ..results import DEFAULT_LATENT, Result
from ..results.findings import Check, Findings
from ..results.inputs import SAMPLES, unchanging
from ..results.latent import describe, has_umap
from ..results.result import usual_key
from ..stats.pvalues import FDR
from ..wording import Prose, message_of
from .figures import draw
from .sections import Sections


def write_report(
    mdata: MuData,
    path: str | os.PathLike[str],
    *,
    use_rep: str = DEFAULT_LATENT,
    title: str | None = None,
    enrichment: pd.DataFrame | None = None,
    overwrite: bool = False,
) -> None:
    """Write one self-contained HTML page of the fit behind `use_rep` and of its stored analyses.

    It runs no analysis and only reads `mdata`: call `om.tl.analyse` first, or the analyses that you want.
    The page names no sample, and is written whole or not at all. A result whose inputs have changed is
    withheld, and the page says so.

    Parameters
    ----------
    use_rep
        The latent, of any method.
    enrichment
        A table of `om.tl.enrich`, to show in place of the one that `om.tl.analyse` stored.
    overwrite
        Whether to replace a file at `path`.
    """
    checks.require_mudata(mdata)
    describe(mdata, use_rep)
    with atomic_write(path, overwrite=overwrite) as scratch, unchanging(mdata):
        findings, environment = Findings(mdata, use_rep), _environment()
        if enrichment is not None:
            key = usual_key("enrichment", use_rep)
            findings.outdated.pop(key, None)
            findings.current[key] = Result(mdata, key, {}, {"terms": enrichment}, "enrichment", use_rep)
        environment.globals |= _content(findings) | {"terms": enrichment}
        sections = Sections(environment, findings)
        page = environment.get_template("page.html").render(
            title=title or "Multi-omics report", slot=sections.slot, checks=sections.checks
        )
        scratch.write_text(page, encoding="utf-8", errors="replace")


def _content(findings: Findings) -> dict[str, Any]:
    """What every section sees."""
    mdata, fit = findings.mdata, findings.fit
    omics = [
        (name, fit.read_as(name)[1], (own := fit.omic(name)).present.sum(), own.shape[1])
        for name in fit.omics
    ]
    titles = {entry.result: entry.result_in_r or entry.result for entry in registry.analyses().values()}
    return {
        "version": __version__,
        "fdr": FDR,
        "Check": Check,
        "mdata": mdata,
        "findings": findings,
        "fit": fit,
        "n_dimensions": len(describe(mdata, findings.use_rep)),
        "omics": pd.DataFrame(omics, columns=["omic", "scale", "n_samples", "n_features"]),
        "has_umap": has_umap(mdata, findings.use_rep),
        "outdated": _outdated(findings),
        "left_out": {
            titles[name].replace("_", " ").capitalize(): why for name, why in findings.left_out.items()
        },
        "draw": partial(draw, findings),
    }


def _outdated(findings: Findings) -> list[str]:
    """Warn of what is out of date, and return the page's notices of it."""
    fit, errors = findings.fit, list(findings.outdated.values())
    if (changed := fit.changed) and changed != [SAMPLES]:
        errors.insert(0, fit.outdated(changed))
    for error in errors:
        logging.getLogger("omidient").warning(message_of(error))
    return [Prose().spell(error) for error in errors]


def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"short": short, "number": _number, "measure": _measure, "p": _pvalue}
    environment.filters["rows"] = lambda table: table.to_dict("records")
    parts = environment.get_template("parts.html").module
    environment.globals |= {name: macro for name, macro in vars(parts).items() if not name.startswith("_")}
    return environment


def _number(value: float, form: str = ",.0f") -> str:
    return "\N{EN DASH}" if pd.isna(value) else format(value, form)


def _measure(value: float) -> str:
    return _number(value, ",.0f" if 100 <= abs(value) < 1e9 else ".3g")


def _pvalue(value: float) -> str:
    return "< 0.0001" if value < 1e-4 else _number(value, ".2g")
