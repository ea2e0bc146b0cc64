"""What batch correction removes from the joint latent, and what it costs in subtype accuracy.

    python benchmarks/batch.py COHORT.h5mu [--batch batch] [--label subtype]

`keep` hands the labels to the correction, which flatters an accuracy measured on the same labels, so each
route is shown with and without it. "batch R2" is the plain share of the latent's variance between batches,
over all samples; "chance" is its mean for shuffled batches; "beyond label"
is what the batch adds to the label.
"""

import argparse
import time
import warnings

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression

import omidient as om
from omidient.evaluation import neighbour_scores
from omidient.io.h5mu import read_h5mu


def explained(latent: np.ndarray, factors: pd.DataFrame) -> float:
    """Measured apart from the product's own report, so that it checks it."""
    design = pd.get_dummies(factors.astype(object).fillna("unknown").astype(str), dtype=float)
    residual = latent - LinearRegression().fit(design, latent).predict(design)
    return 1 - residual.var(axis=0).sum() / latent.var(axis=0).sum()


def measure(latent: np.ndarray, obs: pd.DataFrame, batch: str, label: str) -> dict[str, float]:
    labelled = obs[label].notna().to_numpy()
    labels = obs[label][labelled].to_numpy(str)
    return {
        "batch R2": explained(latent, obs[[batch]]),
        "beyond label": explained(latent, obs[[batch, label]]) - explained(latent, obs[[label]]),
        "chance": (obs[batch].nunique() - 1) / (len(obs) - 1),
        "macro F1": np.mean(
            [neighbour_scores(latent[labelled], labels, random_state=seed)["macro_f1"] for seed in range(5)]
        ),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cohort")
    parser.add_argument("--batch", default="batch")
    parser.add_argument("--label", default="subtype")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    mdata = read_h5mu(args.cohort)
    om.tl.omidient(mdata, progress=False, random_state=args.seed)
    rows = {"uncorrected": measure(mdata.obsm["X_omidient"], mdata.obs, args.batch, args.label)}
    in_the_fit = om.Omidient(batch=args.batch, progress=False).fit(mdata).transform(mdata)
    rows["in the fit"] = measure(in_the_fit, mdata.obs, args.batch, args.label)
    for route, use_rep in (("latent", "X_omidient"), ("omics, then a refit", None)):
        for keep in (None, args.label):
            start = time.perf_counter()
            om.pp.remove_batch_effect(mdata, args.batch, keep=keep, use_rep=use_rep)
            seconds = time.perf_counter() - start
            if use_rep:
                latent = mdata.obsm["X_omidient_corrected"]
            else:
                model = om.Omidient(layer="corrected", progress=False, random_state=args.seed)
                latent = model.fit(mdata).transform(mdata)
            scores = measure(latent, mdata.obs, args.batch, args.label)
            rows[f"{route}, keep={keep}"] = scores | {"correction (s)": seconds}
    print(pd.DataFrame(rows).T.round(4).to_string(na_rep=""))


if __name__ == "__main__":
    main()
