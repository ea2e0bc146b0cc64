"""What would not fit in memory is refused at once, run on fewer threads, or done on fewer samples."""

import threading
import time

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from mudata import MuData
from scipy import sparse

import omidient as om
from omidient import jobs
from omidient.analyses.enrichment import preparing
from omidient.cohort import arrays, memory

HUNGRY = {
    "published": lambda mdata: om.Omidient(recipe="published").fit(mdata),
    "ism": lambda mdata: om.ISM().fit(mdata),
    "bayescoop": lambda mdata: om.BayesCOOP().fit(mdata, "plate"),
    "deepview": lambda mdata: om.DeepViewLearn().fit(mdata),
    "compare": lambda mdata: om.tl.compare(mdata, "ism", progress=False),
    "batch": lambda mdata: om.pp.remove_batch_effect(mdata, "plate"),
}


@pytest.fixture(scope="module")
def cells():
    mdata = MuData({name: AnnData(sparse.eye(4000, 5000, format="csr")) for name in "ab"})
    mdata.obs["plate"] = ["p1", "p2"] * 2000
    return mdata


@pytest.mark.parametrize("job", HUNGRY.values(), ids=HUNGRY)
def test_a_dense_job_is_refused_with_its_size(cells, job, monkeypatch):
    monkeypatch.setattr(memory, "available_memory", lambda: 100_000_000)
    with pytest.raises(MemoryError, match=r"samples x 10,000 features needs about \d\.\d GB"):
        job(cells)


@pytest.mark.parametrize(("bytes_each", "n_threads"), [(2000, 1), (400, 2), (1, 3)])
def test_no_more_jobs_run_at_once_than_memory_holds(bytes_each, n_threads, monkeypatch):
    def thread():
        time.sleep(0.05)
        return threading.get_ident()

    monkeypatch.setattr(jobs, "available_memory", lambda: 1000)
    with om.parallel(n_jobs=3), jobs.within_memory(bytes_each):
        assert len(set(jobs.run_jobs(thread, [()] * 6))) == n_threads


def test_enrichment_goes_by_blocks_on_a_choice_of_samples(monkeypatch):
    mdata = om.datasets.simulate(n_samples=300, n_features={"mrna": 60})
    mdata["mrna"].X = np.exp(mdata["mrna"].X + 2).round()
    rising = mdata["mrna"].to_df().corrwith(pd.Series(mdata.obsm["gradients"][:, 0], mdata.obs_names))
    sets = {"rising": rising.nlargest(10).index, "rest": rising.nsmallest(50).index}

    def enrich():
        options = {"use_rep": "gradients", "dimensions": "gradients_1", "method": "ora", "n_top": 10}
        return om.tl.enrich(mdata, "mrna", gene_sets=sets, scale="counts", progress=False, **options)

    whole = enrich()
    monkeypatch.setattr(arrays, "BLOCK_VALUES", 2000)
    pd.testing.assert_frame_equal(enrich(), whole)
    monkeypatch.setattr(preparing, "MOST_SAMPLES", 100)
    some = enrich()
    assert some["ID"][0] == "rising"
    assert not some.equals(whole)


def test_a_misjudged_fit_gets_the_same_refusal(monkeypatch):
    import torch

    monkeypatch.setattr(om.ISM, "_learn", lambda *_: torch.empty(2**58))
    with pytest.raises(memory.NotEnoughMemoryError, match="The fit needs more memory than is free"):
        om.ISM().fit(om.datasets.simulate(n_samples=20))
