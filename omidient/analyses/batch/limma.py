"""limma."""

from contextvars import ContextVar

import numpy as np

from ...r.session import call, require
from .design import Limma

# limma also prints the coefficients that it cannot estimate, which its warning already counts.
REMOVE_BATCH_EFFECT = """function(x, batch, batch2, covariates, design) {
    utils::capture.output(x <- limma::removeBatchEffect(
        x, batch = batch, batch2 = batch2, covariates = covariates, design = design
    ))
    as.vector(x)
}"""


def remove_batch_effect(
    x: np.ndarray,
    batch: np.ndarray,
    batch2: np.ndarray | None,
    covariates: np.ndarray | None,
    design: np.ndarray,
) -> np.ndarray:
    require("limma")
    corrected = call(REMOVE_BATCH_EFFECT, x, batch, batch2, covariates, design)
    return np.array(corrected.memoryview()).reshape(x.shape, order="F")


# An R session that calls Python lends its own limma.
in_use: ContextVar[Limma] = ContextVar("limma", default=remove_batch_effect)
