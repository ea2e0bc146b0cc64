import gzip

import numpy as np
import openpyxl
import pandas as pd
import pytest

import omidient as om
from omidient.io import values
from omidient.io.h5mu import read_h5mu, write_h5mu

RNA = "gene,007,P-2,P-3\nG1,1.5,2.25,NA\nG2,-0.5,1200,3\n"
METH = "sample,cg1,cg2\nP-3,0.5,0.25\n007,0.75,0.125\nP-4,1,0\n"
EXPECTED = pd.DataFrame(
    {"G1": [1.5, 2.25, np.nan], "G2": [-0.5, 1200, 3]}, ["007", "P-2", "P-3"], dtype=np.float32
)


@pytest.fixture
def read(tmp_path):
    def save(name, content):
        if not isinstance(content, str):
            return content
        (tmp_path / name).write_bytes(content.encode())
        return tmp_path / name

    def read(rna=RNA, meth=METH, samples=None, **options):
        omics = {"rna": save("rna.csv", rna), "meth": save("meth.csv", meth)}
        return om.read_omics(omics, samples=save("samples.csv", samples), **options)

    return read


def workbook(path, rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)
    return path


LAYOUTS = {
    "clean": RNA,
    "tabs": RNA.replace(",", "\t"),
    "decimal commas": RNA.replace(",", ";").replace(".", ","),
    "decimal commas, tabs": RNA.replace(",", "\t").replace(".", ","),
    "decimal commas, quoted": 'gene,007,P-2,P-3\nG1,"1,5","2,25",NA\nG2,"-0,5",1.200,3\n',
    "thousands": RNA.replace("1200", '"1,200"'),
    "thousands, spaced": RNA.replace("1200", "1\xa0200"),
    "minus sign": RNA.replace("-0.5", "\N{MINUS SIGN}0.5"),
    "BOM, CRLF": "\ufeff" + RNA.replace("\n", "\r\n"),
    "title": "Table S1, expression, normalised\n\n" + RNA,
    "padded title": "Table S1,,,\nExported:,2024-05-01,,\n,,,\n" + RNA,
    "empty rows": RNA.replace("\n", "\n,,,\n\n"),
    "trailing commas": RNA.replace("NA", "NA,").replace(",3\n", ",3,\n"),
    "write.table": '"007" "P-2" "P-3"\n"G1" 1.5 2.25 NA\n"G2" -0.5 1200 3\n',
    "write.table, tabs": RNA.removeprefix("gene,").replace(",", "\t"),
    "write.csv, numbered": '"","gene","007","P-2","P-3"\n"1","G1",1.5,2.25,NA\n"2","G2",-0.5,1200,3\n',
    "commented header": "#" + RNA,
    "GCT": "#1.2\n2\t3\nName\tDescription\t007\tP-2\tP-3\nG1\tna\t1.5\t2.25\t\nG2\tna\t-0.5\t1200\t3\n",
    "GEO": '!Sample_title,"a","b","c"\n!Sample_type,"R","R","R"\n!table_begin\n' + RNA + "!table_end\n",
    "samples in rows": "id,G1,G2\n007,1.5,-0.5\nP-2,2.25,1200\nP-3,,3\n",
} | {f"gap {gap}": RNA.replace("NA", gap) for gap in ("", "NaN", "[Not Available]", "#N/A", "null", "-")}


@pytest.mark.parametrize("text", LAYOUTS.values(), ids=LAYOUTS)
def test_layouts_give_the_clean_result(read, text):
    pd.testing.assert_frame_equal(read(text)["rna"].to_df(), EXPECTED, check_index_type=False)


def test_gzip_and_excel_give_the_clean_result(read, tmp_path):
    (tmp_path / "rna.tsv.gz").write_bytes(gzip.compress(LAYOUTS["tabs"].encode()))
    rows = [["Title"], ["gene", "007", "P-2", "P-3"], ["G1", 1.5, 2.25, None], ["G2", -0.5, 1200, 3]]
    for path in (tmp_path / "rna.tsv.gz", workbook(tmp_path / "rna.xlsx", rows)):
        pd.testing.assert_frame_equal(read(path)["rna"].to_df(), EXPECTED, check_index_type=False)


def test_omics_are_joined_by_id_on_the_union(read):
    mdata = read()
    assert sorted(mdata.obs_names) == ["007", "P-2", "P-3", "P-4"]
    assert mdata["meth"].to_df().loc["007"].tolist() == [0.75, 0.125]


@pytest.mark.parametrize("text", ["gene,007\nG1,1.5\nG2,2\n", ",007\nG1,1.5\nG2,2\n", "007\nG1,1.5\nG2,2\n"])
def test_one_sample(read, text):
    assert read(text)["rna"].to_df().T.to_dict("list") == {"007": [1.5, 2]}


def test_rows_past_the_first_hundred_are_read_and_checked(read):
    text = "gene,007,P-2\n" + "".join(f"G{i},{i},0.5\n" for i in range(300))
    assert read(text)["rna"].X[0].tolist() == list(range(300))
    with pytest.raises(ValueError, match="line 302, column 'P-2': cannot read '<LOD'"):
        read(text + "G300,1,<LOD\n")


def test_genes_that_a_spreadsheet_made_dates_of_are_named(read, tmp_path):
    book = workbook(tmp_path / "rna.xlsx", [["gene", "007"], ["G1", 1], [pd.Timestamp("2020-09-02"), 2]])
    for table, name in (("gene,007\nMARCH2,1\n1-Mar,2\n", "1-Mar"), (book, "2020-09-02")):
        with pytest.warns(UserWarning, match=f"features named '{name}.*SEPT2"):
            read(table)


def test_cbioportal_annotations_are_not_samples(read):
    rna = read("Hugo_Symbol\tEntrez_Gene_Id\tCytoband\t007\nTP53\t7157\t17p13\t1.5\n\t90288\t3q21\t2\n")[
        "rna"
    ]
    assert rna.obs_names.tolist() == ["007"]
    assert rna.var.to_dict("index") == {
        "TP53": {"entrez": "7157", "Cytoband": "17p13"},
        "90288": {"entrez": "90288", "Cytoband": "3q21"},
    }


class TestDecimalMark:
    @pytest.mark.parametrize(
        ("text", "decimal", "value"),
        [
            ("g\t007\tP-3\nG1\t1,234\t7\n", ".", 1234),
            ("g\t007\tP-3\nG1\t1,234\t7\n", ",", 1.234),
            ("g;007;P-3\nG1;1.234;7\n", ",", 1234),
            ("g;007;P-3\nG1;1.234;7\n", ".", 1.234),
        ],
    )
    def test_an_open_one_is_asked_for(self, read, text, decimal, value):
        meth = "id,cg1\n007,1\n"
        with pytest.raises(ValueError, match=r"decimal or thousands.*decimal="):
            read(text, meth)
        assert read(text, meth, decimal=decimal)["rna"].X[0, 0] == pytest.approx(value)

    def test_a_workbooks_number_is_never_taken_for_thousands(self, read, tmp_path):
        with pytest.raises(ValueError, match="in one way"):
            read(workbook(tmp_path / "rna.xlsx", [["gene", "007", "P-3"], ["G1", "0,5", 1.234]]))


class TestOrientation:
    CNV = "gene,007,P-3\nG1,0,1\nG2,2,-1\n"

    def test_unclear_when_both_axes_are_shared(self, read):
        with pytest.raises(ValueError, match=r"Cannot tell.*orientation="):
            read(meth=self.CNV)

    @pytest.mark.parametrize(
        "help_",
        [
            {"orientation": "features-in-rows"},
            {"orientation": {"rna": "features-in-rows"}},
            {"samples": "id,age\n007,50\n"},
        ],
    )
    def test_an_option_or_the_sample_table_settles_it_and_no_gene_is_renamed(self, read, help_):
        mdata = read(meth=self.CNV, **help_)
        assert [adata.var_names.tolist() for adata in mdata.mod.values()] == [["G1", "G2"]] * 2

    @pytest.mark.parametrize(("gene", "ids"), [("TP53", "a,b"), ("G1", "X007,P.3")])
    def test_shared_genes_are_not_taken_for_samples_when_the_ids_differ(self, read, gene, ids):
        with pytest.raises(ValueError, match="'007'"):
            read(RNA.replace("G1", gene), self.CNV.replace("G1", gene).replace("007,P-3", ids))


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"meth": "id,cg1\nP-2-01A,1\n"}, "(?s)No sample ids link.*aliquot.*'P-2'.*'P-2-01A'"),
        ({"meth": "id,P-2-01A\ncg1,1\n", "orientation": "features-in-rows"}, "shares no sample"),
        ({"meth": METH.replace("007", "7")}, "spelt differently: '007' in omic 'rna', but '7'"),
        ({"meth": METH.replace("P-3", "p.3")}, "spelt differently"),
        ({"rna": RNA.replace("P-2", "007")}, "'rna' has several rows for '007'"),
        ({"meth": METH.replace("P-4", "007")}, "'meth' has several rows for '007'"),
        ({"rna": RNA.replace("G2", "G1")}, "several features named 'G1'"),
        ({"rna": RNA.replace("G2", "")}, "line 3 has no id"),
        ({"rna": RNA.replace("1200", "-Inf")}, "sample 'P-2', feature 'G2'"),
        ({"rna": RNA + "Total,1,2,3\n"}, "ends with a row 'Total'"),
        ({"rna": "gene,007,P-3\nG1,WT,MUT\n"}, "no column of numbers"),
        ({"meth": METH.partition("\n")[2]}, "starts with sample 'P-3'"),
        ({"orientation": "rows"}, "Unknown orientation 'rows'"),
        ({"decimal": ";"}, "decimal must be"),
        ({"samples": "id,age\nQ1,50\n"}, "No column .* 'Q1'"),
        ({"samples": "id,age\n7,50\nP-2,60\n"}, "spelt differently"),
        ({"samples": "id,tissue\n007,tumour\n007,normal\n"}, "several rows for '007'"),
        ({"samples": "007,50\nP-2,60\n"}, "Add a header"),
        ({"samples": "id,ER/PR,ER_PR\n007,a,b\n"}, "would be stored as 'ER_PR'"),
        ({"samples": "".join(f"c{i}," for i in range(3001)) + "\n" + "1," * 3001}, "may have 3,000"),
    ],
)
def test_refusals_name_the_cause(read, given, message):
    with pytest.raises(ValueError, match=message):
        read(**given)


def test_a_table_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(values, "MAX_VALUES", 5)
    with pytest.raises(ValueError, match="more than 5 values"):
        read()


class TestSampleTable:
    CLINICAL = (
        "id;age;ER/PR;plate;dead;treated;weight;drug;grade;empty\n"
        "P-2;61;-;01;TRUE;false;70,5;None;1;\n"
        "007;[Not Available];HER2+/ER-;02;FALSE;NA;-;Taxol;2;\n"
        "P-3;47;;01;true;true;80;NA;3;\n"
        "P-4;50;-;02;false;true;1.100;None;3;\n"
        "Q-9;text;+;03;?;?;?;?;?;\n"
    )

    def test_types_and_gaps_survive_a_round_trip(self, read, tmp_path):
        mdata = read(samples=self.CLINICAL)
        write_h5mu(mdata, tmp_path / "cohort.h5mu")
        for obs in (mdata.obs, read_h5mu(tmp_path / "cohort.h5mu").obs):
            assert obs.sort_index().astype(object).where(obs.notna(), None).to_dict("list") == {
                "age": [None, 61, 47, 50],
                "ER_PR": ["HER2+/ER-", "-", None, "-"],
                "plate": ["02", "01", "01", "02"],
                "dead": [False, True, True, False],
                "treated": [None, False, True, True],
                "weight": [None, 70.5, 80, 1100],
                "drug": ["Taxol", "None", None, "None"],
                "grade": [2, 1, 3, 3],
                "empty": [None] * 4,
            }

    def test_cbioportal_ids_are_found_in_any_column(self, read):
        notes = "#Patient\tSample\tAge\n#STRING\tSTRING\tNUMBER\n#1\t1\t1\n"
        obs = read(samples=notes + "PATIENT_ID\tSAMPLE_ID\tAGE\nA\t007\t50\nA\tP-2\t51\n").obs
        assert obs["AGE"].dropna().to_dict() == {"007": 50, "P-2": 51}
        assert obs.loc["007", "PATIENT_ID"] == "A"

    def test_text_among_numbers_is_kept_with_a_warning(self, read):
        with pytest.warns(UserWarning, match="'age' is kept as text.*'>89'"):
            obs = read(samples="id,age\n007,50\nP-2,>89\nP-3,60\n").obs
        assert obs.loc["P-2", "age"] == ">89"

    def test_classes_that_differ_in_case_or_spaces_are_one(self, read):
        sheet = (
            "id,stage,SNP,lab_id\n007,Stage II,AA,a1\nP-2,stageII,Aa,A1"
            "\nP-3,Stage II,aa,b\nP-4,Stage III,aa,c\n"
        )
        obs = read(samples=sheet).obs.sort_index()
        assert obs["stage"].tolist() == ["Stage II"] * 3 + ["Stage III"]
        assert obs[["SNP", "lab_id"]].nunique().tolist() == [3, 4]
        assert read(samples=sheet, verbatim="spellings").obs["stage"].nunique() == 3

    def test_a_repeated_column_is_numbered_unless_it_is_a_copy(self, read):
        obs = read(samples="date,id,date,date_2,id\nMay,007,June,x,007\nMay,P-2,July,y,P-2\n").obs
        assert obs.loc["007"].to_dict() == {"date": "May", "date_3": "June", "date_2": "x"}

    def test_accents_match_however_they_are_composed(self, read):
        obs = read(RNA.replace("P-2", "Zo\xeb"), samples="id,age\nZoe\u0308,50\n007,60\n").obs
        assert obs.loc["Zo\xeb", "age"] == 50
