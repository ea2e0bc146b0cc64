"""How often subtypes are announced in real cohorts that were remade to have none.

python benchmarks/verdicts.py FOLDER [--cohorts NAME ...] [--seeds 1]
"""

import argparse
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData
from panel import common_part, for_peers
from sklearn.preprocessing import scale
from tqdm import tqdm

import omidient as om
from omidient.io.h5mu import read_h5mu


def without_classes(omics: list[np.ndarray], rng: np.random.Generator) -> Iterator[tuple[str, list]]:
    n, omics = len(omics[0]), [scale(omic.astype(float)).clip(-4, 4) for omic in omics]
    yield "features permuted", [rng.permuted(omic, axis=0) for omic in omics]
    # Random sums of the samples are Gaussian, with the covariance within and between the omics.
    mixing = rng.normal(size=(n, n)) / np.sqrt(n)
    gaussian = [mixing @ omic for omic in omics]
    yield "Gaussian", gaussian
    joined = np.hstack(omics)
    first = np.linalg.eigh(joined @ joined.T)[1][:, -1] / np.sqrt(n)
    course = 2 * (rng.exponential(size=(n, 1)) - 1)
    yield "skewed gradient", [g + course * (first @ omic) for g, omic in zip(gaussian, omics, strict=True)]


def announced(omics: list[np.ndarray]) -> dict[str, bool]:
    mdata = MuData({f"omic{i}": AnnData(omic.astype(np.float32)) for i, omic in enumerate(omics)})
    om.tl.omidient(mdata, progress=False)
    summary = om.tl.subtypes(mdata, n_markers=0)
    structure = mdata.uns["omidient_subtypes"]["params"]["structure"]
    return {
        "cohorts": True,
        "structure": structure,
        "a distinct subtype": "distinct" in set(summary["verdict"]),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cohorts", nargs="+", help="file names without .h5mu (default: all)")
    parser.add_argument("--seeds", type=int, default=1)
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    rows = []
    for name in tqdm(args.cohorts or sorted(path.stem for path in args.folder.glob("*.h5mu")), leave=False):
        omics = for_peers(common_part(read_h5mu(args.folder / f"{name}.h5mu")))
        for seed in range(args.seeds):
            remade = without_classes(omics, np.random.default_rng(seed))
            rows += [{"null": null} | announced(values) for null, values in remade]
    print(pd.DataFrame(rows).groupby("null", sort=False).sum().to_string())


if __name__ == "__main__":
    main()
