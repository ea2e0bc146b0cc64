import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from mudata import MuData
from scipy import sparse
from scipy.stats import norm, rankdata
from typer.testing import CliRunner

import omidient as om
from omidient.analyses.quality.profiles import _normal_scores
from omidient.cli import app
from omidient.genes.ids import DATA
from omidient.io.h5mu import read_h5mu, write_h5mu

SWAP = {"P003": "P040", "P040": "P003"}
CYCLE = {"P010": "P020", "P020": "P030", "P030": "P010"}


def omics(names="abc", n=100, n_factors=16, n_features=80, seed=0):
    """Omics that share some factors, and no feature name."""
    rng = np.random.default_rng(seed)
    factors, ids = rng.normal(size=(n, n_factors)), [f"P{i:03d}" for i in range(n)]
    return {
        name: pd.DataFrame(
            0.5 * factors @ rng.normal(size=(n_factors, n_features)) + rng.normal(size=(n, n_features)), ids
        ).add_prefix(name)
        for name in names
    }


def linked_by_genes(n, r):
    """RNA as Ensembl ids and phosphosites by symbol, with nothing in common but each gene's own noise."""
    genes = pd.read_csv(DATA / "human_genes.tsv.xz", sep="\t", nrows=1500)["current"].str.split()
    genes = genes[genes.str[-1].str.startswith("ENSG").fillna(False)][:600]
    rng, ids = np.random.default_rng(0), [f"P{i:03d}" for i in range(n)]
    rna = rng.normal(size=(n, len(genes)))
    sites = r * rna + np.sqrt(1 - r**2) * rng.normal(size=rna.shape)
    return {
        "rna": pd.DataFrame(rna, ids, [*genes.str[-1]]),
        "sites": pd.DataFrame(sites, ids, [*genes.str[0] + "_S9"]),
    }


def cohort(tables, obs=None):
    mdata = MuData({name: AnnData(table) for name, table in tables.items()})
    for name, column in (obs or {}).items():
        mdata.obs[name] = column
    return mdata


def taking(tables, omic, sources):
    """The omics after each sample of `sources` was given the values of its source."""
    table = tables[omic]
    return tables | {omic: table.loc[[sources.get(name, name) for name in table.index]].set_axis(table.index)}


def found(tables, **options):
    table = om.pp.sample_qc(tables if isinstance(tables, MuData) else cohort(tables), **options)
    return {*table[["sample", "omic", "problem", "partner"]].fillna("").itertuples(index=False, name=None)}


def swaps(sources, *names):
    return {(sample, name, "swap", source) for sample, source in sources.items() for name in names}


@pytest.mark.parametrize("n_factors", [1, 3, 16])
def test_a_clean_cohort_has_no_problem(n_factors):
    assert found(omics(n_factors=n_factors)) == set()


@pytest.mark.parametrize("sources", [SWAP, CYCLE, SWAP | CYCLE])
def test_a_third_omic_tells_which_is_wrong(sources):
    assert found(taking(omics(), "b", sources)) == swaps(sources, "b")


def test_two_omics_cannot_tell():
    mdata = cohort(taking(omics("ab"), "b", SWAP))
    assert found(mdata) == swaps(SWAP, "a", "b")
    assert om.pp.sample_qc(mdata)["note"].str.endswith("no third omic tells whether a or b is wrong").all()


def test_swaps_in_two_omics_and_among_absent_samples():
    tables = taking(taking(omics("abcd"), "a", CYCLE), "b", SWAP)
    tables["c"], tables["d"] = tables["c"][:80], tables["d"].drop("P003")
    assert found(tables) == swaps(CYCLE, "a") | swaps(SWAP, "b")


def test_a_one_way_mislabel_and_a_stranger():
    tables = taking(omics(n=101), "c", {"P007": "P050", "P009": "P100"})
    tables = {name: table[:100] for name, table in tables.items()} | {"c": tables["c"][:100].drop("P050")}
    assert found(tables) == {("P007", "c", "mislabel", "P050"), ("P009", "c", "mismatch", "")}


def test_a_small_cohort_is_matched_by_its_genes():
    tables = taking(linked_by_genes(20, 0.35), "rna", sources := {"P001": "P012", "P012": "P001"})
    assert found(tables) == swaps(sources, "rna", "sites")
    tables["sites"] = tables["sites"].add_prefix("probe")
    assert found(tables) == set()


def test_samples_of_one_subject_are_no_swap():
    mdata = cohort(taking(omics(), "b", SWAP))
    mdata.obs["who"] = mdata.obs_names.str.replace("P040", "P003")
    assert found(mdata) == swaps(SWAP, "b")
    assert found(mdata, subject="who") == set()


@pytest.mark.parametrize(("names", "blamed"), [("abc", "b"), ("ab", "ab")])
def test_shifted_ids(names, blamed):
    tables = {name: table.sample(frac=1, random_state=0) for name, table in omics(names).items()}
    ids = tables["b"].index
    mdata = cohort(taking(tables, "b", dict(zip(ids, np.roll(ids, -1), strict=True))))
    assert found(mdata) == {("", name, "shifted", "") for name in blamed}
    note = om.pp.sample_qc(mdata).set_index("omic")["note"]["b"]
    assert "each id has the values of the id 1 later" in note


def test_ids_shifted_from_the_middle_on():
    ids = (tables := omics(n=160))["b"].index[80:]
    table = om.pp.sample_qc(cohort(taking(tables, "b", dict(zip(ids, np.roll(ids, 1), strict=True)))))
    assert table[["omic", "problem"]].to_numpy().tolist() == [["b", "shifted"]]
    ends = table["note"].str.extract(r"P(\d+) to P(\d+), .* 1 earlier").astype(int)
    assert ends.iloc[0].tolist() == pytest.approx([80, 159], abs=4)


def test_a_table_sorted_by_subtype_is_not_shifted():
    rng, subtypes = np.random.default_rng(0), np.arange(100) // 20
    assert found({name: t + rng.normal(0, 3, (5, 80))[subtypes] for name, t in omics().items()}) == set()


def shuffled(tables, omic):
    ids = tables[omic].index
    sources = dict(zip(ids, np.random.default_rng(1).permutation(ids), strict=True))
    return taking(tables, omic, sources), sources


@pytest.mark.parametrize("seed", range(4))
def test_a_shuffled_omic_does_not_vouch_for_itself(seed):
    mdata = cohort(shuffled(omics(seed=seed), "b")[0])
    assert found(mdata) == {("", "b", "unrelated", "")}
    power = mdata.uns["omidient_sample_qc"]["omics"].set_index("omic")["power"]
    assert power["b"] == 0
    assert power["a"] > 0.9


def test_genes_undo_a_shuffle():
    tables, sources = shuffled(linked_by_genes(60, 0.5), "sites")
    table = om.pp.sample_qc(cohort(tables)).query("omic == 'sites'")
    assert table["problem"].iloc[0] == "shuffled"
    assert dict(table[["sample", "partner"]].dropna().to_numpy()) == {
        a: b for a, b in sources.items() if a != b
    }


def test_the_stated_power_is_what_is_found():
    tables, hits = omics("ab", n=150, n_factors=3), []
    om.pp.sample_qc(mdata := cohort(tables))
    for seed in range(12):
        pairs = np.random.default_rng(seed).choice(tables["a"].index, (3, 2), replace=False)
        sources = {a: b for pair in pairs for a, b in (pair, pair[::-1])}
        hits.append(len(found(taking(tables, "a", sources)) & swaps(sources, "a")) / 6)
    power = mdata.uns["omidient_sample_qc"]["omics"]["power"][0]
    assert 0.2 < power < 0.95
    assert np.mean(hits) == pytest.approx(power, abs=0.2)


def test_an_outlier():
    tables = omics()
    tables["a"].loc["P005"] += np.random.default_rng(0).normal(0, 6, 80)
    assert found(tables) == {("P005", "a", "outlier", "")}


def test_a_failed_assay_is_that_and_nothing_else():
    tables = omics()
    tables["a"][:] = np.random.default_rng(0).poisson(np.exp(5 + tables["a"] / 3))
    tables["a"].loc["P005"] = 0
    assert found(tables) == {("P005", "a", "failed", "")}
    assert ("P005", "a", "failed", "") not in found(tables, missing=False)


def test_duplicates_unless_of_one_subject():
    tables = omics()
    for table in tables.values():
        table.loc["P006"] = table.loc["P005"] + np.random.default_rng(0).normal(0, 0.3, 80)
    pair = {"P005": "P006", "P006": "P005"}
    assert found(tables) == {(a, name, "duplicate", b) for a, b in pair.items() for name in "abc"}
    assert (
        found(cohort(tables, {"who": tables["a"].index.str.replace("P006", "P005")}), subject="who") == set()
    )


def test_two_quiet_genomes_with_the_same_gain_are_no_duplicates():
    tables, rng = omics(), np.random.default_rng(0)
    arms = rng.normal(0, 0.3, (len(tables["a"]), 40)) * (rng.random((len(tables["a"]), 40)) < 0.3)
    arms[5:7] = 0
    arms[5:7, 0] = 0.9, 0.6
    copies = arms.repeat(10, axis=1) + rng.normal(0, 0.005, (len(arms), 400))
    tables["cnv"] = pd.DataFrame(copies, tables["a"].index).add_prefix("g")
    assert "duplicate" not in {problem[2] for problem in found(tables)}
    tables["cnv"].iloc[6] = tables["cnv"].iloc[5]
    assert ("P005", "cnv", "duplicate", "P006") in found(tables)


def test_a_copy_within_one_omic():
    problems = found(taking(omics(), "a", {"P006": "P005"}))
    assert problems == {
        ("P005", "a", "duplicate", "P006"),
        ("P006", "a", "duplicate", "P005"),
        ("P006", "a", "mislabel", "P005"),
    }


def test_unstable_genomes_among_quiet_ones_are_no_outliers():
    tables = omics()
    tables["a"] = tables["a"].mul(np.where(np.arange(100) % 4, 0.05, 1), axis=0)
    assert found(tables) == set()


def test_dimensions_that_follow_depth_or_missingness():
    rng, tables = np.random.default_rng(0), omics()
    depth, lost = rng.uniform(1, 5, 100), rng.uniform(0, 0.4, 100)
    tables["a"][:] = rng.poisson(np.exp(5 + tables["a"] / 8) * depth[:, None])
    tables["b"] = tables["b"].mask(rng.random((100, 80)) < lost[:, None])
    mdata = cohort(tables)
    mdata.obsm["X_z"] = np.column_stack([rng.normal(size=100), -depth, lost])
    table = om.pp.sample_qc(mdata, use_rep="X_z", scale={"a": "counts"})
    assert table[["omic", "problem"]].to_numpy().tolist() == [["a", "depth"], ["b", "missingness"]]
    assert table["note"].str.extract(r"(\d) follows")[0].tolist() == ["2", "3"]


def test_no_order_matters_and_no_label_changes():
    tables = taking(omics(), "b", SWAP)
    mdata = cohort(tables)
    turned = cohort({name: tables[name].sample(frac=1, random_state=1).iloc[:, ::-1] for name in "cab"})
    pd.testing.assert_frame_equal(om.pp.sample_qc(mdata), om.pp.sample_qc(turned), rtol=1e-4)
    pd.testing.assert_frame_equal(mdata["b"].to_df(), tables["b"])


@pytest.mark.parametrize(
    "change",
    [
        lambda table: table[:5],
        lambda table: table.iloc[:, :1],
        lambda table: table * 0,
        lambda table: table * np.nan,
        lambda table: (table > 4.5) * 1.0,
        lambda table: table.add_prefix("other", axis=0),
    ],
)
def test_an_omic_that_tells_nothing_spoils_nothing(change):
    tables = taking(omics("abcd"), "b", SWAP)
    assert {row for row in found(tables | {"d": change(tables["d"])}) if row[0]} == swaps(SWAP, "b")


def test_one_omic_or_a_few_samples():
    for tables in (omics("a"), omics(n=6)):
        mdata = cohort(tables)
        assert found(mdata) == set()
        with pytest.raises(om.NotApplicableError, match="share enough samples"):
            om.pl.sample_qc(mdata)


def test_single_cells_are_refused():
    mdata = MuData({"rna": AnnData(sparse.csr_matrix((3001, 5), dtype=np.float32))})
    with pytest.raises(om.NotApplicableError, match="up to 3,000"):
        om.pp.sample_qc(mdata)


def test_normal_scores_share_ties_and_skip_gaps():
    values = np.random.default_rng(0).integers(0, 9, (200, 4)).astype(np.float32)
    values[:100, 1] = np.nan
    ranks = (rankdata(values, axis=0, nan_policy="omit") - 0.5) / (~np.isnan(values)).sum(axis=0)
    np.testing.assert_allclose(_normal_scores(values), np.nan_to_num(norm.ppf(ranks)), atol=1e-5)


def test_a_check_before_the_fit_reaches_the_report_without_names(tmp_path):
    om.pp.sample_qc(mdata := cohort(taking(omics("ab"), "b", SWAP)))
    write_h5mu(mdata, tmp_path / "checked.h5mu")
    mdata = read_h5mu(tmp_path / "checked.h5mu")
    mdata.obsm["X_z"] = mdata["a"].X[:, :3].copy()
    assert set(om.pl.tables.sample_qc(mdata, use_rep="X_z")["name"]) == {"", *SWAP}
    om.write_report(mdata, tmp_path / "page.html", use_rep="X_z")
    page = (tmp_path / "page.html").read_text("utf-8")
    assert "in a or b, 2 samples swapped." in page
    assert "P003" not in page
    mdata["b"].X[[3, 40]] = mdata["b"].X[[40, 3]]
    om.write_report(mdata, tmp_path / "mended.html", use_rep="X_z")
    assert "swapped" not in (page := (tmp_path / "mended.html").read_text("utf-8"))
    assert "out of date" in page


def test_the_shell_checks_the_samples(tmp_path):
    write_h5mu(cohort(taking(omics(), "b", SWAP)), path := tmp_path / "in.h5mu")
    result = CliRunner().invoke(app, ["check", str(path)], catch_exceptions=False)
    assert result.exit_code == 0
    assert "P003 b swap P040" in " ".join(result.output.split())
