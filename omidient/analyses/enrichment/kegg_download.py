"""Current KEGG pathways, downloaded on request and cached with their date."""

import json
import logging
import os
import re
from datetime import date
from pathlib import Path

import platformdirs
import requests

from ...cohort import quoted
from ...io.atomic import atomic_write
from .gene_sets import GeneSets

URL = "https://rest.kegg.jp"
TIMEOUT_SECONDS = 60

# Replies before 2023 put "path:" before a listed pathway too.
_NAME = re.compile(r"(?:path:)?(hsa\d{5})\t(.+?)(?: - Homo sapiens \(human\))?")
_LINK = re.compile(r"(?:path:)?(hsa\d{5})\thsa:(\d+)")

logger = logging.getLogger("omidient")


def kegg(
    *, refresh: bool = False, url: str | None = None, cache_dir: str | os.PathLike[str] | None = None
) -> GeneSets:
    """Human KEGG pathways. KEGG provides them for academic use: https://www.kegg.jp/kegg/legal.html.

    The first call downloads them. Later calls reuse that copy, so that results stay the same, until
    `refresh=True`. `OMIDIENT_KEGG_URL` and `OMIDIENT_CACHE_DIR` set the defaults of `url` and `cache_dir`.
    """
    folder = cache_dir or os.environ.get("OMIDIENT_CACHE_DIR") or platformdirs.user_cache_dir("omidient")
    path = Path(folder).expanduser() / "kegg_hsa.json"
    if refresh or not path.exists():
        release = _download((url or os.environ.get("OMIDIENT_KEGG_URL") or URL).rstrip("/"))
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(path, overwrite=True) as scratch:
            scratch.write_text(json.dumps(release))
    try:
        release = json.loads(path.read_text())
        return GeneSets.from_mapping(
            release["genes"], release["names"], f"KEGG, downloaded {release['date']}"
        )
    except (ValueError, KeyError, TypeError) as error:
        raise OSError(
            f"The KEGG cache {path} is damaged. Delete it, and KEGG is downloaded again."
        ) from error


def _download(url: str) -> dict:
    logger.info("Downloading KEGG pathways from %s; KEGG provides them for academic use.", url)
    names = dict(_rows(f"{url}/list/pathway/hsa", _NAME))
    genes: dict[str, list[str]] = {}
    for pathway, gene in _rows(f"{url}/link/hsa/pathway", _LINK):
        genes.setdefault(pathway, []).append(gene)
    # A reply cut at the end of a line shows as a run of pathways that the other reply alone has.
    unmatched = sorted(names.keys() ^ genes.keys())
    if len(unmatched) > 0.02 * len(names):
        raise _failure(url, f"the reply is incomplete: it lacks the names or genes of {quoted(unmatched)}")
    return {"date": date.today().isoformat(), "names": names, "genes": genes}


def _rows(url: str, pattern: re.Pattern[str]) -> list[tuple[str, str]]:
    try:
        reply = requests.get(url, timeout=TIMEOUT_SECONDS)
        reply.raise_for_status()
    except requests.ConnectionError as error:
        raise _failure(url, "no connection to the server") from error
    except requests.RequestException as error:
        raise _failure(url, str(error)) from error
    if not reply.text.strip():
        raise _failure(url, "the reply is empty")
    rows = []
    for line in reply.text.strip().splitlines():
        if not (match := pattern.fullmatch(line)):
            raise _failure(url, f"the reply is not KEGG's table: it has the line {line[:60]!r}")
        rows.append((match[1], match[2]))
    if not reply.text.endswith("\n"):
        raise _failure(url, "the reply is incomplete: it ends within a line")
    return rows


def _failure(url: str, reason: str) -> ConnectionError:
    return ConnectionError(
        f"The KEGG download from {url} failed ({reason}). Try again later, or work offline with the gene "
        "sets 'kegg_2011' or a GMT file."
    )
