"""Gene sets read from the SQLite files of Bioconductor's annotation packages."""

import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import pandas as pd

from ...genes.ids import DATA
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
    """The last KEGG release that was free to redistribute. The database lacks its titles."""
    sql = "SELECT 'hsa' || path_id AS term, gene_id FROM kegg JOIN genes USING (_id)"
    pairs = select(r_database, "org.Hs.eg.db", sql)
    titles = dict(pd.read_csv(DATA / "kegg_titles.tsv", sep="\t").to_numpy())
    return GeneSets.from_pairs(pairs["term"], pairs["gene_id"], titles, "KEGG, 2011 release (org.Hs.eg.db)")
