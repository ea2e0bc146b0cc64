"""The methods that OMIDIENT is measured against. Each takes omics as aligned samples x features arrays."""

import contextlib
import io
from collections.abc import Callable

import numpy as np
from mofapy2.run.entry_point import entry_point
from sklearn.decomposition import PCA
from sklearn.impute import KNNImputer
from sklearn.linear_model import RidgeCV
from sklearn.preprocessing import StandardScaler

N_DIMENSIONS = 15

Omics = list[np.ndarray]


def mofa(omics: Omics, seed: int) -> np.ndarray:
    with contextlib.redirect_stdout(io.StringIO()):
        model = entry_point()
        model.set_data_options(scale_views=True)
        model.set_data_matrix([[omic.astype(float)] for omic in omics], likelihoods=["gaussian"] * len(omics))
        model.set_model_options(factors=N_DIMENSIONS)
        model.set_train_options(convergence_mode="fast", seed=seed, quiet=True)
        model.build()
        model.run()
    return model.model.nodes["Z"].getExpectation()


def pca_z_scored(omics: Omics, seed: int) -> np.ndarray:
    return PCA(N_DIMENSIONS, random_state=seed).fit_transform(
        StandardScaler().fit_transform(np.hstack(omics))
    )


def pca_equal_norm(omics: Omics, seed: int) -> np.ndarray:
    centred = [omic - omic.mean(axis=0) for omic in omics]
    balanced = np.hstack([omic / np.linalg.norm(omic) for omic in centred])
    return PCA(N_DIMENSIONS, random_state=seed).fit_transform(balanced)


EMBEDDINGS: dict[str, Callable[[Omics, int], np.ndarray]] = {
    "MOFA+": mofa,
    "PCA, z-scored": pca_z_scored,
    "PCA, equal norm": pca_equal_norm,
}


def ridge(inputs: np.ndarray, targets: np.ndarray, new: np.ndarray) -> np.ndarray:
    """The penalty is chosen by leave-one-out."""
    return RidgeCV(np.logspace(-1, 6, 29)).fit(inputs, targets).predict(new)


def nearest_neighbours(training: np.ndarray, gapped: np.ndarray) -> np.ndarray:
    return KNNImputer(n_neighbors=10).fit(training).transform(gapped)
