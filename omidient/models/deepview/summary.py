"""What a fit says of its features and omics."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn.functional import normalize

from ..components import within_span
from .embedding import Embedding


@dataclass(frozen=True)
class Summary:
    """An array for each omic: `scores` of all features; `r2` and `correlations` of those kept."""

    scores: list[np.ndarray]
    r2: list[np.ndarray]
    correlations: list[np.ndarray]

    @classmethod
    def measure(
        cls, scores: list[Tensor], embedding: Embedding, omics: list[Tensor], codes: np.ndarray
    ) -> Self:
        r2, correlations = [], []
        parts = zip(embedding.choose(omics), embedding.decode(codes), embedding.decoders, strict=True)
        for omic, fitted, decoder in parts:
            r2.append((1 - (omic - fitted).square().nanmean(dim=0)).numpy())
            present = ~omic.isnan().all(dim=1)
            own = torch.from_numpy(codes)[present]
            features, dimensions = (
                normalize(omic[present].nan_to_num(), dim=0),
                normalize(own - own.mean(0), dim=0),
            )
            axes = torch.cat([decoder.weight.T, decoder.bias[None]])
            correlations.append(within_span(dimensions.T @ features, axes).T.contiguous().numpy())
        return cls([score.numpy() for score in scores], r2, correlations)

    def feature_tables(self, kept: list[Tensor], dimensions: list[str]) -> list[pd.DataFrame]:
        tables = []
        for scores, columns, correlations in zip(self.scores, kept, self.correlations, strict=True):
            table = pd.DataFrame({"score": scores})
            # Nullable types, because new data may have features that the model does not know.
            table["rank"] = table["score"].rank(method="first", ascending=False).astype("Int64")
            table["selected"] = table["rank"] <= len(columns)
            loadings = pd.DataFrame(correlations, index=columns.numpy(), columns=dimensions)
            tables.append(table.join(loadings.reindex(table.index, fill_value=0)))
        return tables

    def tables(self, omics: list[str], dimensions: list[str]) -> dict[str, pd.DataFrame]:
        """`selection`, and `omic_weights`: each omic's share of a dimension's mean squared correlations."""
        selection = {
            "omic": omics,
            "n_features": [len(scores) for scores in self.scores],
            "n_selected": [len(r2) for r2 in self.r2],
            "r2": [float(r2.mean()) for r2 in self.r2],
        }
        strengths = np.array([np.square(part, dtype=float).mean(axis=0) for part in self.correlations])
        places = pd.MultiIndex.from_product([dimensions, omics], names=["dimension", "omic"])
        weights = pd.DataFrame({"weight": (strengths / strengths.sum(axis=0)).T.ravel()}, index=places)
        return {"selection": pd.DataFrame(selection), "omic_weights": weights.reset_index()}
