"""Made-up folders: a file for each sample, and a cBioPortal study."""

import numpy as np
import pytest
from typer.testing import CliRunner

import omidient as om
from omidient.cli import app

A, B = "TCGA-AA-0001", "TCGA-AA-0002"
SALMON = "Name|Length|EffectiveLength|TPM|NumReads\nT1|900|750.5|0.5|{}\nT2|800|650.5|0.25|7"


def rows(adata):
    return adata.to_df().T.to_dict("list")


@pytest.fixture
def gdc(save, tmp_path):
    star = (
        "# gene-model: GENCODE v36\ngene_id|gene_name|gene_type|unstranded|stranded_first|tpm_unstranded\n"
        "N_unmapped|||9|9|\nENSG00000141510.18|TP53|protein_coding|{}|1|0.5"
    )
    mirna = "miRNA_ID|read_count|reads_per_million_miRNA_mapped|cross-mapped\nhsa-let-7a-1|{}|0.5|N"
    maf = "#version gdc-1.0.0\nHugo_Symbol|Variant_Classification|Tumor_Sample_Barcode{}"
    files = [
        ("a.rna_seq.augmented_star_gene_counts.tsv", star.format(10), f"{A}-01A", "Tumor"),
        ("b.rna_seq.augmented_star_gene_counts.tsv", star.format(20), f"{B}-01A", "Tumor"),
        ("c.rna_seq.augmented_star_gene_counts.tsv", star.format(30), f"{A}-11A", "Normal"),
        ("d.mirbase21.mirnas.quantification.txt", mirna.format(40), f"{A}-01A", "Tumor"),
        ("e.sesame.level3betas.txt", "cg00000029|NA\ncg00000108|0.5", f"{B}-01A", "Tumor"),
        (
            "f.gene_level_copy_number.v36.tsv",
            "gene_id|start|copy_number|min_copy_number\nG|5|3|2",
            f"{B}-10A, {B}-01A",
            "Normal, Tumor",
        ),
        (
            "g.masked.maf",
            maf.format(f"\nTP53|Missense_Mutation|{A}-01A-11D"),
            f"{A}-01A, {A}-10A",
            "Tumor, Normal",
        ),
        ("h.masked.maf", maf.format(""), f"{B}-01A, {B}-10A", "Tumor, Normal"),
    ]
    lines = ["File ID|File Name|Data Type|Case ID|Sample ID|Tissue Type"]
    for i, (name, text, sample, tissue) in enumerate(files):
        save(f"gdc/uuid{i}/{name}", text)
        lines.append(
            f"uuid{i}|{name}|type{name[0]}|{', '.join([sample[:12]] * len(tissue.split()))}|{sample}|{tissue}"
        )
    save("gdc/MANIFEST.txt", "id|filename|md5\nuuid0|uuid0/a.rna_seq.augmented_star_gene_counts.tsv|0f")
    save("gdc/uuid0/annotations.txt", "id|note\n1|prior malignancy")
    save("gdc_sample_sheet.2025-01-01.tsv", "\n".join(lines))
    return tmp_path / "gdc"


class TestGDC:
    def test_a_download_is_a_cohort(self, gdc, save):
        mdata = om.read_omics(
            gdc, samples=save("clinical.tsv", f"cases.submitter_id|age\n{B}|60\n{A}|50"), tcga="01"
        )
        assert rows(mdata["mrna"]) == {A: [10], B: [20]}
        assert (rows(mdata["mirna"]), rows(mdata["cna"]), rows(mdata["mutations"])) == (
            {A: [40]},
            {B: [3]},
            {A: [1], B: [0]},
        )
        np.testing.assert_equal(rows(mdata["methylation"]), {B: [np.nan, 0.5]})
        assert mdata["mrna"].var["gene_name"].tolist() == ["TP53"]
        assert mdata.obs["age"].to_dict() == {A: 50, B: 60}

    @pytest.mark.filterwarnings("ignore:Some patients count")
    @pytest.mark.parametrize("source", ["gdc", "gdc/*/*star*.tsv", "gdc_sample_sheet.2025-01-01.tsv"])
    def test_one_omic_by_its_folder_a_pattern_or_the_sheet(self, gdc, save, source):
        clinical = save("clinical.tsv", f"cases.submitter_id|age\n{B}|60\n{A}|50")
        mdata = om.read_omics({"mrna": gdc.parent / source}, samples=clinical, measure="tpm_unstranded")
        assert rows(mdata["mrna"]) == {f"{A}-01A": [0.5], f"{B}-01A": [0.5], f"{A}-11A": [0.5]}
        assert mdata.obs.loc[f"{A}-11A", ["Tissue Type", "age"]].tolist() == ["Normal", 50]

    def test_two_files_of_one_sample_are_named_and_the_user_chooses(self, gdc):
        with pytest.raises(ValueError, match=f"exclude=:\n  {A}: 'a.rna.*', 'c.rna"):
            om.read_omics({"mrna": gdc}, sample_column="Case ID")
        mdata = om.read_omics(
            {"mrna": gdc}, sample_column="Case ID", exclude="c.rna_seq.augmented_star_gene_counts.tsv"
        )
        assert rows(mdata["mrna"]) == {A: [10], B: [20]}

    def test_an_omic_must_say_which_files_it_means(self, gdc):
        with pytest.raises(ValueError, match=r"several omics. Call this one 'mrna', 'mirna'"):
            om.read_omics({"expression": gdc})


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("{}/quant.sf", SALMON),
        ("{}_quant/quant.sf", SALMON),
        ("{}/salmon/quant.sf", SALMON),
        ("{}.sf", SALMON),
        ("{}/abundance.tsv", "target_id|length|eff_length|est_counts|tpm\nT1|9|8|{}|1\nT2|9|8|7|1"),
        (
            "{}.genes.results",
            "gene_id|transcript_id(s)|length|effective_length|expected_count|TPM\nT1|a|9|8"
            "|{}|1\nT2|b|9|8|7|1",
        ),
        ("{}_ReadsPerGene.out.tab", "N_unmapped|5|5|5\nT1|{}|0|1\nT2|7|0|1"),
        ("{}.counts.txt", "T1|{}\nT2|7\n__no_feature|99"),
        ("{}.txt", "Geneid|Chr|Length|{0}.bam\nT1|1|900|{0}\nT2|X|800|7"),
        ("{}.csv", "gene,value\nT1,{}\nT2,7"),
    ],
)
def test_without_a_sheet_samples_are_named_after_their_files(save, tmp_path, name, text):
    for sample, count in (("P1", 10), ("P2", 20)):
        save(f"runs/{name.format(sample)}", text.format(count))
    save("runs/P1/aux_info/ambig_info.tsv", "UniqueCount|AmbigCount\n1|2")
    assert rows(om.read_omics({"rna": tmp_path / "runs"})["rna"]) == {"P1": [10, 7], "P2": [20, 7]}


@pytest.mark.parametrize(
    "sheet", ["names|files\nP2|runs/r2/quant.sf\nP1|runs/r1/quant.sf", "Run|sample\nr2|P2\nr1|P1"]
)
def test_a_sheet_names_the_runs(save, tmp_path, sheet):
    for run in (1, 2, 3):
        save(f"runs/r{run}/quant.sf", SALMON.format(run))
    mdata = om.read_omics({"rna": tmp_path / "runs"}, samples=save("sheet.tsv", sheet))
    assert rows(mdata["rna"]) == {"P1": [1, 7], "P2": [2, 7]}


def test_a_sheet_may_list_the_files_of_several_omics(save):
    for name, count in (("a", 1), ("b", 2), ("c", 3), ("d", 4)):
        save(f"{name}.tsv", f"gene|count\nG|{count}")
    sheet = save("sheet.tsv", "sample|rna_file|mirna_file\nP1|a.tsv|c.tsv\nP2|b.tsv|d.tsv")
    mdata = om.read_omics({"rna": sheet, "mirna": sheet})
    assert (rows(mdata["rna"]), rows(mdata["mirna"])) == ({"P1": [1], "P2": [2]}, {"P1": [3], "P2": [4]})
    with pytest.raises(ValueError, match="lists files in the columns 'rna_file', 'mirna_file'"):
        om.read_omics({"x": sheet})


def test_files_are_joined_by_feature_and_refused_if_they_differ_altogether(save, tmp_path):
    save("runs/P1.txt", "gene|count\nA|1\nB|2")
    save("runs/P2.txt", "gene|count\nC|5\nB|4")
    np.testing.assert_equal(
        rows(om.read_omics({"x": tmp_path / "runs"})["x"]), {"P1": [1, 2, np.nan], "P2": [np.nan, 4, 5]}
    )
    for text, message in (
        ("gene|count\nY|1\nZ|2", "other features"),
        ("gene|TPM\nA|1\nB|2", "has the columns"),
    ):
        save("runs/P3.txt", text)
        with pytest.raises(ValueError, match=rf"P3.txt.*{message}"):
            om.read_omics({"x": tmp_path / "runs"})


@pytest.fixture
def study(save, tmp_path):
    def profile(name, kind, datatype, text):
        save(f"study/data_{name}.txt", text)
        meta = f"genetic_alteration_type: {kind}\ndatatype: {datatype}\n"
        meta += f"stable_id: {name}\ndata_filename: data_{name}.txt"
        save(f"study/meta_{name}.txt", meta)

    profile("patient", "CLINICAL", "PATIENT_ATTRIBUTES", "PATIENT_ID|AGE\np1|50\np2|60\np3|70\np4|80")
    profile("sample", "CLINICAL", "SAMPLE_ATTRIBUTES", "PATIENT_ID|SAMPLE_ID\np1|s1\np2|s2\np3|s3\np4|s4")
    rna = "Hugo_Symbol|Entrez_Gene_Id|s1|s4\nTP53|7157|1|2\nTP53|7157|3|4\n||5|6"
    profile("rna_seq", "MRNA_EXPRESSION", "CONTINUOUS", rna)
    profile(
        "rna_zscores",
        "MRNA_EXPRESSION",
        "Z-SCORE",
        "Hugo_Symbol|s1|s4\nTP53|-1." + "0" * 99 + "|1",
    )
    profile(
        "gistic",
        "COPY_NUMBER_ALTERATION",
        "DISCRETE_LONG",
        "Hugo_Symbol|Sample_Id|Value\nTP53|s1|-2\nTP53|s2|0\nKRAS|s2|0",
    )
    maf = (
        "Hugo_Symbol|Variant_Classification|Tumor_Sample_Barcode\nTP53|Splice_Site"
        "|s2\nKRAS|Missense_Mutation|s1"
    )
    profile("mutations", "MUTATION_EXTENDED", "MAF", maf)
    profile(
        "matrix",
        "GENE_PANEL_MATRIX",
        "GENE_PANEL_MATRIX",
        "SAMPLE_ID|mutations|gistic\ns1|NA|NA\ns2|SMALL|SMALL",
    )
    save("study/data_gene_panel_small.txt", "stable_id: SMALL\ngene_list: TP53|EGFR")
    save("study/case_lists/cases_sequenced.txt", "stable_id: study_sequenced\ncase_list_ids: s1|s2|s3")
    return tmp_path / "study"


class TestStudy:
    def test_case_lists_and_panels_say_what_was_sequenced(self, study):
        mdata = om.read_omics(study)
        np.testing.assert_equal(rows(mdata["mutations"]), {"s1": [0, 1], "s2": [1, np.nan], "s3": [0, 0]})
        np.testing.assert_equal(rows(mdata["cna"]), {"s1": [-2, np.nan], "s2": [0, np.nan]})
        assert rows(mdata["mrna"]) == {"s1": [2], "s4": [3]}
        assert mdata.obs["AGE"].to_dict() == {"s1": 50, "s2": 60, "s3": 70, "s4": 80}

    def test_profiles_can_be_chosen(self, study):
        mdata = om.read_omics(
            {"mrna": study, "m": study / "data_mutations.txt"}, measure={"mrna": "rna_zscores"}
        )
        assert (rows(mdata["mrna"]), mdata["m"].n_obs) == ({"s1": [-1], "s4": [1]}, 3)

    def test_an_absent_panel_is_never_taken_for_the_exome(self, study):
        (study / "data_gene_panel_small.txt").unlink()
        with pytest.raises(ValueError, match=r"lacks the genes of 'SMALL'.*verbatim='zeros'"):
            om.read_omics(study)
        assert rows(om.read_omics(study, verbatim="zeros")["mutations"])["s2"] == [1, 0]

    def test_mutations_without_their_genes_are_refused(self, study, save):
        save(
            "study/data_mutations.txt",
            "Variant_Classification|Tumor_Sample_Barcode\nSilent|s2\nSplice_Site|0",
        )
        with pytest.raises(ValueError, match="should be a MAF file, with the columns 'Hugo_Symbol'"):
            om.read_omics(study)

    def test_from_the_shell(self, study):
        result = CliRunner().invoke(app, ["check", str(study), "--measure", "mrna=rna_zscores"])
        assert "4 samples, by the omics that they have" in result.output
        assert "--measure mrna=rna_seq" in result.output
        assert "--verbatim zeros" in result.output
