import gzip

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from mudata import MuData

import omidient as om
from omidient.enrichment import load_gene_sets, prepare
from omidient.genes.ids import to_entrez
from omidient.r.session import sqlite_path

SPELLINGS = {
    "symbol": ["TP53", "ESR1", "ERBB2"],
    "entrez": [7157, 2099, 2064],
    "float": [7157.0, 2099.0, 2064.0],
    "saved float": ["7157.0", "2099.0", "2064.0"],
    "tcga": ["TP53|7157", "ESR1|2099", "?|2064"],
    "ensembl": ["ENSG00000141510.17", "ENSG00000091831.24", "ENSG00000141736"],
    "alias": ["LFS1", "ESRA", "HER2"],
}
PAIRS = [["a set", "007"], ["a set", "TP53"], ["other", "ESR1"]]


def load(source):
    return load_gene_sets(source, r_database=sqlite_path)


def query_of(ids, sets, spread=1, **options):
    rng = np.random.default_rng(0)
    var = pd.DataFrame({"id": ids}, index=[f"probe{i}" for i in range(len(ids))])
    mdata = MuData({"mrna": AnnData(rng.normal(size=(20, len(ids))) * spread, var=var)})
    mdata.obsm["X_z"] = rng.normal(size=(20, 1))
    return prepare(mdata, "mrna", load(sets), use_rep="X_z", min_size=1, **options or {"gene_column": "id"})


@pytest.mark.parametrize("measured", SPELLINGS)
@pytest.mark.parametrize("listed", SPELLINGS)
def test_any_spelling_matches_any_other(measured, listed):
    query = query_of([*SPELLINGS[measured], None], {"set": SPELLINGS[listed][:2]})
    assert list(query.term2gene["gene"]) == ["probe0", "probe1"]
    assert (query.mapped, query.annotated) == (0.75, 0.5)


def test_entrez_ids_may_have_thousands_separators():
    assert {to_entrez(f"7{mark}157") for mark in ",.' \xa0\u202f"} == {"7157"}
    assert to_entrez("100,133,941") == "100133941"
    assert to_entrez("207,208") is None


def test_the_most_variable_probe_stands_for_its_gene_and_unknown_ones_stay():
    ids = ["TP53", "TP53", "7157", "ESR1", None, None]
    query = query_of(ids, {"set": ["TP53", "7157"]}, spread=[1, 9, 1, 1, 1, 1])
    assert list(query.genes) == ["probe1", "probe3", "probe4", "probe5"]
    assert list(query.term2gene["gene"]) == ["probe1"]


def test_an_alias_never_merges_two_features():
    query = query_of(["TP53", "LFS1", "ESR1"], {"first": ["TP53"], "second": ["LFS1"]})
    assert query.term2gene.to_numpy().tolist() == [["first", "probe0"], ["second", "probe1"]]


def test_row_numbers_are_not_taken_for_entrez_ids():
    with pytest.raises(ValueError, match="numbered, not named"):
        query_of([0, 1, 2], {"set": ["A1BG", "A2M"]})
    assert list(query_of([0, 1, 2], {"set": [0, 2]}).term2gene["gene"]) == ["probe0", "probe2"]


@pytest.mark.parametrize(
    "probes", [range(1, 400), range(5000, 5400), range(3, 45000, 97), range(7892501, 7893000, 2)]
)
def test_probe_numbers_are_not_taken_for_entrez_ids(probes):
    for sets in (
        {"set": ["TP53", "A2M", "PAK1"]},
        {"set": om.datasets.brca()["mrna"].var["entrez"].dropna()},
    ):
        with pytest.raises(ValueError, match=r"platform's probes.*feature_genes"):
            query_of(list(probes), sets)
    assert len(query_of(list(probes), {"own": [*probes[:200:3], 99999999]}).term2gene) == 67


def test_numbers_among_symbols_are_no_genes():
    """A spreadsheet turns SEPT1 into a date, and that into a number."""
    ids = ["TP53", "ESR1", "ERBB2", "MYC", 43160, 43161, 43344]
    assert list(query_of(ids, {"set": ["TP53", "43160"]}).term2gene["gene"]) == ["probe0"]


def test_a_table_gives_features_their_genes(tmp_path):
    pairs = [
        ["probe0", "TP53;ESR1"],
        ["probe1", "7157"],
        ["probe2", "MYC /// C3"],
        ["probe3", ""],
        ["gone", "C3"],
    ]
    table = pd.DataFrame(pairs, columns=["ID", "Annotation"])
    table.to_csv(tmp_path / "genes.csv", index=False)
    lists = {"probe0": ["TP53", "ESR1"], "probe1": 7157, "probe2": ["MYC", "C3"]}
    sets = {"a": ["TP53"], "b": ["ESR1", "C3", "MYC"]}
    for source in (table, tmp_path / "genes.csv", lists, table.set_index("ID")["Annotation"]):
        query = query_of([None] * 5, sets, spread=[1, 9, 1, 1, 1], feature_genes=source)
        assert list(query.genes) == ["probe0", "probe1", "probe2"]
        assert sorted(query.term2gene.to_numpy().tolist()) == [
            ["a", "probe1"],
            ["b", "probe0"],
            ["b", "probe2"],
        ]
    with pytest.raises(ValueError, match=r"a gene for no feature.*'cg1'.*'probe0'"):
        query_of([None] * 5, sets, feature_genes={"cg1": "TP53"})


def test_a_mirna_counts_once_in_the_sets_of_its_targets():
    targets = {"probe0": list("abcdef"), "probe1": list("abcd"), "probe2": list("wxyz")}
    query = query_of([None] * 3, {"set": list("abc")}, feature_genes=targets)
    assert list(query.term2gene["gene"]) == ["probe0", "probe1"]


def test_unmapped_genes_are_an_error_and_few_mapped_ones_a_warning():
    with pytest.raises(ValueError, match=r"No feature of 'mrna' maps to a gene.*'Trp53'.*'TP53'"):
        query_of(["Trp53", "Esr1"], {"set": ["TP53"]})
    with pytest.warns(UserWarning, match="Only 33% of the features"):
        query_of(["Trp53", "Esr1", "C3"], {"set": ["C3"]})


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("sets.gmt", "a set\tna\tTP53\t007\nother\thttps://example.org\tESR1\n"),
        ("sets.GMT", '\ufeff# note\r\n"a set"\t\tTP53\t007\t\t\r\n\r\nother\tNA\tESR1 \tESR1\r\n'),
        ("sets.gmt.gz", "a set\t\tTP53\t007\nother\t\tESR1"),
        ("sets.csv", "term,gene\na set,TP53\na set,007\nother,ESR1\nother,NA\n"),
        ("sets.csv", '"","Gene","Term"\n1,007,a set\n2,TP53,a set\n3,ESR1,other\n'),
        ("sets.csv", "Weg;Gen\na set;TP53\na set;007\nother;ESR1\n"),
        ("sets.tsv", "a set\tTP53\na set\t007\nother\tESR1\n"),
        ("sets.csv", "gs_cat,gs_name,x,gene_symbol\nH,a set,1,TP53\nH,a set,1,007\nH,other,1,ESR1\n"),
    ],
)
def test_files_as_people_save_them(tmp_path, name, text):
    (tmp_path / name).write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())
    sets = load(tmp_path / name)
    assert sorted(sets.pairs.to_numpy().tolist()) == PAIRS
    assert not any(sets.names.values())


def test_descriptions(tmp_path):
    (tmp_path / "sets.gmt").write_text("S1\tCell cycle, late\tTP53\n")
    for source in (tmp_path / "sets.gmt", pd.DataFrame([["S1", "TP53", "Cell cycle, late"]])):
        assert list(query_of(["TP53", "ESR1"], source).term2name["name"]) == ["Cell cycle, late"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("sets.gmt", "", "no gene set"),
        ("sets.gmt", "a na TP53 ESR1\n", "line 1.*separated by tabs"),
        ("sets.gmt", "a\t\tTP53\na\t\tESR1\n", "line 2.*second gene set"),
        ("sets.csv", "a,b,c,d\nTP53,ESR1,MYC,C3\n", "Cannot tell the terms and genes"),
    ],
)
def test_bad_files(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(ValueError, match=message):
        load(tmp_path / name)


def test_unknown_sources():
    with pytest.raises(FileNotFoundError, match="'kegg_2011'"):
        load("wikipathways")
    with pytest.raises(TypeError, match="not a list"):
        load(["TP53"])
    with pytest.raises(ImportError, match=r'install\("org.Hs.eg.db"\)'):
        load_gene_sets("kegg_2011", r_database=lambda package: "")


def test_offline_kegg_is_labelled_with_its_year():
    sets = load("kegg_2011")
    assert "2011" in sets.source
    assert ["hsa04115", "7157"] in sets.pairs.to_numpy().tolist()
    assert set(sets.names) == set(sets.pairs["term"])
    assert sets.names["hsa04115"] == "p53 signaling pathway"


@pytest.mark.parametrize(
    ("name", "term", "title", "gene"),
    [
        ("go", "GO:0006096", "glycolytic process", "GAPDH"),
        ("go_brca", "GO:0008544", "epidermis development", "KRT5"),
        ("go_mf", "GO:0004672", "protein kinase activity", "ERBB2"),
        ("go_cc", "GO:0005840", "ribosome", "RPL3"),
    ],
)
def test_go_is_whole_and_needs_no_r(name, term, title, gene):
    sets = load_gene_sets(name, r_database=None)
    members = set(sets.pairs["gene"][sets.pairs["term"] == term])
    assert sets.names[term] == title
    assert to_entrez(gene) in members
    assert len(members) < 700 < 18_000 < sets.pairs["gene"].nunique()
