import multiprocessing
import sys

from omidient.r.bridge import call
from omidient.r.bridge.wire import pack


def write_model(path):
    return call("models.write", pack({"model": b"bytes", "path": path, "overwrite": False}))


def test_the_worker_follows_the_folder_and_is_replaced_when_it_dies(tmp_path, monkeypatch):
    others = set(multiprocessing.active_children())
    assert write_model(str(tmp_path / "first"))["status"] == "finished"
    monkeypatch.chdir(tmp_path)
    assert "overwrite=TRUE" in write_model("first")["text"]

    (worker,) = set(multiprocessing.active_children()) - others
    worker.kill()
    worker.join()
    assert "died" in write_model("second")["text"]
    assert write_model("second")["status"] == "finished"
    assert (tmp_path / "second").read_bytes() == b"bytes"


def test_a_missing_dependency_is_told_from_a_failure(monkeypatch):
    monkeypatch.delitem(sys.modules, "omidient.r.bridge.session", raising=False)
    monkeypatch.setitem(sys.modules, "omidient.r.bridge.cohorts", None)
    assert call("cohorts.bundled", pack({"name": "brca"}))["status"] == "incomplete"
