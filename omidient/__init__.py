"""Multi-omics integration for cancer cohorts."""

from .registry import lazy_names

__version__ = "0.3.0"
__getattr__, __dir__ = lazy_names(
    __name__,
    **{name: f".{name}" for name in ("datasets", "enrichment", "io", "models", "pl", "pp", "tl")},
    NotApplicableError=".wording",
    OutdatedError=".wording",
    load=".models.loading",
    parallel=".jobs",
    read_omics=".io.tables",
    write_report=".report.page",
)
