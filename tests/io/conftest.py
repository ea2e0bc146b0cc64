import pytest

import omidient as om


@pytest.fixture
def save(tmp_path):
    """Write a table in which | stands for a tab, and a broken bar for a bar."""

    def save(name, text):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text.replace("|", "\t").replace("¦", "|") + "\n", encoding="utf-8")
        return path

    return save


@pytest.fixture
def read(save):
    def read(omics, sheets=(), **options):
        files = {name: save(f"{name}.txt", text) for name, text in omics.items()}
        samples = [save(f"sheet{i}.txt", text) for i, text in enumerate(sheets)]
        return om.read_omics(files, samples=samples, **options)

    return read
