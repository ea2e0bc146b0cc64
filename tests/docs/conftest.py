"""What the manual's examples take for granted: the bundled cohorts, and a reader's own files."""

import gzip
import shutil

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pytest
from mudata import MuData
from scipy.stats import zscore

import omidient as om
from omidient.io.h5mu import write_h5mu


@pytest.fixture(scope="session")
def small_brca():
    """Every third patient of the four largest sites, and fewer features, so that the examples are quick."""
    whole = om.datasets.brca()
    sites = whole.obs["site"].value_counts().index[:4]
    patients = whole.obs_names[whole.obs["site"].isin(sites)][::3]
    widths = {"mrna": 400, "meth": 30, "mirna": 20}
    small = MuData({omic: whole[omic][patients, :width].copy() for omic, width in widths.items()})
    small.obs = whole[patients].obs.copy()
    return small


@pytest.fixture(scope="session")
def small_ucec():
    """Fewer features, but the commonly mutated genes, and a programme of mitosis for enrichment to find."""
    whole = om.datasets.ucec()
    rna, mutations = whole["mrna"].to_df(), whole["mutation"].to_df()
    mitosis = np.argsort(zscore(rna.to_numpy()).T @ rna["TOP2A"].to_numpy())[-60:]
    kept = {
        "mrna": np.union1d(range(340), mitosis),
        "protein": slice(40),
        "cnv": slice(30),
        "mutation": mutations.sum() >= 9,
    }
    small = MuData({omic: whole[omic][:, features].copy() for omic, features in kept.items()})
    small.obs = whole.obs.copy()
    return small


@pytest.fixture(scope="session")
def readers_files(small_brca, tmp_path_factory):
    """The files that the command lines name, all made of that cohort."""
    folder = tmp_path_factory.mktemp("files")
    cohort = small_brca.copy()
    rna, meth, mirna = (adata.to_df().T for adata in cohort.mod.values())
    cohort.obs["pam50"], cohort.obs["response"] = cohort.obs["subtype"], rna.iloc[0]
    cohort.obsm["X_mofa"] = np.linalg.svd(rna - rna.mean(), full_matrices=False).Vh[:5].T

    write_h5mu(cohort, folder / "cohort.h5mu")
    write_h5mu(small_brca[:10].copy(), folder / "new.h5mu")
    for name, table in {"rna": rna, "new_patients": rna.iloc[:, :10], "one_patient": rna.iloc[:, :1]}.items():
        table.to_csv(folder / f"{name}.csv")
    meth.to_csv(folder / "meth.tsv.gz", sep="\t")
    cohort.obs.to_csv(folder / "clinical.csv")
    cohort.obs.to_excel(folder / "clinical.xlsx")
    (folder / "hallmark.gmt").write_text("\t".join(["FIRST_GENES", "", *rna.index[:20]]))

    rna.add_suffix("-01A-11R-A41B-07").to_csv(folder / "BRCA.rnaseqv2.txt", sep="\t")
    meth.add_suffix("-01").to_csv(folder / "HumanMethylation450.gz", sep="\t")
    cohort.obs.to_csv(folder / "clinical.tsv", sep="\t")
    for number, table in enumerate([rna, mirna], 1):
        write_geo_series(table, number, folder / f"GSE{number}_series_matrix.txt.gz")
    return folder


def write_geo_series(table, number, path):
    accessions = [f"GSM{number}{i:03}" for i in range(table.shape[1])]
    lines = [
        "!Series_title\tAn example",
        "\t".join(["!Sample_geo_accession", *accessions]),
        "\t".join(["!Sample_characteristics_ch1", *("patient id: " + table.columns)]),
        "!series_matrix_table_begin",
        table.set_axis(accessions, axis=1).to_csv(sep="\t", index_label="ID_REF").rstrip(),
        "!series_matrix_table_end\n",
    ]
    path.write_bytes(gzip.compress("\n".join(lines).encode()))


@pytest.fixture
def _as_a_reader(small_brca, small_ucec, readers_files, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(readers_files, tmp_path, dirs_exist_ok=True))
    monkeypatch.setattr(om.datasets, "brca", small_brca.copy)
    monkeypatch.setattr(om.datasets, "ucec", small_ucec.copy)
    # An example that asks for current KEGG fails at once, without a request.
    monkeypatch.setenv("OMIDIENT_KEGG_URL", "no-network")
    monkeypatch.setenv("OMIDIENT_CACHE_DIR", str(tmp_path))
    mpl.use("agg")
    yield
    plt.close("all")
