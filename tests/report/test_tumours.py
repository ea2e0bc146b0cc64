"""The figures and the cards of a cohort with mutations and copy-number calls."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import omidient as om
from omidient.analyses.subtyping.batches import batch_of
from omidient.results.findings import Findings

SIZES = [40, 30, 20]


@pytest.fixture(scope="module")
def tumours(build):
    """S1 has lost CDKN2A, S2 has IDH1 mutated, and S3 is one plate with a high EGFR."""
    rng, codes = np.random.default_rng(0), np.repeat(range(3), SIZES)
    mrna = pd.DataFrame(rng.normal(size=(90, 4)), columns=["EGFR", "CDKN2A", "A", "B"])
    mrna["EGFR"] += 4 * (codes == 2) + 1.0 * (codes == 0)
    cnv = pd.DataFrame({"CDKN2A": -2.0 * (codes == 0), "MYC": rng.choice([0.0, 1, 2], 90)})
    mutation = pd.DataFrame({"IDH1": codes == 1, "CDKN2A": np.arange(90) % 9 == 0}, dtype=float)
    tables = {"mrna": mrna, "cnv": cnv, "mutation": mutation[:-4]}
    mdata = build(**{name: table.rename(index="P{:02d}".format) for name, table in tables.items()})
    mdata.obs["plate"] = np.where(codes == 2, "<p9>", rng.choice(["p1", "p2"], 90))
    mdata.obs["primary_site"] = np.where(codes == 1, "frontal", "temporal")
    mdata.obs["age"] = rng.normal(60, 10, 90)
    mdata.obsm["X_omidient"] = 20 * np.eye(3)[codes] + rng.normal(size=(90, 3))
    om.tl.subtypes(mdata, 3, max_k=3)
    return mdata


def test_the_heatmap_has_every_omic_and_the_tracks_that_differ(tumours):
    table = om.pl.tables.heatmap(tumours)
    assert table["panel"].cat.categories.tolist() == ["Samples", "mrna", "cnv", "mutation"]
    assert set(table.query("panel == 'Samples'")["row"]) == {"Subtype", "plate", "primary_site"}
    row = table.query("panel == 'mrna' and row == 'EGFR'").set_index("sample").sort_values("position")
    values = tumours["mrna"].to_df()["EGFR"]
    assert_allclose(row["z"], ((values - values.mean()) / values.std())[row.index], atol=1e-6)
    assert row["group"].tolist() == list(np.repeat(["S1", "S2", "S3"], SIZES))
    assert set(table.query("label == 'not measured'")["sample"]) == set(tumours.obs_names[-4:])
    ages = om.pl.tables.heatmap(tumours, clinical=["age"]).query("row == 'age'")
    assert ages["label"].nunique() == 5
    for sample, label in zip(ages["sample"], ages["label"], strict=True):
        low, high = map(float, label.split(" to "))
        assert low - 0.01 <= tumours.obs.loc[sample, "age"] <= high + 0.01


def test_the_oncoprint_joins_a_genes_mutations_and_deep_calls(tumours):
    table = om.pl.tables.oncoprint(tumours, clinical=[]).query("panel == 'Alterations'")
    amplified = tumours["cnv"].to_df()["MYC"] == 2
    assert set(table["row"]) == {"CDKN2A  50%", "IDH1  35%", f"MYC  {amplified.mean():.0%}"}
    counts = table[table["row"] == "CDKN2A  50%"]["label"].value_counts()
    assert counts.to_dict() == {"none": 50, "deep deletion": 40, "mutated": 10}
    assert set(table.query("label == 'amplification'")["sample"]) == set(amplified.index[amplified])
    om.pl.oncoprint(tumours, features=["IDH1"]).savefig(io.BytesIO(), dpi=30)
    with pytest.raises(ValueError, match="no calls for 'EGFR'"):
        om.pl.oncoprint(tumours, features=["EGFR"])
    with pytest.raises(ValueError, match="'mrna' holds no calls"):
        om.pl.oncoprint(tumours, omics="mrna")


def test_a_map_is_coloured_by_a_feature_or_a_dimension(tumours):
    gene, call, dimension = (
        om.pl.tables.pca(tumours, color=c) for c in ("CDKN2A", "cnv:CDKN2A", "omidient_2")
    )
    assert gene["variable"][0] == "CDKN2A (mrna)"
    assert_allclose(gene["value"], tumours["mrna"].X[:, 1])
    assert call["value"].tolist() == ["deep deletion"] * 40 + ["none"] * 50
    assert_allclose(dimension["value"], tumours.obsm["X_omidient"][:, 1])
    with pytest.raises(ValueError, match="no sample column, dimension or feature"):
        om.pl.pca(tumours, color="ESR1")


def test_the_report_names_subtypes_by_any_omic_and_warns_of_a_batch(tumours, tmp_path):
    om.write_report(tumours, tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    titles = re.findall('class="title">(.*?)<', page)
    assert [title.split(",")[0] for title in titles] == ["CDKN2A loss", "IDH1 mutated", "Possibly a batch"]
    assert "CDKN2A not lost" in titles[1]
    (alarm,) = re.findall('class="alarm">(.*)', page)
    assert "S3 may be a batch" in alarm
    assert "100% of its samples have “plate” &lt;p9&gt;, against 0%" in alarm


def test_many_small_plates_are_no_batch(tumours):
    mdata = tumours.copy()
    mdata.obs["plate"] = np.random.default_rng(0).integers(45, size=90)
    assert [batch_of(Findings(mdata, "X_omidient"), name) for name in ("S1", "S2", "S3")] == [""] * 3


def test_the_association_map_counts_what_it_leaves_out(tumours):
    mdata = tumours.copy()
    mdata.obsm["X_wide"] = np.random.default_rng(0).normal(size=(90, 50))
    mdata.obsm["X_wide"][:, 49] = mdata.obs["age"]
    mdata.obsm["X_wide"][:, 48] += 9 * (mdata.obs["plate"] == "p1")
    om.tl.associate(mdata, ["age", "plate"], use_rep="X_wide")
    table = om.pl.tables.associations(mdata, use_rep="X_wide")
    assert (table["dimension"].nunique(), table["note"][0]) == (32, "")
    assert "wide_50" in set(table["dimension"])
    terms = pd.DataFrame(
        {
            "dimension": "wide_50",
            "ID": list("abc"),
            "Description": list("abc"),
            "core_enrichment": list("xyz"),
        }
    )
    terms = terms.assign(NES=2, setSize=9, pvalue=1e-4, **{"p.adjust": [0.01, 0.01, 0.5]})
    table = om.pl.tables.associations(mdata, enrichment=terms, n_pathways=1, n_variables=1, use_rep="X_wide")
    assert re.fullmatch(
        r"Significant but not shown: 1 more variable, 1 more pathway, \d more dim.*", table["note"][0]
    )
