"""Rebuild omidient/analyses/enrichment/data from the installed R packages org.Hs.eg.db and GO.db.

Run it again whenever the genes of `om.datasets.brca()` change, and bring the versions in NOTICE up to date.
"""

import json
import lzma

import pandas as pd

import omidient as om
from omidient.analyses.enrichment import bioconductor
from omidient.analyses.enrichment.ids import DATA, to_entrez
from omidient.r.session import sqlite_path

SMALLEST_SET = 5


def names(table: str, column: str) -> pd.DataFrame:
    """Names and their genes; where genes share a name, a protein-coding and older one comes first."""
    sql = f"""
        SELECT DISTINCT {column} AS name, CAST(gene_id AS INTEGER) AS entrez
        FROM {table} JOIN genes USING (_id) JOIN genetype USING (_id)
        WHERE gene_type != 'biological-region' AND {column} NOT GLOB 'LOC[0-9]*' AND {column} NOT LIKE '% %'
        ORDER BY gene_type != 'protein-coding', entrez, name
    """
    return bioconductor.select(sqlite_path, "org.Hs.eg.db", sql)


def write_ids() -> None:
    symbols = names("gene_info", "symbol")
    # Some collections spell C1orf43 in capitals.
    capitals = symbols.assign(name=symbols["name"].str.upper())
    ensembl = [names(table, "ensembl_id") for table in ("ncbi2ensembl", "ensembl")]
    current = pd.concat([symbols, capitals, *ensembl]).drop_duplicates("name")
    aliases = names("alias", "alias_symbol").drop_duplicates("name", keep=False)
    aliases = aliases[~aliases["name"].isin(current["name"])]
    columns = {"current": current, "aliases": aliases}
    table = pd.DataFrame(
        {kind: rows.groupby("entrez")["name"].agg(" ".join) for kind, rows in columns.items()}
    )
    table.to_csv(DATA / "human_genes.tsv.xz", sep="\t")


def write_go() -> None:
    mdata = om.datasets.brca()
    ids = [
        *mdata["mrna"].var["entrez"].dropna(),
        *(name for adata in mdata.mod.values() for name in adata.var_names),
    ]
    genes = sorted({entrez for name in ids if (entrez := to_entrez(name))}, key=int)
    go = bioconductor.go(sqlite_path)
    sets = go.pairs[go.pairs["gene"].isin(genes)].groupby("term")["gene"].agg(lambda x: sorted(x, key=int))
    sets = sets[sets.map(len) >= SMALLEST_SET]
    bundle = {
        "source": f"{go.source}, cut to the genes of the bundled breast cancer cohort",
        "cut_to": genes,
        "names": {term: go.names[term] for term in sets.index},
        "genes": sets.to_dict(),
    }
    (DATA / "go_brca.json.xz").write_bytes(lzma.compress(json.dumps(bundle, separators=(",", ":")).encode()))


if __name__ == "__main__":
    write_ids()
    write_go()
