"""Refresh docs/figures, the pictures that the repository's Markdown shows, from the site just built."""

import base64
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import nbformat

ROOT = Path(__file__).parents[1]
FIGURES = ROOT / "docs" / "figures"
CHROMIUM = (
    "--headless --disable-gpu --disable-background-networking --disable-component-update --hide-scrollbars"
)


def store_figures(notebook: Path) -> None:
    for cell in nbformat.read(notebook, as_version=4).cells:
        if name := cell.metadata.get("stored_as"):
            (png,) = [
                shown.data["image/png"] for shown in cell.outputs if "image/png" in shown.get("data", {})
            ]
            (FIGURES / name).write_bytes(base64.b64decode(png))


def store_report(folder: Path) -> None:
    subprocess.run([sys.executable, "-m", "omidient", "demo", "--out", folder], check=True)
    # Chromium does not start as root with its sandbox.
    flags = [*CHROMIUM.split(), *["--no-sandbox"] * (os.geteuid() == 0), f"--user-data-dir={folder}/profile"]
    shot = [f"--screenshot={FIGURES}/report.png", "--window-size=1060,880", (folder / "report.html").as_uri()]
    subprocess.run(["chromium", *flags, *shot], check=True)


if __name__ == "__main__":
    for notebook in (ROOT / "build" / "jupyter_execute").rglob("*.ipynb"):
        store_figures(notebook)
    with tempfile.TemporaryDirectory() as folder:
        store_report(Path(folder))
