import io
import os
import re
import subprocess
import sys

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.neighbors import kneighbors_graph

import omidient as om
from omidient import registry
from omidient.plotting.features import shown_samples
from omidient.results.latent import has_umap

STEPS = {
    "choice_of_k": "subtypes",
    "markers": "subtypes",
    "survival": "survival",
    "forest": "survival",
    "volcano": "differential",
    "validation": "validate",
    "heatmap": "subtypes",
    "associations": "associate",
    "biomarkers": "biomarkers",
    "shapley": "shapley",
    "enrichment": "enrich",
    "imputation": "evaluate_imputation",
    "variance_explained": "omidient",
    "groups": "omidient",
    "dimension_variance": "omidient",
    "reproducibility": "omidient",
}


@pytest.mark.parametrize("plot", STEPS)
def test_an_error_names_the_skipped_step(foreign, plot):
    with pytest.raises(ValueError, match=rf"om\.tl\.{STEPS[plot]}\b"):
        getattr(om.pl, plot)(foreign, use_rep="X_z")


@pytest.mark.parametrize(
    ("plot", "options"),
    [("pca", {"color": "class"}), ("pca", {"color": "age"}), ("associations", {"dimensions": "joint_1"})],
)
def test_a_plot_saves_later_and_leaves_no_trace(analysed, plot, options):
    settings, entries = dict(mpl.rcParams.copy()), set(analysed.uns)
    figure = getattr(om.pl, plot)(analysed, **options)
    # A class is named with invalid mathtext, which would raise here.
    figure.savefig(io.BytesIO(), dpi=30)
    assert figure.canvas.manager is None
    assert dict.items(mpl.rcParams) == settings.items()
    assert set(analysed.uns) == entries


DRAWN = sorted(
    {*registry.exports("pl")}
    - {"umap", "compare", "ism_rank", "loadings", "omic_weights", "feature_scores"}
    - {"bayescoop_effects", "bayescoop_predictions", "oncoprint", "validation"}
    - {"calibration", "confusion", "roc", "signature_sizes"}
)


@pytest.mark.parametrize("plot", DRAWN)
def test_a_plot_draws_within_a_panel_in_a_palette(analysed, plot):
    figure = mpl.figure.Figure(figsize=(16, 6))
    other, panel = figure.subplots(1, 2)
    assert getattr(om.pl, plot)(analysed, ax=panel, palette=["#123456", "#ABCDEF"]) is figure
    figure.savefig(svg := io.StringIO(), format="svg")
    assert not other.has_data()
    assert not figure.legends
    assert all(ax.get_position().x0 > 0.5 for ax in figure.axes[1:])
    assert any(ax.has_data() for ax in figure.axes[1:])
    on_a_scale = ("associations", "enrichment", "groups", "dimension_variance", "reproducibility")
    if plot not in (*on_a_scale, "imputation", "volcano"):
        # The others draw in pixels, or on a scale.
        assert "#123456" in svg.getvalue()


def test_colours_come_from_the_palette_then_from_uns(analysed):
    def colours(figure):
        return [mpl.colors.to_hex(patch.get_facecolor()) for patch in figure.legends[0].get_patches()]

    mdata = analysed.copy()
    mdata.uns["omidient_subtype_colors"] = np.array(["red", "#00ff00", "tab:blue"])
    assert colours(om.pl.pca(mdata)) == colours(om.pl.survival(mdata)) == ["#ff0000", "#00ff00", "#1f77b4"]
    assert colours(om.pl.pca(mdata, palette={"S2": "black"})) == ["#ff0000", "#000000", "#1f77b4"]
    assert colours(om.pl.pca(mdata, palette="Set1")) == ["#e41a1c", "#377eb8", "#4daf4a"]
    assert om.pl.pca(mdata, color="age", palette="magma").axes[0].collections[1].get_cmap().name == "magma"


def test_a_figure_is_shown_through_pyplot_and_keeps_its_text_in_a_pdf(analysed, monkeypatch):
    shown = []
    monkeypatch.setattr(plt, "show", lambda: shown.append(plt.gcf()))
    (figure := om.pl.pca(analysed)).savefig(pdf := io.BytesIO(), format="pdf")
    figure.show()
    assert om.pl.training(analysed, show=True) is None
    assert shown[0] is figure
    assert shown[1].axes[0].get_xlabel() == "Step"
    plt.close("all")
    assert b"/FontFile2" in pdf.getvalue()
    assert b"/Type3" not in pdf.getvalue()


def test_a_legend_names_every_class(analysed):
    names = [text.get_text() for text in om.pl.pca(analysed, color="class").legends[0].get_texts()]
    assert names[1:] == [r"$\no$", "_hidden"]


def test_a_subtype_keeps_its_colour(analysed):
    def colours(table, column):
        return dict(zip(table[column], table["colour"], strict=True))

    on_map = colours(om.pl.tables.pca(analysed), "value")
    assert len(set(on_map.values())) == 3
    assert colours(om.pl.tables.markers(analysed), "subtype") == on_map
    assert colours(om.pl.tables.survival(analysed), "label") == on_map
    subset = analysed[analysed.obs["omidient_subtype"] != "S1"]
    assert colours(om.pl.tables.pca(subset), "value").items() < on_map.items()


def test_overlap_counts_each_combination(analysed):
    by_pattern = om.pl.tables.overlap(analysed).groupby("n_samples")["present"].sum()
    assert by_pattern.to_dict() == {75: 2, 15: 1}


def test_the_marker_heatmap_holds_the_z_scores_by_subtype(analysed):
    table = om.pl.tables.markers(analysed, n_markers=30)
    for (omic, feature), row in table.groupby(["omic", "feature"], observed=True):
        values = analysed[omic].to_df()[feature].astype(float)
        expected = ((values - values.mean()) / values.std()).groupby(
            analysed.obs["omidient_subtype"], observed=True
        )
        assert_allclose(row.groupby("subtype", observed=True)["z"].mean(), expected.mean(), atol=1e-5)
    assert table["omic"].nunique() == 2


def test_a_rare_subtype_keeps_its_place_in_the_heatmap():
    labels = pd.Categorical(["S1"] * 5000 + ["S2"] * 6 + [None])
    assert labels[shown_samples(pd.RangeIndex(len(labels)), labels)].value_counts().tolist() == [394, 6]


def test_each_dirichlet_group_fills_its_bar(analysed):
    table = om.pl.tables.groups(analysed, groupby="class")
    assert_allclose(table.groupby(["omic", "group", "label"], observed=True)["share"].sum(), 1, atol=1e-5)


def test_the_association_map_is_signed_where_a_test_has_a_direction(analysed):
    tests = analysed.uns["omidient_associate"]["associations"].query("variable == 'age'")
    cells = om.pl.tables.associations(analysed)
    ages = cells.query("row == 'age' and block == 'latent'").merge(tests, on="dimension")
    assert set(np.sign(ages["effect"])) == {-1, 1}
    assert_allclose(ages["score"], -np.log10(ages["pvalue"]) * np.sign(ages["effect"]))
    assert not cells.query("row == 'class'")["signed"].any()
    assert "planted" in set(cells.query("section == 'Pathways'")["row"])


def test_enrichment_finds_the_planted_set_and_drops_its_repeat(analysed, script):
    terms = analysed.uns["omidient_enrichment"]["terms"]
    repeat = terms.query("ID == 'planted'").assign(Description="repeat", pvalue=lambda t: 1.01 * t["pvalue"])
    both = terms.merge(repeat, how="outer")
    table = om.pl.tables.enrichment(analysed, enrichment=both)
    marked = analysed.obs.loc[analysed.obs["class"] == script, "omidient_subtype"].mode()[0]
    assert table.query("effect > 0")[["dimension", "term"]].to_numpy().tolist() == [[marked, "planted"]]


def test_enrichment_counts_the_significant_sets_that_it_leaves_out(analysed):
    rows = [(f"z_{d}", f"T{t}", 0.01 if d > 1 and t < 6 else 0.2) for d in range(20) for t in range(9)]
    terms = pd.DataFrame(rows, columns=["dimension", "ID", "p.adjust"]).assign(
        kind="dimension",
        Description="same",
        NES=2.0,
        setSize=10,
        pvalue=0.001,
        core_enrichment=lambda t: t["ID"],
    )
    table = om.pl.tables.enrichment(analysed, enrichment=terms)
    assert list(table["dimension"].cat.categories) == [f"z_{d}" for d in range(2, 18)]
    assert (table["padj"] <= 0.05).all()
    (ax,) = om.pl.enrichment(analysed, enrichment=terms, dimensions=["z_0", "z_2"]).axes
    assert re.search(r"(?s)4 of 6 gene sets.*17 more columns", ax.get_xlabel())


def test_the_numbers_at_risk_are_those_of_the_cohort(analysed):
    curves, at_risk = om.pl.survival(analysed).axes
    by_subtype = analysed.obs.groupby("omidient_subtype", observed=True)["time"]
    expected = [str((times >= tick).sum()) for _, times in by_subtype for tick in curves.get_xticks()]
    assert [text.get_text() for text in at_risk.texts] == expected


def test_a_stored_umap_is_shown_only_for_the_latent_that_it_was_made_from(foreign):
    foreign.obsp["distances"] = kneighbors_graph(foreign.obsm["X_z"], 5, mode="distance")
    foreign.obsm["X_umap"] = np.arange(90.0).reshape(45, 2)
    assert_allclose(
        om.pl.umap(foreign, use_rep="X_z").axes[0].collections[1].get_offsets().sum(), 90 * 89 / 2
    )
    foreign.obsm["X_z"] = foreign.obsm["X_z"][::-1]
    assert not has_umap(foreign, "X_z")


UMAP = """
import sys
import numpy as np
import omidient as om

mdata = om.datasets.simulate(n_samples=20)
mdata.obsm["X_z"] = np.random.default_rng(0).normal(size=(20, 3)) + 30 * (np.arange(20) < 10)[:, None]
for name in om.pl.tables.__all__:
    getattr(om.pl.tables, name)
assert not {"matplotlib", "torch", "umap"} & set(sys.modules)
xy = om.pl.tables.umap(mdata, use_rep="X_z")[["x", "y"]].to_numpy()
nearest = np.linalg.norm(xy - xy[:, None], axis=2).argsort()[:, 1]
assert ((nearest < 10) == (np.arange(20) < 10)).all() and "umap" in sys.modules and "X_umap" not in mdata.obsm
"""


def test_tables_load_nothing_heavy_until_a_umap_is_computed():
    # Uncompiled, so few samples take umap-learn seconds and not tens of them.
    subprocess.run([sys.executable, "-c", UMAP], env=os.environ | {"NUMBA_DISABLE_JIT": "1"}, check=True)
