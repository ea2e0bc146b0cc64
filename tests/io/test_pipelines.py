"""Made-up values, as pipelines lay them out: with annotation, with several measures, or long."""

import re

import numpy as np
import pandas as pd
import polars as pl
import pytest

import omidient as om

RNA = "gene|P1|P2\nTP53|1|2\nESR1|3|4"
EXPECTED = {"P1": {"A": 10, "B": 30}, "P2": {"A": 20}}


def measured(adata):
    return {sample: row.dropna().to_dict() for sample, row in adata.to_df().iterrows()}


MAXQUANT = (
    "Protein IDs|Peptides|Peptides P1|Peptides P2|Sequence coverage P1 [%]|Score"
    "|Intensity|Intensity P1|Intensity P2"
    "|iBAQ peptides|LFQ intensity P1|LFQ intensity P2|Reverse|Potential contaminant|id|Evidence IDs\n"
    "A|3|2|1|9.5|88|3|1|2|7|10|20|||0|1;2\nB|3|2|1|9.5|88|7|3|4|7|30|0|||1\n"
    "C|1|1|1|2|5|2|1|1|7|5|5||+|2|4\nREV__D|1|1|1|2|5|2|1|1|7|5|5|+||3|5"
)
OLINK = "SampleID|Index|OlinkID|UniProt|Assay|Panel|QC_Warning|LOD|NPX\n" + "\n".join(
    f"{sample}|1|OID0{ord(assay[0])}|Q1|{assay}|Onc|Pass|0.5|{value}"
    for sample, assay, value in [
        *[("P1", "A", 10), ("P1", "B", 30), ("P2", "A", 20), ("P2", "B", "NA")],
        *[("CONTROL_SAMPLE_AS 1", "A", 1), ("P1", "Inc Ctrl 1", 1)],
    ]
)
FORMS = {
    "DIA-NN": "Protein.Group|Genes|N.Sequences|N.Proteotypic.Sequences|D:\\runs\\P1.raw|D:\\runs\\P2.raw\n"
    "A|a|4|3|10|20\nB|b|7|7|30|\ncRAP-X||1|1|5|5",
    "DIA-NN, long": "File.Name|Run|Protein.Group|Genes|PG.Quantity|PG.MaxLFQ|Precursor.Id|Q.Value\n"
    "a.raw|P1|A|a|1|10|AAK2|0.001\na.raw|P1|A|a|1|10|CCK2|0.002\na.raw|P1|B|b|1|30|DK2|0.001\n"
    "b.raw|P2|A|a|1|20|AAK2|0.001\nb.raw|P2|B|b|1|0|DK2|0.001",
    "MaxQuant": MAXQUANT,
    "MaxQuant, through R": MAXQUANT.replace(" ", "."),
    "MaxQuant, TMT": "Protein IDs|Reporter intensity corrected P1"
    "|Reporter intensity corrected P2|Reporter intensity P1"
    "|Reporter intensity P2|Reporter intensity count P1|Reporter intensity count P2"
    "\nA|10|20|1|1|2|2\nB|30|0|1|1|2|2",
    "Perseus": "LFQ intensity P1|LFQ intensity P2|Peptides|Protein IDs\n#!{Type}E|E"
    "|N|T\n10|20|3|A\n30|NaN|4|B",
    "FragPipe": "Protein|Protein Length|Protein Probability|Combined Spectral Count"
    "|P1 Spectral Count|P2 Spectral Count"
    "|P1 Intensity|P2 Intensity|P1 MaxLFQ Intensity|P2 MaxLFQ Intensity\n"
    "A|300|1|5|2|3|1|1|10|20\nB|200|0.9|5|2|3|1|1|30|0\ncontam_sp¦P1¦X|1|1|1|1|1|1|1|1|1",
    "TMT-Integrator": "Index|NumberPSM|MaxPepProb|ReferenceIntensity|P1|P2\nA|4|1"
    "|20.5|10|20\nB|9|1|21.5|30|NA",
    "Spectronaut": "PG.Genes|PG.ProteinGroups|PG.Qvalue"
    "|[1] P1.raw.PG.NrOfPrecursorsIdentified|[1] P1.raw.PG.Quantity"
    "|[2] P2.raw.PG.NrOfPrecursorsIdentified|[2] P2.raw.PG.Quantity\na|A|0|3|10|3|20\nb|B|0|2|30|0|Filtered",
    "Spectronaut, long": "R.Condition|R.FileName|PG.ProteinGroups|PG.Qvalue|PG.Quantity\n"
    "x|P1|A|0|10\nx|P1|B|0|30\ny|P2|A|0|20",
    "Proteome Discoverer": "Checked|Accession|Coverage [%]|# PSMs|Abundance: P1|Abundance: P2\n"
    "False|A|12|4|10|20\nFalse|B|40|9|30|",
    "featureCounts": "# Program:featureCounts\nGeneid|Chr|Start|End|Strand|Length|out/P1/Aligned.out.bam"
    "|out/P2/Aligned.out.bam\nA|1;1|5;9|7;12|+;+|7|10|20\nB|2|5|9|-|5|30|NA",
    "measures as suffixes": "id|gene_length|P1_FPKM|P1_count|P2_FPKM|P2_count\nA|900"
    "|0.1|10|0.2|20\nB|800|0.3|30|0|",
    "one measure as a suffix": "id|P1_TPM|P2_TPM\nA|10|20\nB|30|",
    "detection p-values": "ID_REF|P1|Detection Pval|P2|Detection Pval\nA|10|0.01|20|0.02\nB|30|0.5||0.9",
    "named detection p-values": "ID_REF|P1|P1.Detection Pval|P2|P2.Detection Pval\nA|10|0|20|0\nB|30|0||1",
    "GCT 1.3": "#1.3\n2|2|1|2\nid|rank|P1|P2\nweeks|na|51|62\nPAM50|na|LumA|Basal\nA|1|10|20\nB|2|30|NA",
    "classes above the features": "id|P1|P2\nAge|51|62\nHistology|ductal|lobular\nA|10|20\nB|30|NA",
    "statistics": "id|baseMean|P1|P2|log2FoldChange|padj\nA|15|10|20|1|0.5\nB|30|30|NA|0|1",
    "ids last": "P1|P2|symbol\n10|20|A\n30|NA|B",
    "ids after row numbers": "No.|name|P1|P2\n1|A|10|20\n2|B|30|NA",
    "ids after a class": "group|Sample ID|A|B\ntumour|P1|10|30\ntumour|P2|20|NA",
    "two headers, from pandas": "sample|P1|P2\ntissue|tumour|normal\nprotein||\nA|10|20\nB|30|NA",
    "a line of units": "id|P1|P2\n|-|-\nA|10|20\nB|30|NA",
    "turned in a spreadsheet": "Hugo_Symbol|A|B\nP1|10|30\nP2|20|NA",
    "long, melted by pandas": "index|variable|value\nA|P1|10\nB|P1|30\nA|P2|20\nB|P2|",
    "long, with units": "id|gene|value\n||mg\nP1|A|10\nP1|B|30\nP2|A|20\nP2|B|",
    "long, of salmon's files": "sample|Name|TPM|NumReads\nP1|A|1|10\nP1|B|1|30\nP2|A|1|20",
    "long": "value|gene|sample\n10|A|P1\n20|A|P2\n30|B|P1",
    "long, numbered by R": "|Var1|Var2|Freq\n1|A|P1|10\n2|B|P1|30\n3|A|P2|20\n4|B|P2|NA",
    "long, without telling names": "who|what|level\nP1|A|10\nP1|B|30\nP2|A|20\nP2|B|",
    "long, with two measures": "sample_id|gene_id|TPM|counts\nP1|A|1|10\nP1|B|1|30\nP2|A|1|20",
    "Olink, long": OLINK,
    "Olink, wide": "project|Olink NPX Manager|||\nNPX data||||\nPanel|Onc|Onc|Onc"
    "|Onc\nAssay|A|B|Plate ID|QC Deviation\n"
    "Uniprot ID|Q1|Q2||\nOlinkID|OID01|OID02||\n\nP1|10|30|plate|0.1\nP2|20|No Data|plate|0.1\n\n"
    "LOD|1|1||\nMissing Data freq.|0|0.5||",
}


@pytest.mark.parametrize("text", FORMS.values(), ids=FORMS)
def test_each_form_gives_the_plain_matrix(read, text):
    assert measured(read({"rna": RNA, "x": text})["x"]) == EXPECTED


def test_decisions_are_recorded_and_can_be_overridden(read):
    said = " ".join(read({"x": MAXQUANT}).uns["reading"]["decision"])
    assert all(words in said for words in ("'LFQ intensity'", "1 zeros", "2 decoys", "'Score'"))
    assert measured(read({"x": MAXQUANT}, measure="intensity")["x"])["P2"] == {"A": 2, "B": 4}
    as_written = read({"x": MAXQUANT}, verbatim=["zeros", "decoys"])["x"]
    assert measured(as_written)["P2"] == {"A": 20, "B": 0, "C": 5, "REV__D": 5}
    assert (
        read({"x": FORMS["DIA-NN"]}, feature_column="Protein.Group", verbatim="paths").obs_names[0]
        == "D:\\runs\\P1.raw"
    )
    assert read({"x": FORMS["DIA-NN"]}, verbatim="numbers").n_obs == 4
    assert read({"x": OLINK}, verbatim="controls")["x"].shape == (3, 3)


def test_paths_stay_where_the_sample_table_uses_them(read):
    sheet = "run|age\nD:\\runs\\P1.raw|50\nD:\\runs\\P2.raw|60"
    assert read({"x": FORMS["DIA-NN"]}, [sheet]).obs["age"].tolist() == [50, 60]
    assert read({"x": FORMS["DIA-NN"]}, [sheet.replace("D:\\runs\\", "")]).obs_names[0] == "P1.raw"


def test_a_gct_s_description_of_samples_is_kept_and_its_size_checked(read):
    obs = read({"x": FORMS["GCT 1.3"]})["x"].obs
    assert obs.to_dict("list") == {"weeks": [51, 62], "PAM50": ["LumA", "Basal"]}
    with pytest.warns(UserWarning, match="announces 2 rows, but has 1"):
        read({"x": FORMS["GCT 1.3"].rpartition("\n")[0]})


def test_olink_tells_apart_one_protein_on_two_panels_and_reads_parquet(save, tmp_path):
    table = pl.read_csv(save("npx.tsv", OLINK + "\nP1|1|OID9|Q1|A|Inf|Pass|0.5|11"), separator="\t")
    table.write_parquet(tmp_path / "npx.parquet")
    npx = om.read_omics({"x": tmp_path / "npx.parquet"})["x"]
    assert measured(npx)["P1"] == {"A|OID065": 10, "B": 30, "A|OID9": 11}


def test_a_long_table_is_recognised_however_it_is_sorted(read):
    pairs = [(f"s{i}", f"f{j}", i + j) for i in range(150) for j in range(3)]
    for order in (0, 1):
        lines = (f"{a}|{b}|{value}" for a, b, value in sorted(pairs, key=lambda pair: pair[order]))
        table = read({"x": "\n".join(["who|what|level", *lines])}, ["id|age\ns1|50"])["x"].to_df()
        assert table.shape == (150, 3)
        assert table.loc["s149", "f2"] == 151


class TestUnknownAnnotation:
    IDS = tuple(f"P{i}" for i in range(12))

    @pytest.fixture
    def matrix(self):
        values = np.random.default_rng(0).normal(20, 2, (60, 12))
        return pd.DataFrame(values, [f"F{j}" for j in range(60)], list(self.IDS))

    def test_a_column_unlike_the_samples_is_annotation(self, read, matrix):
        table = matrix.assign(Normal1=0.0, HELA=matrix["P1"] + 0.3, Confidence=np.linspace(0, 1, 60))
        table.insert(0, "hg38 offset", np.arange(60) * 1000)
        omic = read({"x": table.to_csv()}, orientation="features-in-rows")["x"]
        assert list(omic.obs_names) == [*self.IDS, "Normal1", "HELA"]
        assert omic.var["Confidence"].iloc[-1] == 1

    def test_a_word_that_no_other_table_knows_is_annotation_but_an_id_is_a_sample(self, read, matrix):
        table = matrix.assign(P99=matrix["P1"] + 9, Pooled=matrix.mean(axis=1))
        omics = {"x": table.to_csv(), "y": matrix.add_prefix("y", axis=0).to_csv()}
        assert list(read(omics).obs_names) == [*self.IDS, "P99"]
        assert read(omics, verbatim="numbers").n_obs == 14

    @pytest.mark.parametrize("turn", [False, True])
    def test_a_batch_or_a_named_row_is_no_feature_but_the_gene_gc_is(self, read, matrix, turn):
        table = matrix.rename(index={"F0": "batch", "F1": "ischemia", "F2": "GC"})
        omic = read({"x": (table.T if turn else table).to_csv()}, ["id|n\nP1|1"], annotation="ischemia")["x"]
        assert sorted(omic.obs) == ["batch", "ischemia"]
        assert (omic.shape, omic.var_names[0]) == ((12, 58), "GC")


@pytest.mark.parametrize(
    ("others", "n_gaps"), [("21.5|19.25", 1), ("250000|31000", 1), ("-1.5|0.5", 0), ("12|40", 0)]
)
def test_zero_is_missing_among_intensities_but_not_among_ratios_or_counts(read, others, n_gaps):
    assert np.isnan(read({"x": f"Protein.Group|P1|P2|P3\nA|0|{others}"})["x"].X).sum() == n_gaps


@pytest.mark.parametrize(
    ("text", "remedy", "options"),
    [
        (
            "id|P1.signal|P1.flag|P2.signal|P2.flag\nA|10|0|20|0\nB|30|0||1",
            "measure={'x': 'signal'}",
            {"measure": "signal"},
        ),
        ("uuid|tube|A|B\nu1|P1|10|30\nu2|P2|20|", "sample_column={'x': 'tube'}", {"sample_column": "tube"}),
        (
            "target|tube|a|b|c|LOD|level\nA|P1|x|x|x|1|10\nB|P1|x|x|x|1|30\nA|P2|x|x|x|1|20",
            "long table, also feature_column=",
            {"sample_column": "tube", "feature_column": "target"},
        ),
    ],
)
def test_an_unknown_layout_is_refused_with_a_remedy_that_works(read, text, remedy, options):
    with pytest.raises(ValueError, match=re.escape(remedy)):
        read({"rna": RNA, "x": text})
    by_omic = {option: {"x": value} for option, value in options.items()}
    assert measured(read({"rna": RNA, "x": text}, **by_omic)["x"]) == EXPECTED


def test_one_sample_s_measures_are_not_samples(read):
    assert measured(read({"x": "gene|TPM|counts\nA|1|10\nB|1|30"})["x"]) == {"x": EXPECTED["P1"]}


def test_samples_named_like_measures_stay_samples(read):
    assert read({"x": "gene|Area_1|Area_2|Core_1|Core_2\nTP53|1|2|3|4"}).n_obs == 4


def test_features_named_like_measures_stay_features(read):
    text = "id|CD3_count|CD8_count|CD3_area|CD8_area\nP1|1|2|3|4\nP2|5|6|7|8"
    assert read({"rna": RNA, "x": text})["x"].shape == (2, 4)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (MAXQUANT, {"measure": "TPM"}, "no measure 'TPM'. Name one of .*'LFQ intensity'"),
        (RNA, {"measure": "TPM"}, "no measure 'TPM'"),
        (RNA, {"feature_column": "symbol"}, "feature_column names 'symbol'"),
        (RNA, {"annotation": "size"}, "annotation= names 'size'"),
        (RNA, {"verbatim": "all"}, "verbatim takes"),
        (FORMS["long"] + "\n11|A|P1", {}, "line 5: sample 'P1' has a second value for 'A'"),
        (FORMS["long"] + "\n<LOD|B|P2", {}, "line 5, column 'value': cannot read '<LOD'"),
        (
            "sample|gene|a|b\nP1|A|1|2\nP1|B|1|2\nP2|A|1|2\nP2|B|1|2",
            {},
            "several measures. Name one of 'a', 'b'",
        ),
        ("symbol|antibody|P1\nTP53|p53|1\nTP53|p53_pS15|2", {}, "feature_column=.*'antibody'"),
        ("#1.3\n2|2\tmany\nid|P1\nA|1", {}, "gives its size"),
    ],
)
def test_refusals_name_the_cause(read, text, options, message):
    with pytest.raises(ValueError, match=message):
        read({"x": text}, **options)
