"""Made-up patients, in the layouts of the data portals."""

import numpy as np
import pytest

from omidient.io.h5mu import read_h5mu, write_h5mu

A, B, C = "TCGA-AA-0001", "TCGA-AA-0002", "TCGA-B6-A0X3"
XENA = f"sample|{A}-01|{B}-01\nTP53|1|2\nESR1|3|4"


def rows(adata):
    return adata.to_df().T.to_dict("list")


def test_firehose(read, tmp_path):
    a, b, normal = f"{A}-01A-11R-A41B-07", f"{B}-01A-21R-A41B-07", f"{A}-11A-11R-A41B-07"
    rna = (
        f"Hybridization REF|{a}|{a}|{normal}|{normal}|{b}|{b}\n"
        f"gene_id{'|raw_count|scaled_estimate' * 3}\n"
        "?¦100130426|1|9e-6|7|9e-6|2|9e-6\nTP53¦7157|30|0|70|0|40|0"
    )
    meth = (
        f"Hybridization REF{f'|{A}-01A-11D-A41Q-05' * 4}{f'|{C}-01A-11D-A41Q-05' * 4}\n"
        f"Composite Element REF{'|Beta_value|Gene_Symbol|Chromosome|Genomic_Coordinate' * 2}\n"
        "cg00000029|0.25|RBL2|16|53468112|0.5|RBL2|16|53468112"
    )
    clinical = (
        f"Hybridization REF|{B.lower()}|{A.lower()}|{C.lower()}\nComposite Element REF|value|value|value\n"
        "years_to_birth|42|63|NA\npathologic_stage|stage i|stage iia|stage i"
    )
    write_h5mu(read({"rna": rna, "meth": meth}, [clinical], tcga="01"), tmp_path / "c.h5mu")
    mdata = read_h5mu(tmp_path / "c.h5mu")
    assert rows(mdata["rna"]) == {A: [1, 30], B: [2, 40]}
    assert rows(mdata["meth"]) == {A: [0.25], C: [0.5]}
    assert mdata["rna"].obs["aliquot"].tolist() == [a, b]
    assert mdata["meth"].var["Gene_Symbol"].tolist() == ["RBL2"]
    assert mdata.obs["years_to_birth"].dropna().to_dict() == {A: 63, B: 42}


def test_cbioportal(read):
    rna = "Hugo_Symbol|Entrez_Gene_Id|s1|s2|s3\nTP53|7157|1|2|3\nMIA2|4253|4|5|6\nMIA2|117153|7|8|9"
    maf = (
        "#version 2.4\nHugo_Symbol|Entrez_Gene_Id|Variant_Classification|Tumor_Sample_Barcode\n"
        "TP53|7157|Missense_Mutation|s2\nTP53|7157|Frame_Shift_Del|s2\nTTN|7273|Silent"
        "|s1\nKRAS|3845|Splice_Site|s2"
    )
    notes = "#Name|Name\n#Text|Text\n#STRING|STRING\n#1|1\n"
    sheets = [notes + "PATIENT_ID|AGE\np2|70\np1|50", notes + "PATIENT_ID|SAMPLE_ID\np1|s1\np1|s2\np2|s3"]
    mdata = read({"rna": rna, "mutation": maf}, sheets)
    assert mdata["rna"].var_names.tolist() == ["TP53", "MIA2|4253", "MIA2|117153"]
    assert mdata["mutation"].to_df().to_dict() == {"TP53": {"s1": 0, "s2": 1}, "KRAS": {"s1": 0, "s2": 1}}
    assert mdata.obs["AGE"].to_dict() == {"s1": 50, "s2": 50, "s3": 70}


def test_xena_counts_and_two_sheets(read):
    counts = f"Ensembl_ID|{A}-01A|{B}-01B\nENSG00000141510.15|1|2\n__no_feature|20|21"
    phenotype = (
        f"_PATIENT|sampleID|tissue|age\n{A}|{A}-11|Normal|50\n{A}|{A}-01|Tumor|50\n{B}|{B}-01|Tumor|60"
    )
    survival = f"sample|OS|age\n{B}-01A|1|60\n{A}-01A|0|51"
    mdata = read({"counts": counts, "cnv": XENA}, [phenotype, survival], tcga="01")
    assert rows(mdata["counts"]) == {A: [1], B: [2]}
    assert mdata.obs.loc[A, ["tissue", "age", "OS", "age_sheet1"]].tolist() == ["Tumor", 50, 0, 51]


def test_gdc_has_a_clinical_row_for_each_treatment(read):
    clinical = "case_id|case_submitter_id|days_to_death|treatment_type\n" + "".join(
        f"u{i}|{patient}|{days}|{kind}\n"
        for i, (patient, days) in enumerate([(A, 300), (B, "'--")])
        for kind in ("Radiation Therapy, NOS", "Pharmaceutical Therapy, NOS")
    )
    with pytest.warns(UserWarning, match="differ, in 'treatment_type', it is missing"):
        obs = read({"rna": XENA}, [clinical], tcga="01").obs
    np.testing.assert_equal(obs["days_to_death"].to_numpy(), [300, np.nan])
    assert obs["treatment_type"].isna().all()


def test_gdc_keeps_the_primary_diagnosis_and_the_last_visit(read):
    clinical = (
        "cases.submitter_id|diagnoses.age_at_diagnosis|diagnoses.diagnosis_is_primary_disease\n"
        f"{A}|21000|false\n{A}|20000|true\n{A}|20000|true\n{B}|25000|'--"
    )
    visits = (
        "cases.submitter_id|follow_ups.days_to_follow_up|follow_ups.days_to_recurrence"
        "|follow_ups.disease_response\n"
        f"{A}|90|'--|Tumor Free\n{A}|700|650|With Tumor\n{A}|400|380|With Tumor\n{B}|'--|'--|Unknown"
    )
    obs = read({"rna": XENA}, [clinical, visits], tcga="01").obs
    assert obs["diagnoses.age_at_diagnosis"].to_dict() == {A: 20000, B: 25000}
    assert obs.filter(like="follow_ups").loc[A].tolist() == [700, 380, "With Tumor"]
    with pytest.warns(UserWarning, match="age_at_diagnosis"):
        obs = read({"rna": XENA}, [clinical], tcga="01", verbatim="diagnoses").obs
    assert np.isnan(obs.loc[A, "diagnoses.age_at_diagnosis"])


def test_biotab_has_three_headers_and_repeats_a_name(read):
    sheet = (
        "bcr_patient_uuid|bcr_patient_barcode|histology|histology|age\n"
        "bcr_patient_uuid|bcr_patient_barcode|diagnosis|histological_type|age\n"
        f"CDE_ID:|CDE_ID:2673794|CDE_ID:1|CDE_ID:2|CDE_ID:3\nu1|{A}|Lung|NOS|70\nu2|{B}"
        f"|Lung|Mixed|[Not Available]"
    )
    obs = read({"rna": XENA}, [sheet], tcga="01").obs
    assert obs.loc[A, ["histology", "histology_2", "age"]].tolist() == ["Lung", "NOS", 70]


@pytest.mark.parametrize("corner", ["attrib_name", "variable"])
def test_a_clinical_table_with_patients_in_columns(read, corner):
    obs = read({"rna": "gene|a|b\nTP53|1|2"}, [f"{corner}|b|a\nAge|60|50\nSex|F|M"]).obs
    assert obs.to_dict("index") == {"a": {"Age": 50, "Sex": "M"}, "b": {"Age": 60, "Sex": "F"}}


def test_a_maf_may_lack_trailing_cells_but_not_its_sample(read):
    maf = "#sequenced_samples: s1 s3\nHugo_Symbol|Variant_Classification|Tumor_Sample_Barcode|BAM_File|note\n"
    maf += "TP53|Missense_Mutation|s1|\nKRAS|Missense_Mutation|s2"
    assert rows(read({"m": maf})["m"]) == {"s1": [1, 0], "s3": [0, 0], "s2": [0, 1]}
    with pytest.raises(ValueError, match=r"line 5.*cut short"):
        read({"m": maf + "\nNRAS|Missense"})


def series_matrix(first, patients):
    ids = "|".join(f'"GSM{first + i}"' for i in range(2))
    return (
        f'!Series_title|"A study, of sorts"\n\n!Sample_title|"one"|"two"\n!Sample_geo_accession|{ids}\n'
        f'!Sample_characteristics_ch1|"patient id: {patients[0]}"|"patient id: {patients[1]}"\n'
        f'!Sample_characteristics_ch1|"age: 5{first}"|"grade: 3"\n!Sample_characteristics_ch1|"grade: 1"|""\n'
        f'!series_matrix_table_begin\n"ID_REF"|{ids}\n"probe{first}"|{first}|null\n!series_matrix_table_end'
    )


def test_geo_series_are_matched_by_a_characteristic(read):
    series = {"rna": series_matrix(1, ["p1", "p2"]), "mirna": series_matrix(5, ["p2", "p3"])}
    with pytest.raises(ValueError, match=r"shares no sample.*match_by="):
        read(series)
    mdata = read(series, series.values(), match_by="patient id")
    assert mdata["mirna"].to_df().loc["p2", "probe5"] == 5
    assert mdata.obs["grade"].dropna().to_dict() == {"p1": 1, "p2": 3}
    assert mdata.obs["age"].dropna().to_dict() == {"p1": 51}


class TestBarcodes:
    MADE_NAMES = f"id|{A}-01A|{A}-11A|{B}-01A\ncg00000029|0.5|0|1".replace("-", ".")
    ALIQUOTS = f"id|{A}-01A|{A}-01B|{B}-01A\ncg00000029|0.5|0|1"

    def test_they_are_never_shortened_unasked(self, read):
        with pytest.raises(ValueError, match=r"shares no sample.*tcga='01'"):
            read({"rna": XENA, "meth": self.MADE_NAMES})
        with pytest.warns(UserWarning, match="count as several samples"):
            assert read({"meth": self.MADE_NAMES}).n_obs == 3

    def test_one_type_gives_patients(self, read):
        assert rows(read({"rna": XENA, "meth": self.MADE_NAMES}, tcga="01")["meth"]) == {A: [0.5], B: [1]}

    def test_several_types_stay_apart_and_share_their_patients_row(self, read):
        mdata = read({"rna": XENA, "meth": self.MADE_NAMES}, [f"id|age\n{A}|50\n{B}|60"], tcga=["01", "11"])
        assert mdata.obs["age"].to_dict() == {f"{A}-01": 50, f"{A}-11": 50, f"{B}-01": 60}
        assert rows(mdata["meth"])[f"{A}-11"] == [0]

    def test_aliquots_are_named_and_the_user_chooses(self, read):
        with pytest.raises(ValueError, match=f"exclude=:\n  {A}: '{A}-01A', '{A}-01B'$"):
            read({"meth": self.ALIQUOTS}, tcga="01")
        assert rows(read({"meth": self.ALIQUOTS}, tcga="01", exclude=f"{A}-01A")["meth"]) == {A: [0], B: [1]}


@pytest.mark.parametrize(("how", "value"), [("mean", [2, 5]), ("sum", [4, 5])])
def test_duplicate_features_are_combined_when_asked(read, how, value):
    table = read({"rna": "gene|a|b\nTP53|1|NA\nESR1|0|0\nTP53|3|5"}, duplicate_features=how)["rna"].to_df()
    assert table.to_dict("list") == {"TP53": value, "ESR1": [0, 0]}


@pytest.mark.parametrize("text", ["id|p1\nf1|1\nf2|2", "id|f1|f2\np1|1|2"])
def test_a_models_features_orient_a_lone_table(read, text):
    assert rows(read({"rna": text}, features={"rna": ["f1", "f2", "f3"]})["rna"]) == {"p1": [1, 2]}


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("gene_id|unstranded|tpm_unstranded\nN_unmapped|5|", {}, "no feature to keep"),
        (
            '!Sample_geo_accession|"GSM1"\n!x|1\n"ID_REF"|"GSM1"\n!series_matrix_table_end',
            {},
            "holds no values",
        ),
        ("ID|chrom|loc.start|seg.mean\ns1|1|100|0.2", {}, "lists segments"),
        (XENA, {"tcga": "06"}, "no sample to keep"),
        (XENA, {"tcga": 1}, "two digits"),
        (XENA, {"exclude": A}, f"names '{A}', which no omic has"),
        (XENA, {"match_by": "patient"}, "which no sample table has"),
    ],
)
def test_refusals_name_the_cause(read, text, options, message):
    with pytest.raises(ValueError, match=message):
        read({"rna": text}, **options)
