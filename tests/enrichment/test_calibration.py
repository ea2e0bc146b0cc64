"""Co-expressed genes, skewed samples and genes of many probes give no findings by themselves."""

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from mudata import MuData
from numpy.testing import assert_allclose
from scipy.stats import pearsonr, ttest_ind

import omidient as om

pytestmark = pytest.mark.filterwarnings("ignore:No term is significant")
N, N_NULL = 80, 60
GENES = pd.Index([f"gene{number:03d}" for number in range(400)])
MODULES = {f"module{i}": list(GENES[20 * i : 20 * i + 20]) for i in range(10)}


@pytest.fixture
def modules():
    """Ten co-expressed sets. Only the first differs between the two halves of the samples."""
    rng = np.random.default_rng(0)
    values = rng.normal(size=(N, 400))
    values[:, :200] += np.tile(rng.normal(size=(N // 2, 10)), (2, 1)).repeat(20, axis=1)
    values[: N // 2, :20] += 1.5
    mdata = MuData({"mrna": AnnData(values, var=pd.DataFrame(index=GENES))})
    mdata.obs["arm"] = np.repeat(["treated", "control"], N // 2)
    mdata.obsm["X_noise"] = rng.normal(size=(N, N_NULL))
    return mdata


def enrich(mdata, **options):
    return om.tl.enrich(mdata, "mrna", **{"gene_sets": MODULES, "progress": False} | options)


def findings(mdata, **options):
    return enrich(mdata, max_padj=0.05, **options)


def t_tests(mdata, groups):
    values = mdata["mrna"].X
    tests = {name: ttest_ind(values[member], values[~member]) for name, member in groups.items()}
    return pd.concat(
        pd.DataFrame({"group": name, "feature": GENES, "statistic": test.statistic, "pvalue": test.pvalue})
        for name, test in tests.items()
    )


@pytest.mark.parametrize("method", ["gsea", "ora"])
def test_random_dimensions_get_no_terms_and_a_true_difference_does(modules, method):
    assert findings(modules, use_rep="X_noise", method=method)["dimension"].nunique() <= 6
    assert findings(modules, use_rep="X_noise", method=method, calibrate=False)["dimension"].nunique() > 50
    found = findings(modules, groupby="arm", dimensions="arm=treated", method=method)
    assert found[["ID", "direction"]].to_numpy().tolist() == [["module0", "up"]]


def test_calibration_only_raises_pvalues_to_those_of_the_set_scores(modules):
    calibrated, classic = (
        enrich(modules, use_rep="X_noise", dimensions="noise_1", calibrate=choice)
        .set_index("ID")
        .sort_index()
        for choice in (True, False)
    )
    kept = ["enrichmentScore", "NES", "rank", "core_enrichment"]
    assert calibrated[kept].equals(classic[kept])
    assert_allclose(calibrated["pvalue"], np.fmax(classic["pvalue"], calibrated["pvalue_samples"]))
    z = modules["mrna"].to_df().pipe(lambda values: (values - values.mean()) / values.std())
    for term, row in calibrated.iterrows():
        score = z[MODULES[term]].mean(axis=1) - z.mean(axis=1)
        score -= score.median()
        test = pearsonr(
            score.clip(-3 * score.abs().mean(), 3 * score.abs().mean()), modules.obsm["X_noise"][:, 0]
        )
        assert row["pvalue_samples"] == pytest.approx(
            test.pvalue if test.statistic * row["NES"] > 0 else 1, 1e-4
        )


def test_one_wild_sample_gives_its_small_class_no_term(modules):
    modules["mrna"].X[-1, 20:40] += 30
    modules.obsm["X_few"] = (np.arange(N) >= N - 4)[:, None].astype(float)
    assert "module1" in set(findings(modules, use_rep="X_few", calibrate=False)["ID"])
    assert "module1" not in set(findings(modules, use_rep="X_few")["ID"])


@pytest.mark.parametrize("without", [[], ["pvalue"]])
def test_statistics_of_random_groups_get_no_terms(modules, without):
    table = t_tests(modules, dict(enumerate(modules.obsm["X_noise"].T > 0))).drop(columns=without)
    assert findings(modules, statistics=table)["dimension"].nunique() <= 6
    assert findings(modules, statistics=table, calibrate=False)["dimension"].nunique() > 50


def test_statistics_in_any_layout(modules, tmp_path):
    table = t_tests(modules, {"treated": np.arange(N) < N // 2})
    expected = findings(modules, statistics=table)
    assert expected[["dimension", "kind", "ID"]].to_numpy().tolist() == [["treated", "statistic", "module0"]]
    limma = table.set_index("feature").drop(columns="group").set_axis(["t", "P.Value"], axis=1)[::-1]
    limma.rename_axis(None).to_csv(tmp_path / "limma.csv")
    two_omics = pd.concat([table.assign(omic="protein", statistic=1), table.assign(omic="mrna")])
    for same in (limma, tmp_path / "limma.csv", two_omics):
        assert_allclose(findings(modules, statistics=same)["pvalue"], expected["pvalue"])
    for rough in (table.assign(pvalue=np.nan), 100 * limma["t"], table[:-50]):
        assert enrich(modules, statistics=rough)["ID"][0] == "module0"


def test_the_table_of_a_differential_analysis(modules):
    found = findings(modules, statistics=om.tl.differential(modules, "mrna", groupby="arm"))
    assert found.set_index("dimension").loc["treated", ["ID", "direction"]].tolist() == ["module0", "up"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table.drop(columns="statistic"), "needs the columns"),
        (lambda table: table.assign(feature=table["feature"].str.upper()), "only 0 features.*GENE000"),
        (lambda table: pd.concat([table, table]), "several rows for 'gene000'"),
        (lambda table: table.assign(statistic=table["statistic"].abs()), "signed"),
        (lambda table: table.assign(pvalue=-np.log10(table["pvalue"])), "from 0 to 1"),
    ],
)
def test_bad_statistics(modules, change, message):
    with pytest.raises(ValueError, match=message):
        enrich(modules, statistics=change(t_tests(modules, {"treated": np.arange(N) < N // 2})))


def test_genes_of_many_probes_are_not_favoured():
    """Probes follow the dimension at random, but for those of one set. Half of the genes have 15 probes."""
    rng = np.random.default_rng(0)
    genes = GENES.repeat(np.repeat([15, 1], 200))
    true = [*GENES[:10], *GENES[-10:]]
    latent = rng.normal(size=(N, 1))
    values = latent * (rng.exponential(0.3, len(genes)) + genes.isin(true)) + rng.normal(size=(N, len(genes)))
    probes = [f"cg{number}" for number in range(len(genes))]
    mdata = MuData({"mrna": AnnData(values, var=pd.DataFrame(index=probes))})
    mdata.obsm["X_z"] = latent
    sets = {"many": GENES[10:110], "few": GENES[200:300], "true": true}
    table = dict(zip(probes, genes, strict=True))
    assert list(findings(mdata, use_rep="X_z", gene_sets=sets, feature_genes=table)["ID"]) == ["true"]
