"""All that is known of one latent, as the report and the command line show it."""

from typing import NamedTuple

from mudata import MuData

from .. import registry
from ..wording import OutdatedError
from .fit import Fit
from .inputs import unchanging
from .records import subtype_column
from .result import Result, usual_key

FIRM, FAIR, WEAK, DESCRIPTIVE = "firm", "fair", "weak", "descriptive"
# For each score: its name, and where it turns from weak to fair and from fair to firm.
SCORES = {
    "r2": ("R²", 0.1, 0.5),
    "deviance_explained": ("deviance explained", 0.1, 0.5),
    "auc": ("AUC", 0.65, 0.85),
    "concordance": ("concordance", 0.6, 0.7),
}


class Check(NamedTuple):
    """How far a part of the findings can be trusted, and on what evidence."""

    part: str
    verdict: str
    evidence: str


def graded(value: float, fair: float, firm: float) -> str:
    return FIRM if value >= firm else FAIR if value >= fair else WEAK


class Findings:
    """`findings["survival"]` is that analysis's result under its usual key, if it has a current one."""

    def __init__(self, mdata: MuData, use_rep: str) -> None:
        self.mdata, self.use_rep, self.fit = mdata, use_rep, Fit.behind(mdata, use_rep)
        self.current: dict[str, Result] = {}
        self.outdated: dict[str, OutdatedError] = {}
        results = {result.key: result for result in Result.all(mdata) if result.use_rep == use_rep}
        for entry in registry.analyses().values():
            if not entry.needs_fit and (result := Result.find(mdata, entry.result, use_rep)):
                results[usual_key(entry.result, use_rep)] = result
        with unchanging(mdata):
            for key, result in results.items():
                if changed := result.changed:
                    self.outdated[key] = result.outdated(changed)
                else:
                    self.current[key] = result

    def __getitem__(self, analysis: str) -> Result | None:
        return self.current.get(usual_key(analysis, self.use_rep))

    @property
    def subtypes(self) -> str | None:
        """The column of the subtypes that were found here, if they are current."""
        return subtype_column(self.use_rep) if self["subtypes"] else None

    @property
    def left_out(self) -> dict[str, str]:
        """Why `om.tl.analyse` left out each analysis that has not been run since."""
        steps = self["analyses"]
        rows = steps["steps"].to_dict("records") if steps else []
        return {row["analysis"]: row["reason"] for row in rows if not (row["done"] or self[row["analysis"]])}
