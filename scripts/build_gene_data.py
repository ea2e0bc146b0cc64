"""Rebuild omidient/genes/data from the installed R packages org.Hs.eg.db and GO.db.

Afterwards, bring the versions in NOTICE up to date.
"""

from functools import partial

import numpy as np
import pandas as pd

from omidient.analyses.enrichment import bioconductor
from omidient.genes.ids import DATA
from omidient.r.session import sqlite_path

ONTOLOGIES = {"bp": "biological process", "mf": "molecular function", "cc": "cellular component"}
select = partial(bioconductor.select, sqlite_path)


def names(table: str, column: str) -> pd.DataFrame:
    """Names and their genes; where genes share a name, a protein-coding and older one comes first."""
    sql = f"""
        SELECT DISTINCT {column} AS name, CAST(gene_id AS INTEGER) AS entrez
        FROM {table} JOIN genes USING (_id) JOIN genetype USING (_id)
        WHERE gene_type != 'biological-region' AND {column} NOT GLOB 'LOC[0-9]*' AND {column} NOT LIKE '% %'
        ORDER BY gene_type != 'protein-coding', entrez, name
    """
    return select("org.Hs.eg.db", sql)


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


def write_go(ontology: str) -> None:
    """A term holds the genes of its descendants too."""
    sql = f"""SELECT DISTINCT go_id, CAST(gene_id AS INTEGER) AS gene
        FROM go_{ontology}_all JOIN genes USING (_id) ORDER BY go_id, gene"""
    pairs = select("org.Hs.eg.db", sql)
    titles = select("GO.db", "SELECT go_id, term FROM go_term").set_index("go_id")["term"]
    release = select("org.Hs.eg.db", "SELECT value FROM metadata WHERE name = 'GOSOURCEDATE'")["value"][0]
    sizes = pairs.groupby("go_id").size()
    genes, members = np.unique(pairs["gene"], return_inverse=True)
    np.savez_compressed(
        DATA / f"go_{ontology}.npz",
        source=f"GO {ONTOLOGIES[ontology]}, release {release}",
        terms=sizes.index.to_numpy("S"),
        titles=titles.reindex(sizes.index, fill_value="").to_numpy("S"),
        sizes=sizes.to_numpy(),
        genes=genes,
        steps=np.diff(members, prepend=0).astype(np.uint16),
    )


if __name__ == "__main__":
    write_ids()
    for ontology in ONTOLOGIES:
        write_go(ontology)
