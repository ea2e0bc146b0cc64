"""Rebuild the cohort behind `om.datasets.ucec()`: `python -m scripts.build_ucec`.

The source is the wheel of cptac 0.4.1, which holds the data itself.
No label has a say in which features are kept.
"""

from typing import Any
from zipfile import ZipFile

import pandas as pd

from scripts.bundling import most_variable, rounded, wheel_of, write

RELEASE = "cptac==0.4.1"
WHEEL_SHA256 = "adf8af907497938134815dfc6b5986ffda5a4eb114d0a3c29e3eb1b3eed5de10"
N_GENES, N_PROTEINS, N_COPY_NUMBERS = 10_000, 5_000, 3_000
# The median log2 RSEM count of a gene that counts as expressed.
EXPRESSED = 5
# The share of tumours in which a protein was measured, and the number in which a gene is mutated.
LEAST_MEASURED, LEAST_MUTATED = 0.8, 5


def read(wheel: ZipFile, name: str, **options: Any) -> pd.DataFrame:
    with wheel.open(f"cptac/endometrial/data/{name}") as table:
        compression = "gzip" if name.endswith(".gz") else None
        return pd.read_csv(table, sep="\t", compression=compression, encoding="latin-1", **options)


def tumours(wheel: ZipFile) -> pd.DataFrame:
    clinical = read(wheel, "clinical.txt", index_col="idx")
    return clinical.query("Case_excluded == 'No' and Proteomics_Tumor_Normal == 'Tumor'")


def matrix(wheel: ZipFile, name: str, patients: pd.Series) -> pd.DataFrame:
    table = read(wheel, f"{name}.cct.gz", index_col="idx").rename_axis(None)
    return table[patients.index].T.set_axis(patients.to_numpy())


def mutations(wheel: ZipFile, patients: pd.Series) -> pd.DataFrame:
    # The source lists only variants that alter the protein.
    variants = read(wheel, "somatic.maf.gz", usecols=["Hugo_Symbol", "Tumor_Sample_Barcode"])
    counts = pd.crosstab(variants["Tumor_Sample_Barcode"].str.removesuffix("_T"), variants["Hugo_Symbol"])
    mutated = counts.loc[patients.to_numpy()].gt(0).rename_axis(index=None, columns=None)
    return mutated.loc[:, mutated.sum() >= LEAST_MUTATED].astype(float)


def annotations(clinical: pd.DataFrame) -> pd.DataFrame:
    stage = clinical["FIGO_stage"].str.extract(r"^(IV|I+)")[0]
    grade = clinical["Histologic_Grade_FIGO"].str.replace("FIGO grade ", "G")
    table = {
        "subtype": clinical["Genomics_subtype"].astype("category"),
        "batch": clinical["Proteomics_TMT_plex"].map("plex{:02d}".format).astype("category"),
        "histology": clinical["Histologic_type"].astype("category"),
        "grade": grade.astype(pd.CategoricalDtype(["G1", "G2", "G3"], ordered=True)),
        "stage": stage.astype(pd.CategoricalDtype(["I", "II", "III", "IV"], ordered=True)),
        "age": clinical["Age"].astype(int),
    }
    return pd.DataFrame(table).set_axis(clinical["Proteomics_Participant_ID"].to_numpy())


def main() -> None:
    with wheel_of(RELEASE, WHEEL_SHA256) as wheel:
        clinical = tumours(wheel)
        patients = clinical["Proteomics_Participant_ID"]
        mrna, protein, cnv = (
            matrix(wheel, name, patients) for name in ("transcriptomics_linear", "proteomics", "CNA")
        )
        mutated = mutations(wheel, patients)
    mrna = most_variable(mrna.loc[:, mrna.median() > EXPRESSED], N_GENES)
    # Neighbours share their copy number, so the most variable genes would all lie on a few arms.
    cnv = cnv.loc[:, cnv.columns.isin(mrna.columns)].dropna(axis=1)
    tables = {
        "mrna": mrna,
        "protein": most_variable(protein.loc[:, protein.notna().mean() >= LEAST_MEASURED], N_PROTEINS),
        "cnv": cnv.iloc[:, [i * cnv.shape[1] // N_COPY_NUMBERS for i in range(N_COPY_NUMBERS)]],
        "mutation": mutated,
    }
    write("ucec", {name: rounded(table) for name, table in tables.items()}, annotations(clinical))


if __name__ == "__main__":
    main()
