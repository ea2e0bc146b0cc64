"""Every method and analysis: where it lives, its names in Python, R and the shell, and what it needs.

It loads nothing, so that the command line can list them at once. A folder holds `verb.py` and, as needed,
`model.py`, `tables.py` and `plots.py`, and the report's `section.html` and `section.py`.
"""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from importlib import import_module
from typing import Any


@dataclass(frozen=True)
class Entry:
    # Its function in `om.tl`, and its package, which is within omidient if it starts with a dot.
    name: str
    folder: str
    in_r: str
    _: KW_ONLY
    module: str = "verb"
    # Each function of `om.pl` and `om.pl.tables`, with its name in R.
    plots: Mapping[str, str] = field(default_factory=dict)
    # The tables that a run prints.
    printed: tuple[str, ...] = ()

    @property
    def function(self) -> Callable[..., Any]:
        return getattr(self.load(self.module), self.name)

    def load(self, module: str) -> Any:
        return import_module(f"{self.folder}.{module}", __package__)


@dataclass(frozen=True, kw_only=True)
class Method(Entry):
    model: str
    # Of "impute", "predict" and "loadings".
    can: tuple[str, ...] = ()
    needs_outcome: bool = False
    # The analysis that chooses its options.
    search: str | None = None

    @property
    def command(self) -> str:
        return "run" if self.name == DEFAULT_METHOD else f"run --method {self.name}"

    @property
    def model_type(self) -> Any:
        return getattr(self.load("model"), self.model)


@dataclass(frozen=True, kw_only=True)
class Analysis(Entry):
    # Its command, unless that is `analyse`. One without a verb has only plots.
    own_command: str | None = None
    namespace: str | None = "tl"
    # The function of its module that `om.tl.analyse` calls, if it is among the usual analyses.
    usual: str | None = None
    # What it stores, and what R calls that, unless it is its own name.
    stores: str | None = None
    result_in_r: str | None = None
    needs_model: bool = False
    # If not, a result from before the fit is shown with the fit's own.
    needs_fit: bool = True
    # Whether it describes the omics' own structure, which a latent that is a prediction lacks.
    of_structure: bool = False

    @property
    def command(self) -> str:
        usual = f"analyse RESULTS {self.name.replace('_', '-')}"
        return usual if self.own_command is None else self.own_command

    @property
    def result(self) -> str:
        return self.stores or self.name


DEFAULT_METHOD = "omidient"
# In the order in which they run, and stand in the report.
# fmt: off
ENTRIES: list[Method | Analysis] = [
    Method("omidient", ".models.omidient", "runOmidient", model="Omidient", can=("impute", "loadings"),
           search="search",
           plots={"groups": "plotGroups", "dimension_variance": "plotDimensionVariance",
                  "reproducibility": "plotReproducibility"}),
    Method("ism", ".models.ism", "runISM", model="ISM", can=("loadings",), search="ism_rank",
           printed=("fit",)),
    Method("ilsm", ".models.ism", "runILSM", model="ILSM", can=("loadings",), search="ism_rank",
           printed=("fit",)),
    Method("deepview", ".models.deepview", "runDeepView", model="DeepViewLearn", can=("predict", "loadings"),
           plots={"feature_scores": "plotFeatureScores"}),
    Method("bayescoop", ".models.bayescoop", "runBayesCOOP", model="BayesCOOP", can=("predict", "loadings"),
           needs_outcome=True, printed=("summary",),
           plots={"bayescoop_effects": "plotEffects", "bayescoop_predictions": "plotPredictions"}),
    Method("signature", ".models.signature", "findSignature", model="Signature", can=("predict",),
           needs_outcome=True, printed=("summary", "panel"), plots={"signature_sizes": "plotSignatureSizes"}),
    Analysis("prediction", ".analyses.prediction", "", namespace=None,
             plots={"calibration": "plotCalibration", "roc": "plotROC", "confusion": "plotConfusion"}),
    Analysis("maps", ".analyses.maps", "", namespace=None,
             plots={"pca": "plotLatents", "umap": "plotLatents"}),
    Analysis("subtypes", ".analyses.subtyping", "findSubtypes", usual="subtypes", of_structure=True,
             printed=("summary",), plots={"choice_of_k": "plotChoiceOfK", "markers": "plotMarkers"}),
    Analysis("sample_qc", ".analyses.quality", "sampleQC", namespace="pp", usual="sample_qc", needs_fit=False,
             result_in_r="quality", printed=("problems",), plots={"sample_qc": "plotSampleQC"}),
    Analysis("assign_subtypes", ".analyses.assignment", "assignSubtypes", own_command="predict"),
    Analysis("validate", ".analyses.validation", "validateSubtypes", own_command="predict --validate",
             stores="validation", plots={"validation": "plotValidation"}),
    Analysis("landscape", ".analyses.landscape", "", namespace=None,
             plots={"heatmap": "plotHeatmap", "oncoprint": "plotOncoprint"}),
    Analysis("differential", ".analyses.differential", "testDifferential", plots={"volcano": "plotVolcano"}),
    Analysis("biomarkers", ".analyses.biomarkers", "findBiomarkers", usual="biomarkers", needs_model=True,
             of_structure=True, plots={"biomarkers": "plotBiomarkers"}),
    Analysis("top_features", ".analyses.top_features", "topFeatures", usual="top_features",
             of_structure=True),
    Analysis("associate", ".analyses.association", "testAssociations", usual="associate",
             result_in_r="associations", plots={"associations": "plotAssociations"}),
    Analysis("evaluate", ".analyses.evaluation", "evaluateLatents", usual="evaluate",
             result_in_r="evaluation", printed=("scores",)),
    Analysis("survival", ".analyses.survival", "testSurvival", usual="survival", printed=("tests",),
             plots={"survival": "plotSurvival", "forest": "plotForest"}),
    Analysis("enrich", ".analyses.enrichment", "enrichLatents", usual="enrich_briefly", stores="enrichment",
             plots={"enrichment": "plotEnrichedTerms"}),
    Analysis("diagnostics", ".analyses.diagnostics", "", namespace=None,
             plots={"overlap": "plotOverlap", "training": "plotTraining", "loadings": "plotLoadings",
                    "variance_explained": "plotVarianceExplained", "omic_weights": "plotOmicWeights"}),
    Analysis("shapley", ".analyses.shapley", "computeShapley", usual="shapley",
             plots={"shapley": "plotShapley"}),
    Analysis("evaluate_imputation", ".analyses.imputation", "evaluateImputation", needs_model=True,
             result_in_r="imputation", plots={"imputation": "plotImputation"}),
    Analysis("analyse", ".analyses", "analyseFit", module="standard", own_command="analyse",
             stores="analyses"),
    Analysis("remove_batch_effect", ".analyses.batch", "correctBatch", namespace="pp", own_command=""),
    Analysis("search", ".analyses.search", "searchOptions", own_command="search"),
    Analysis("ism_rank", ".models.ism", "chooseRank", module="rank", own_command="search --method ism",
             plots={"ism_rank": "plotRanks"}),
    Analysis("compare", ".analyses.comparison", "compareMethods", own_command="compare",
             plots={"compare": "plotComparison"}),
]
# fmt: on


def methods() -> dict[str, Method]:
    return {entry.name: entry for entry in ENTRIES if isinstance(entry, Method)}


def unsupervised_methods() -> list[str]:
    return [name for name, entry in methods().items() if not entry.needs_outcome]


def analyses() -> dict[str, Analysis]:
    return {entry.name: entry for entry in ENTRIES if isinstance(entry, Analysis)}


def verb(name: str) -> Method | Analysis:
    """The entry with this name, or that stores a result of this name."""
    return next(entry for entry in ENTRIES if name in (entry.name, getattr(entry, "stores", None)))


def exports(namespace: str) -> dict[str, str]:
    """The module that holds each name which the registry adds to "tl", "pl" or another namespace."""
    if namespace in ("omidient", "models"):
        return {entry.model: f"{entry.folder}.model" for entry in methods().values()}
    if module := {"pl": "plots", "tables": "tables"}.get(namespace):
        return {name: f"{entry.folder}.{module}" for entry in ENTRIES for name in entry.plots}
    return {e.name: f"{e.folder}.{e.module}" for e in ENTRIES if getattr(e, "namespace", "tl") == namespace}


def lazy_names(module: str, **others: str) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """The `__getattr__` and `__dir__` of a namespace: the registry's names, and `others` by their module."""

    def homes() -> dict[str, str]:
        return exports(module.rpartition(".")[2]) | others

    def attribute(name: str) -> Any:
        if name in ("__all__", "_homes"):
            return sorted(homes()) if name == "__all__" else homes()
        if name not in homes():
            raise AttributeError(f"module {module!r} has no attribute {name!r}")
        home = import_module(homes()[name], __package__)
        return home if home.__name__ == f"{module}.{name}" else getattr(home, name)

    return attribute, lambda: sorted(homes())
