"""The paper's biomarkers: the features that most move a sample from its nearest neighbours in the latent.

Every encoder begins with a linear map from an omic's features to a few components. Distances are
differentiated only as far as those, and one matrix product takes the gradients back to the features.
"""

import logging
import math
from collections.abc import Iterable

import numpy as np
import pandas as pd
import torch
from mudata import MuData
from sklearn.neighbors import NearestNeighbors
from torch import Tensor
from torch.nn.functional import normalize

from ...cohort import Cohort, PerOmic, blocks, number, whole_number
from ...cohort.schema import WIDEST_BLOCK
from ...models.contract import Model
from ...models.threads import threads_for
from ...wording import Argument, InputError, NotApplicableError

# Their pairs fix a score to within about 0.01.
MOST_SAMPLES = 2_000
# Of many more features, evenly spaced ones show where a pair's top share begins.
ENOUGH_FEATURES = 25_000
# One wild value must not make a correlation.
MAX_SCORE = 4.0


def rank_features(
    model: Model,
    mdata: MuData,
    block: str,
    *,
    n_neighbors: int,
    top_share: float,
    correlated: bool,
    layer: PerOmic,
    seed: int,
) -> pd.DataFrame:
    """Return `omic`, `feature`, `score` and `gradient`, best first, for one block of the model's latents."""
    number("top_share", top_share, below=1)
    cohort = model.schema_.match(mdata, layer)
    if block in cohort.omics:
        cohort = cohort.take(cohort.omics[block].present)
    if len(cohort.samples) > MOST_SAMPLES:
        logging.getLogger("omidient").info("Biomarkers are found in a random %d samples.", MOST_SAMPLES)
    cohort = cohort.at_most(MOST_SAMPLES, seed)
    if len(cohort.samples) <= whole_number("n_neighbors", n_neighbors, least=1):
        raise NotApplicableError(
            Argument("n_neighbors", n_neighbors),
            f" needs more samples than the {len(cohort.samples)} that have this latent. Ask for fewer.",
        )
    with threads_for(cohort.omics.values()):
        gradients, to_features = neighbour_gradients(model, cohort, block, n_neighbors, correlated)
        parts = blocks(len(gradients), min(cohort.n_features, WIDEST_BLOCK))
        return _tally(cohort, ((gradients[pairs] @ to_features).abs_().numpy() for pairs in parts), top_share)


def neighbour_gradients(
    model: Model, cohort: Cohort, block: str, n_neighbors: int, correlated: bool
) -> tuple[Tensor, Tensor]:
    """Two factors of each distance's gradient by z-score: a row for each neighbour and sample, in that order.

    With the components c = z A, d|y_i - y_j| / dz_i = (d|y_i - y_j| / dc_i) A'. The first factor is
    pairs x components, and the second is A' or, if `correlated`, the slopes of c on each z.
    """
    encoder = model.encoder(cohort, block)
    components = torch.from_numpy(encoder.components).float()
    with torch.enable_grad():
        leaf = components.clone().requires_grad_()
        latent = encoder.to_latent(leaf)
        # Samples are encoded independently, so one backward pass serves a neighbour of each. The passes
        # start from sums: given directions instead, torch takes most of a second to import sympy.
        sums = [(latent * away).sum() for away in _away_from_neighbours(latent.detach(), n_neighbors)]
    gradients = torch.cat([torch.autograd.grad(total, leaf, retain_graph=True)[0] for total in sums])
    if correlated:
        return gradients, _slopes(model, cohort, components)
    if encoder.loadings is None:
        lack = f" needs an encoder to differentiate, which a {type(model).__name__} lacks. Leave it out."
        raise InputError(Argument("correlated", False), lack)
    varies = np.concatenate([omic.scaler.sd > 0 for omic in model.schema_.omics.values()])
    return gradients, torch.block_diag(*encoder.loadings).T.mul_(torch.from_numpy(varies))


def _away_from_neighbours(latent: Tensor, n_neighbors: int) -> Tensor:
    """Unit vectors (neighbours x samples x columns): the gradient of each distance within the latent."""
    search = NearestNeighbors(n_neighbors=n_neighbors).fit(latent.double().numpy())
    return normalize(latent - latent[search.kneighbors(return_distance=False).T], dim=2)


def _slopes(model: Model, cohort: Cohort, components: Tensor) -> Tensor:
    """How far each component moves with each feature's z-score, as the other features follow it."""
    centred = (components - components.mean(0)) / len(components)
    slopes = torch.zeros(components.shape[1], cohort.n_features)
    for z_scores in model.schema_.in_blocks(cohort):
        own, centred = centred.tensor_split([len(z_scores[0])])
        slopes.addmm_(
            own.T, torch.from_numpy(np.hstack(z_scores)).nan_to_num_().clamp_(-MAX_SCORE, MAX_SCORE)
        )
    return slopes


def _tally(cohort: Cohort, sizes: Iterable[np.ndarray], top_share: float) -> pd.DataFrame:
    """Rank features by how often they are in the top share of a pair's non-zero gradient `sizes`."""
    n_pairs, taken, total = 0, np.zeros(cohort.n_features, np.int32), np.zeros(cohort.n_features)
    for block in sizes:
        n_pairs += len(block)
        total += block.sum(axis=0)
        for pair in block:
            some = pair[:: max(1, len(pair) // ENOUGH_FEATURES)]
            if n_top := math.ceil(top_share * np.count_nonzero(some > 0)):
                taken += pair >= np.partition(some, -n_top)[-n_top]
    names = [pd.DataFrame({"omic": name, "feature": omic.features}) for name, omic in cohort.omics.items()]
    table = pd.concat(names).assign(score=taken / n_pairs, gradient=total / n_pairs)
    return table.iloc[np.lexsort((-total, -taken))].reset_index(drop=True)
