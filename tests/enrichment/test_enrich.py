from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from mudata import MuData
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy.stats import false_discovery_control, fisher_exact

import omidient as om
from omidient.cohort import Scale
from omidient.enrichment import load_gene_sets, prepare
from omidient.r.session import call

GOLDEN = Path(__file__).parents[3] / "shared" / "golden" / "enrichment"
ENGINES = ["builtin", "clusterProfiler"]


def enrich(mdata, sets, **options):
    return om.tl.enrich(mdata, "mrna", gene_sets=sets, progress=False, **{"use_rep": "X_z"} | options)


def query_of(mdata, sets, **options):
    return prepare(mdata, "mrna", load_gene_sets(sets, r_database=None), **{"use_rep": "X_z"} | options)


def ranking(query, dimension):
    genes, scores = query.ranked(dimension)
    return pd.Series(scores, genes)


def with_omics(mdata, **omics):
    result = MuData(omics)
    result.obsm["X_z"] = mdata.obsm["X_z"][mdata.obs_names.get_indexer(result.obs_names)]
    return result


def test_gsea_finds_the_planted_sets_with_the_textbook_score(cohort, sets):
    table = enrich(cohort, sets, engine="gseapy")
    significant = table[table["p.adjust"] < 0.01]
    assert sorted(significant[["dimension", "ID", "direction"]].to_numpy().tolist()) == [
        ["z_1", "lowered", "down"],
        ["z_1", "raised", "up"],
    ]
    assert significant["pvalue"].between(1e-40, 1e-8).all()
    first = table[table["dimension"] == "z_1"]
    assert_allclose(first["p.adjust"], false_discovery_control(first["pvalue"]))
    scores = ranking(query_of(cohort, sets), "z_1")
    for term, score in zip(first["ID"], first["enrichmentScore"], strict=True):
        hit = scores.index.isin(sets[term])
        walk = np.where(hit, scores.abs() / scores[hit].abs().sum(), -1 / (~hit).sum()).cumsum()
        assert score == pytest.approx(walk[np.abs(walk).argmax()])


def test_a_leading_edge_is_the_genes_beyond_the_extreme_of_the_running_sum(cohort, sets):
    query = query_of(cohort, sets)
    for row in enrich(cohort, sets).itertuples():
        scores = ranking(query, row.dimension)
        hit = scores.index.isin(sets[row.ID])
        peak = abs(np.where(hit, scores.abs() / scores[hit].abs().sum(), -1 / (~hit).sum()).cumsum()).argmax()
        beyond = (np.arange(len(hit)) <= peak) == (row.direction == "up")
        assert row.core_enrichment.split("/") == list(scores.index[hit & beyond])


def test_ora_is_fishers_test_against_the_measured_annotated_genes(cohort, sets):
    sets["raised"] += ["unmeasured1", "unmeasured2"]
    table = enrich(cohort, sets, method="ora", n_top=25, dimensions="z_1", calibrate=False)
    scores = ranking(query_of(cohort, sets), "z_1")
    universe = scores.index.intersection([gene for genes in sets.values() for gene in genes])
    tops = {"up": universe.isin(scores.index[:25]), "down": universe.isin(scores.index[-25:])}
    for row in table.itertuples():
        counts = pd.crosstab(tops[row.direction], universe.isin(sets[row.ID]))
        assert row.pvalue == pytest.approx(fisher_exact(counts, alternative="greater").pvalue)
        assert row.Count == counts.iat[1, 1] == len(row.geneID.split("/"))
    assert table.groupby("direction")["ID"].first().to_dict() == {"up": "raised", "down": "lowered"}


def test_genes_are_ranked_over_the_samples_that_have_them(cohort, sets):
    mrna = cohort["mrna"][::-1][:45].copy()
    mrna.X[np.random.default_rng(0).random(mrna.shape) < 0.2] = np.nan
    mrna.X[:, 100], mrna.X[:, 101], mrna.X[4:, 102] = 0.1, np.nan, np.nan
    mdata = with_omics(cohort, other=AnnData(np.ones((60, 1)), obs=cohort.obs[[]]), mrna=mrna)
    expected = mrna.to_df().drop(columns=mrna.var_names[100:103])
    expected = expected.corrwith(pd.Series(cohort.obsm["X_z"][:, 0], cohort.obs_names))
    found = ranking(query_of(mdata, sets), "z_1")
    assert list(found.index) == list(expected.sort_values(ascending=False).index)
    assert_allclose(found, expected[found.index], atol=1e-6)


def test_counts_are_ranked_on_their_fitting_scale(cohort, sets):
    counts = np.round(np.exp(cohort["mrna"].X + 4))
    cohort["mrna"].X = counts
    logs = pd.DataFrame(Scale.learn(counts, "counts").apply(counts), columns=cohort["mrna"].var_names)
    found = ranking(query_of(cohort, sets), "z_1")
    assert_allclose(found, logs.corrwith(pd.Series(cohort.obsm["X_z"][:, 0]))[found.index], atol=1e-6)


def test_order_of_samples_features_and_sets_changes_nothing_even_with_ties(cohort, sets):
    cohort["mrna"].X[:, 20:80:3] = cohort["mrna"].X[:, [0]]
    shuffled = with_omics(cohort, mrna=cohort["mrna"][::-1, ::-1].copy())
    table = enrich(cohort, sets)
    assert_frame_equal(enrich(shuffled, {term: sets[term][::-1] for term in reversed(sets)}), table)
    assert_frame_equal(enrich(cohort, sets, dimensions="z_1"), table[table["dimension"] == "z_1"])
    assert not enrich(cohort, sets, random_state=1)["NES"].equals(table["NES"])
    assert (np.diff(ranking(query_of(cohort, sets), "z_1")) < 0).all()


def test_by_default_every_dimension_group_and_subtype_of_the_fit():
    mdata = om.datasets.simulate(n_samples=60, n_features={"mrna": 60, "meth": 20})
    mrna = mdata["mrna"]
    mrna.layers["fitted"], mrna.X = mrna.X, np.zeros(mrna.shape)
    om.tl.omidient(mdata, layer={"mrna": "fitted"}, n_groups=2, group_size=2, n_steps=20, progress=False)
    mdata.obs["omidient_subtype"] = pd.Categorical([None, *"01" * 29, "0"])
    query = query_of(mdata, {"some": mrna.var_names[:20]}, use_rep=None)
    kinds = pd.Series(query.kinds, query.dimensions)
    assert list(kinds.index[kinds == "dimension"]) == list(mdata.uns["omidient"]["dimensions"]["dimension"])
    assert set(kinds.index[kinds == "group"]) == {"mrna_g1", "mrna_g2", "meth_g1", "meth_g2"}
    assert list(kinds.index[kinds == "label"]) == ["omidient_subtype=0", "omidient_subtype=1"]

    values = mrna.to_df("fitted").reset_index(drop=True)
    # A group of two has one axis, the log-ratio; an unlabelled sample is in no class and not in the rest.
    for name, target in {
        "mrna_g1": np.log(np.divide(*mdata.obsm["X_omidient_mrna"][:, :2].T.astype(float))),
        "omidient_subtype=1": [np.nan, *[0, 1] * 29, 0],
    }.items():
        found = ranking(query, name)
        assert_allclose(found, values.corrwith(pd.Series(target))[found.index], atol=1e-5)


@pytest.mark.parametrize("method", ["gsea", "ora"])
def test_no_significant_term_is_said_and_keeps_the_layout(cohort, sets, method):
    full = enrich(cohort, sets, method=method)
    with pytest.warns(UserWarning, match="No term is significant.*map to a gene"):
        empty = enrich(cohort, sets, method=method, dimensions="z_2", max_padj=0.001)
    assert empty.empty
    assert empty.dtypes.equals(full.dtypes)


def test_no_pvalue_is_zero_even_beyond_double_precision():
    rng = np.random.default_rng(0)
    latent = rng.normal(size=(30, 1))
    values = rng.normal(size=(30, 3000))
    values[:, :300] += 10 * latent
    mdata = MuData({"mrna": AnnData(values, var=pd.DataFrame(index=[f"g_{i}" for i in range(3000)]))})
    mdata.obsm["X_z"] = latent
    sets = {f"set{i}": mdata["mrna"].var_names[i : i + 300] for i in range(0, 3000, 300)}
    for method in ("gsea", "ora"):
        assert 0 < enrich(mdata, sets, method=method, calibrate=False)["pvalue"].min() < 1e-200


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "gsva"}, "Unknown method"),
        ({"engine": "enrichr"}, "Unknown engine"),
        ({"use_rep": None}, "Run om.tl.omidient"),
        ({"use_rep": "X_pca"}, "No array"),
        ({"use_rep": "X_flat"}, "'flat_1' is constant"),
        ({"dimensions": ["z_9"]}, "No dimension 'z_9'"),
        ({"gene_column": "symbol"}, "no column .* in var"),
        ({"groupby": "age"}, "classes of samples"),
        ({"min_size": 100}, "No gene set has between"),
        ({"method": "ora", "n_top": 300}, "n_top=300"),
        ({"max_padj": 5}, "max_padj"),
    ],
)
def test_bad_input(cohort, sets, options, message):
    cohort.obsm["X_flat"] = np.full((60, 1), 0.1)
    cohort.obs["age"] = np.linspace(30, 80, 60)
    with pytest.raises(ValueError, match=message):
        enrich(cohort, sets, **options)


@pytest.mark.usefixtures("_cluster_profiler")
@pytest.mark.parametrize("method", ["gsea", "ora"])
def test_cluster_profiler_gives_the_same_table(cohort, sets, method):
    sets['"); stop("'] = sets.pop("raised")
    state = list(call("function() { set.seed(7); .Random.seed }"))
    ours, theirs = (
        enrich(cohort, sets, method=method, engine=engine)
        .set_index(["dimension", "direction", "ID"])
        .sort_index()
        for engine in ENGINES
    )
    assert list(call("function() .Random.seed")) == state
    sampled = ["NES", "pvalue", "p.adjust", "qvalue"] if method == "gsea" else []
    assert_frame_equal(ours.drop(columns=sampled), theirs.drop(columns=sampled))
    if sampled:
        assert_allclose(ours["NES"], theirs["NES"], atol=0.1)
        assert_allclose(np.log10(ours["pvalue"]), np.log10(theirs["pvalue"]), atol=0.3, rtol=0.1)


@pytest.mark.skipif(not GOLDEN.is_dir(), reason="needs clusterProfiler's reference tables")
@pytest.mark.parametrize("engine", ENGINES)
def test_reference_tables_of_cluster_profiler(engine, request):
    if engine == "clusterProfiler":
        request.getfixturevalue("_cluster_profiler")
    # Four samples whose correlations with the dimension are proportional to the reference scores.
    scores = pd.read_csv(GOLDEN / "ranked.csv", dtype={"gene": str}).set_index("gene")["score"] / 5
    along, across = [1.0, -1, 1, -1], [1.0, 1, -1, -1]
    values = np.outer(along, scores) + np.outer(across, np.sqrt(1 - scores**2))
    mdata = MuData({"mrna": AnnData(values, var=pd.DataFrame(index=scores.index))})
    mdata.obsm["X_z"] = np.array(along)[:, None]

    def both(method):
        table = enrich(
            mdata, GOLDEN / "synthetic_gene_sets.csv", method=method, engine=engine, calibrate=False
        )
        table = table[table["direction"] == "up"] if method == "ora" else table
        reference = pd.read_csv(GOLDEN / f"synthetic_{method}.csv", index_col="ID").sort_index()
        return table.set_index("ID").sort_index()[reference.columns], reference

    assert_frame_equal(*both("ora"), rtol=1e-9, atol=0)
    found, reference = both("gsea")
    assert_frame_equal(found[["setSize", "rank"]], reference[["setSize", "rank"]])
    # In 4.10 the edge of a lowered set may start off the trough of the running sum.
    same = (found == reference)[["leading_edge", "core_enrichment"]].all(axis=1)
    assert same[found["NES"] > 0].all()
    assert same.mean() > 0.5
    assert_allclose(found["enrichmentScore"], reference["enrichmentScore"], atol=1e-6, rtol=0)
    assert_allclose(found["NES"], reference["NES"], atol=0.1, rtol=0)
    assert_allclose(np.log10(found["pvalue"]), np.log10(reference["pvalue"]), atol=0.2, rtol=0.1)


def test_a_label_that_says_unknown_is_no_class(cohort, sets):
    cohort.obs["grade"] = ["low", "high", "[Not Available]"] * 20
    assert query_of(cohort, sets, groupby="grade").dimensions[-2:] == ["grade=high", "grade=low"]
    assert "grade=[Not Available]" not in query_of(cohort, sets, groupby="grade").dimensions
