"""Against R's own serialize() and unserialize()."""

import subprocess
import sys

from omidient.r.bridge import serialization
from omidient.r.bridge.session import run
from omidient.r.bridge.wire import pack

ECHO = """
path <- commandArgs(TRUE)
value <- unserialize(file(path, "rb"), function(number) list2env(list(number = number)))
stopifnot(identical(value$shape, 2:3), identical(value$text, c("", "NA", "\\u00e9\\u4e2d")))
stopifnot(is.raw(value$one_byte))
value$latin <- iconv("\\u00e9", "UTF-8", "latin1")
value$sequence <- 1:3
value$labelled <- c(a = 1.5, b = 2)
invisible(serialize(value, out <- file(path, "wb"), xdr = FALSE, version = 2, refhook = function(e) e$number))
close(out)
"""


def test_r_reads_and_writes_what_python_does(tmp_path):
    held = object()
    sent = {
        "none": None,
        "scalars": [True, -7, 2.5, "a"],
        "shape": [2, 3],
        "text": ["", "NA", "é中"],
        "one_byte": bytearray(b"\xff"),
        "empty": [[], {}, bytearray()],
        "nested": [{"only": {"names": 1}}, {"held": held, "again": held}],
    }
    with (path := tmp_path / "mailbox").open("wb") as stream:
        serialization.write(sent, stream)
    subprocess.run(["Rscript", "-e", ECHO, path], check=True)
    with path.open("rb") as stream:
        assert serialization.read(stream) == sent | {
            "latin": "é",
            "sequence": [1, 2, 3],
            "labelled": [1.5, 2],
        }


def test_a_missing_dependency_is_told_from_a_failure(monkeypatch):
    monkeypatch.setitem(sys.modules, "omidient.r.bridge.models", None)
    assert run("models.read", pack({"path": "x"}))["status"] == "incomplete"
