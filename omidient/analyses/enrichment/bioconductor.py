"""Gene sets read from the SQLite files of Bioconductor's annotation packages."""

import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import pandas as pd

from .gene_sets import GeneSets

# From the name of an R package to the path of its database; "" if it is not installed.
RDatabase = Callable[[str], str]


def select(r_database: RDatabase, package: str, sql: str) -> pd.DataFrame:
    if not (path := r_database(package)):
        raise ImportError(
            f'These gene sets need the R package {package}. In R: BiocManager::install("{package}").'
        )
    with closing(sqlite3.connect(f"{Path(path).absolute().as_uri()}?mode=ro", uri=True)) as database:
        return pd.read_sql_query(sql, database)


def kegg_2011(r_database: RDatabase) -> GeneSets:
    """The last KEGG release that was free to redistribute. It has pathway ids, but no names."""
    sql = "SELECT 'hsa' || path_id AS term, gene_id FROM kegg JOIN genes USING (_id)"
    pairs = select(r_database, "org.Hs.eg.db", sql)
    return GeneSets.from_pairs(pairs["term"], pairs["gene_id"], {}, "KEGG, 2011 release (org.Hs.eg.db)")


def go(r_database: RDatabase) -> GeneSets:
    """GO biological processes; a term holds the genes of its descendants too."""
    # Grouping by gene follows the table's index, and is several times quicker than selecting distinct pairs.
    sql = """SELECT gene_id, group_concat(DISTINCT go_id) AS go_id
        FROM go_bp_all JOIN genes USING (_id) GROUP BY _id"""
    by_gene = select(r_database, "org.Hs.eg.db", sql)
    pairs = by_gene.assign(go_id=by_gene["go_id"].str.split(",")).explode("go_id")
    names = select(r_database, "GO.db", "SELECT go_id, term FROM go_term")
    release = select(r_database, "org.Hs.eg.db", "SELECT value FROM metadata WHERE name = 'GOSOURCEDATE'")
    source = f"GO biological process, release {release['value'][0]}"
    return GeneSets.from_pairs(pairs["go_id"], pairs["gene_id"], dict(names.to_numpy()), source)
