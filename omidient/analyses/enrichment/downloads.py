"""Gene sets that may not ship with the package: downloaded on request, and cached with their date."""

import json
import logging
import os
import re
from datetime import date
from pathlib import Path

import platformdirs
import requests

from ...cohort import one_of, quoted
from ...io.atomic import atomic_write
from .gene_sets import GeneSets

DOWNLOADS = tuple(name + end for end in ("", "_mouse") for name in ("kegg", "reactome", "hallmark"))
URLS = {
    "KEGG": "https://rest.kegg.jp",
    "MSigDB": "https://data.broadinstitute.org/gsea-msigdb/msigdb/release",
}
MSIGDB_RELEASE = "2024.1"
# For human and for mouse.
MSIGDB_FILES = {"hallmark": ("h.all", "mh.all"), "reactome": ("c2.cp.reactome", "m2.cp.reactome")}
TIMEOUT_SECONDS = 60

logger = logging.getLogger("omidient")


def download(
    name: str,
    *,
    refresh: bool = False,
    url: str | None = None,
    cache_dir: str | os.PathLike[str] | None = None,
) -> GeneSets:
    """The gene sets "kegg", "reactome" or "hallmark"; for mice, "kegg_mouse" and so on.

    The first call downloads them. Later calls reuse that copy, so that results stay the same, until
    `refresh=True`. `OMIDIENT_KEGG_URL`, `OMIDIENT_MSIGDB_URL` and `OMIDIENT_CACHE_DIR` set the defaults of
    `url` and `cache_dir`.
    """
    one_of("name", name, DOWNLOADS)
    collection, mouse = name.removesuffix("_mouse"), name.endswith("_mouse")
    provider = "KEGG" if collection == "kegg" else "MSigDB"
    folder = cache_dir or os.environ.get("OMIDIENT_CACHE_DIR") or platformdirs.user_cache_dir("omidient")
    path = Path(folder).expanduser() / f"{collection}_{'mmu' if mouse else 'hsa'}.json"
    if refresh or not path.exists():
        url = (url or os.environ.get(url_variable(name)) or URLS[provider]).rstrip("/")
        logger.info("Downloading the gene sets %r from %s, under the terms of %s.", name, url, provider)
        try:
            release = _kegg(url, mouse) if provider == "KEGG" else _msigdb(url, collection, mouse)
        except (requests.RequestException, ValueError) as error:
            reason = "no connection to the server" if isinstance(error, requests.ConnectionError) else error
            raise ConnectionError(
                f"The {provider} download from {url} failed ({reason}). Try again later, or work offline "
                "with the gene sets 'go', 'kegg_2011' or a GMT file."
            ) from error
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(path, overwrite=True) as scratch:
            scratch.write_text(json.dumps(release | {"date": date.today().isoformat()}))
    try:
        release = json.loads(path.read_text())
        source = f"{release.get('title', provider)}{', mouse' * mouse}, downloaded {release['date']}"
        return GeneSets.from_mapping(release["genes"], release["names"], source, human=not mouse)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise OSError(f"The cache {path} is damaged. Delete it, and it is downloaded again.") from error


def kegg(
    *, refresh: bool = False, url: str | None = None, cache_dir: str | os.PathLike[str] | None = None
) -> GeneSets:
    """Human KEGG pathways. KEGG provides them for academic use: https://www.kegg.jp/kegg/legal.html."""
    return download("kegg", refresh=refresh, url=url, cache_dir=cache_dir)


def url_variable(name: str) -> str:
    return "OMIDIENT_KEGG_URL" if name.startswith("kegg") else "OMIDIENT_MSIGDB_URL"


def _kegg(url: str, mouse: bool) -> dict:
    code = "mmu" if mouse else "hsa"
    # Replies before 2023 put "path:" before a listed pathway too.
    pathway = rf"(?:path:)?({code}\d{{5}})\t"
    names = dict(
        _rows(f"{url}/list/pathway/{code}", pathway + r"(.+?)(?: - (?:Homo sapiens|Mus musculus) .*)?")
    )
    # Only human ids are translated, so a mouse gene is listed under its symbol too.
    described = _rows(f"{url}/list/{code}", rf"{code}:(\d+)\t(?:.*\t)?(.*)") if mouse else []
    symbols = {gene: re.split("[,;]", text)[:1] for gene, text in described if ";" in text}
    genes: dict[str, list[str]] = {}
    for term, gene in _rows(f"{url}/link/{code}/pathway", pathway + rf"{code}:(\d+)"):
        genes.setdefault(term, []).extend([gene, *symbols.get(gene, ())])
    _require_whole(names, genes)
    return {"names": names, "genes": genes}


def _msigdb(url: str, collection: str, mouse: bool) -> dict:
    release = f"{MSIGDB_RELEASE}.{'Mm' if mouse else 'Hs'}"
    stem = f"{url}/{release}/{MSIGDB_FILES[collection][mouse]}.v{release}"
    line = rf"({collection.upper()}_\S+)\t[^\t]*\t(.+)"
    symbols, entrez = (dict(_rows(f"{stem}.{ids}.gmt", line)) for ids in ("symbols", "entrez"))
    _require_whole(symbols, entrez)
    return {
        "title": f"{collection.title()} (MSigDB {MSIGDB_RELEASE})",
        "names": {term: term.partition("_")[2].replace("_", " ") for term in symbols},
        "genes": {term: f"{genes} {entrez.get(term, '')}".split() for term, genes in symbols.items()},
    }


def _require_whole(first: dict, second: dict) -> None:
    """A reply cut at the end of a line shows as a run of sets that the other reply alone has."""
    if len(unmatched := sorted(first.keys() ^ second.keys())) > 0.02 * len(first):
        raise ValueError(f"the reply is incomplete: it lacks the names or genes of {quoted(unmatched)}")


def _rows(url: str, pattern: str) -> list[tuple[str, str]]:
    reply = requests.get(url, timeout=TIMEOUT_SECONDS)
    reply.raise_for_status()
    if not reply.text.strip():
        raise ValueError("the reply is empty")
    rows = []
    for line in reply.text.strip("\r\n").splitlines():
        if not (match := re.fullmatch(pattern, line)):
            raise ValueError(f"the reply is not the expected table: it has the line {line[:60]!r}")
        rows.append((match[1], match[2]))
    if not reply.text.endswith("\n"):
        raise ValueError("the reply is incomplete: it ends within a line")
    return rows
