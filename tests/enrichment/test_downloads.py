"""Downloads, against a loopback server that replies in KEGG's and MSigDB's formats with invented pathways."""

import json
import threading
from datetime import date
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import omidient as om
from omidient.enrichment import download, kegg, load_gene_sets

LIST, LINK = "/list/pathway/hsa", "/link/hsa/pathway"
NAMES = "hsa90001\tFirst - of two - Homo sapiens (human)\nhsa90002\tSecond - Homo sapiens (human)\n"
LINKS = "path:hsa90001\thsa:11\npath:hsa90001\thsa:12\npath:hsa90002\thsa:13\n"


@pytest.fixture
def replies(tmp_path, monkeypatch):
    """By path: the status, the body, and how many bytes more than that the header announces."""
    replies = {LIST: (200, NAMES, 0), LINK: (200, LINKS, 0)}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, body, withheld = replies.get(self.path, (400, "", 0))
            self.send_response(status)
            self.send_header("Content-Type", "text/plain; charset=utf-8")
            self.send_header("Content-Length", str(len(body) + withheld))
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        for variable in ("OMIDIENT_KEGG_URL", "OMIDIENT_MSIGDB_URL"):
            monkeypatch.setenv(variable, f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("OMIDIENT_CACHE_DIR", str(tmp_path))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield replies
        server.shutdown()


@pytest.mark.parametrize("names", [NAMES, NAMES.replace("hsa9", "path:hsa9")])
def test_download(replies, names):
    replies[LIST] = (200, names, 0)
    sets = load_gene_sets("kegg", r_database=None)
    assert sets.pairs.to_numpy().tolist() == [["hsa90001", "11"], ["hsa90001", "12"], ["hsa90002", "13"]]
    assert sets.names == {"hsa90001": "First - of two", "hsa90002": "Second"}
    assert sets.source == f"KEGG, downloaded {date.today()}"


@pytest.mark.parametrize(
    ("name", "stem"),
    [
        ("hallmark", "/2024.1.Hs/h.all.v2024.1.Hs"),
        ("reactome", "/2024.1.Hs/c2.cp.reactome.v2024.1.Hs"),
        ("hallmark_mouse", "/2024.1.Mm/mh.all.v2024.1.Mm"),
        ("reactome_mouse", "/2024.1.Mm/m2.cp.reactome.v2024.1.Mm"),
    ],
)
def test_msigdb(replies, name, stem):
    prefix = name.removesuffix("_mouse").upper()
    first, second = (f"{prefix}_{title}\thttps://example.org\t" for title in ("ONE_SET", "OTHER"))
    replies[f"{stem}.symbols.gmt"] = (200, f"{first}A\tB\n{second}C\n", 0)
    replies[f"{stem}.entrez.gmt"] = (200, f"{first}11\t12\n", 0)
    with pytest.raises(ConnectionError, match=r"MSigDB download .*incomplete.*OTHER"):
        download(name)
    replies[f"{stem}.entrez.gmt"] = (200, f"{first}11\t12\n{second}13\n", 0)
    download(name)
    replies.clear()
    sets = load_gene_sets(name, r_database=None)
    assert list(sets.pairs["gene"]) == ["A", "B", "11", "12", "C", "13"]
    assert sets.names[f"{prefix}_ONE_SET"] == "ONE SET"
    assert ("mouse" in sets.source) == ("mouse" in name)


def test_mouse_genes_match_by_symbol_or_entrez_id(replies, cohort):
    var = cohort["mrna"].var
    var["symbol"], var["entrez"] = [f"Gm{i}" for i in range(300)], range(20000, 20900, 3)
    genes = "".join(f"mmu:{id_}\tCDS\t1:5..9\t{symbol}, Old; a protein\n" for symbol, id_ in var.to_numpy())
    replies["/list/mmu"] = (200, genes + "mmu:99\tncRNA\t2\tunnamed\n", 0)
    replies["/list/pathway/mmu"] = (200, "mmu90001\tRaised - Mus musculus (house mouse)\n", 0)
    replies["/link/mmu/pathway"] = (200, "".join(f"path:mmu90001\tmmu:{n}\n" for n in var["entrez"][:30]), 0)
    options = {"gene_sets": "kegg_mouse", "use_rep": "X_z", "max_padj": 0.01, "progress": False}
    for column in ("symbol", "entrez"):
        table = om.tl.enrich(cohort, "mrna", gene_column=column, **options)
        assert table[["Description", "setSize"]].to_numpy().tolist() == [["Raised", 30]]
    var["probe"] = range(1, 30000, 100)
    with pytest.raises(ValueError, match="probes"):
        om.tl.enrich(cohort, "mrna", gene_column="probe", **options)


def test_the_cache_keeps_its_date_until_a_refresh_succeeds(replies, tmp_path):
    kegg()
    cache = tmp_path / "kegg_hsa.json"
    cache.write_text(json.dumps(json.loads(cache.read_text()) | {"date": "2025-01-31"}))
    replies[LINK] = (500, "", 0)
    with pytest.raises(ConnectionError):
        kegg(refresh=True)
    assert kegg().source == "KEGG, downloaded 2025-01-31"
    replies[LINK] = (200, LINKS + "path:hsa90002\thsa:14\n", 0)
    assert len(kegg(refresh=True).pairs) == len(kegg().pairs) == 4


@pytest.mark.parametrize(
    ("path", "reply", "reason"),
    [
        (LIST, (400, "", 0), "400"),
        (LINK, (403, "", 0), "403"),
        (LINK, (404, "", 0), "404"),
        (LINK, (500, "", 0), "500"),
        (LINK, (200, "\n", 0), "empty"),
        (LIST, (200, "<html><body>Sign in to the network</body></html>\n", 0), "not the expected table"),
        (LINK, (200, LINKS, 50), "IncompleteRead"),
        (LINK, (200, LINKS[:-2], 0), "ends within a line"),
        (LINK, (200, LINKS[:42] + "\n", 0), "incomplete.*hsa90002"),
        (LIST, (200, NAMES.splitlines(keepends=True)[0], 0), "incomplete.*hsa90002"),
    ],
)
def test_a_failed_download_says_so_and_caches_nothing(replies, tmp_path, path, reply, reason):
    replies[path] = reply
    with pytest.raises(ConnectionError, match=f"KEGG download .* failed .*{reason}.*kegg_2011"):
        kegg()
    assert not list(tmp_path.iterdir())


@pytest.mark.usefixtures("replies")
def test_a_damaged_cache_is_named(tmp_path):
    (tmp_path / "kegg_hsa.json").write_text('{"date": ')
    with pytest.raises(OSError, match="is damaged"):
        kegg()
