import json
import os
import re
import shutil

import numpy as np
import pytest
from selenium import webdriver
from sklearn.metrics import adjusted_rand_score

import omidient as om
from omidient.analyses.subtyping.section import checks
from omidient.results import Result

QUIET = (
    "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
)


@pytest.fixture(scope="module")
def page(analysed, script, tmp_path_factory):
    path = tmp_path_factory.mktemp("page") / "report.html"
    om.write_report(analysed, path, title=f"Cohort {script}")
    return path


@pytest.fixture
def browser(tmp_path):
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    assert chromium, "This test needs chromium on the PATH."
    assert driver, "This test needs chromedriver on the PATH."
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    options.set_capability("goog:loggingPrefs", {"performance": "ALL", "browser": "ALL"})
    as_root = ["no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    for flag in [*QUIET.split(), "disable-sync", f"user-data-dir={tmp_path}", *as_root]:
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as session:
        yield session


def text_of(path, section):
    html = re.search(rf'<section id="{section}">(.*?)</section>', path.read_text(encoding="utf-8"), re.S)[1]
    return " ".join(re.sub(r"<[^>]*>", "", html).split())


def test_in_a_browser_images_render_nothing_is_fetched_and_names_stay_text(page, browser, script):
    phone = {"width": 390, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    browser.get(page.as_uri())
    widths = browser.execute_script("return [...document.images].map(image => image.naturalWidth)")
    assert len(widths) == 19
    assert all(widths)
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    requests = [event["params"] for event in events if event["method"] == "Network.requestWillBeSent"]
    addresses = {request["request"]["url"] for request in requests if request["documentURL"] == page.as_uri()}
    assert {address for address in addresses if not address.startswith("data:")} == {page.as_uri()}
    assert browser.get_log("browser") == [], "the page's own policy reports whatever it blocks"
    assert browser.title == f"Cohort {script}"
    assert script in browser.find_element("id", "clinical").text
    assert browser.find_elements("tag name", "script") == []
    assert browser.execute_script("return document.documentElement.scrollWidth") <= phone["width"]


def test_the_summary_gives_the_findings_and_the_page_names_no_sample(analysed, page):
    summary = text_of(page, "summary")
    for finding in ["90 samples with 2 omics", "3 subtypes, as asked", "100% _hidden", "Survival differs"]:
        assert finding in summary
    html = page.read_text(encoding="utf-8")
    assert not any(sample in html for sample in analysed.obs_names)


def test_the_bundled_cohort_shows_a_basal_subtype_low_in_luminal_markers(tmp_path):
    mdata = om.datasets.brca()
    known = mdata.obs.pop("subtype")
    om.tl.omidient(mdata, progress=False)
    om.tl.subtypes(mdata)
    mdata.obs["PAM50"] = known
    om.tl.associate(mdata, "PAM50")
    om.write_report(mdata, tmp_path / "brca.html")
    cards = re.split(r"S\d+ \d+ samples", text_of(tmp_path / "brca.html", "summary"))
    (basal,) = [card for card in cards if re.search(r"([789]\d|100)% Basal", card)]
    assert {"FOXA1", "ESR1"} & set(re.findall(r"\w+", basal.partition("Low mrna")[2])[:4])


@pytest.mark.parametrize(
    ("method", "options", "section", "phrase"),
    [
        ("ism", {"n_components": 2}, "drivers", "The features of each factor."),
        ("deepview", {"outcome": "y", "n_steps": 5}, "prediction", "The cross-validated"),
        (
            "bayescoop",
            {"outcome": "y", "n_draws": 20, "n_folds": 3},
            "prediction",
            "Predicted against observed.",
        ),
    ],
)
def test_each_method_gets_its_own_part(foreign, tmp_path, method, options, section, phrase):
    foreign.obs["y"] = foreign["a"].X[:, 0]
    getattr(om.tl, method)(foreign, **options, progress=False, key_added="mine")
    om.write_report(foreign, path := tmp_path / "page.html", use_rep="X_mine")
    assert phrase in text_of(path, section)
    assert "not drawn" not in path.read_text(encoding="utf-8")


def test_subtypes_of_noise_or_of_a_few_samples_are_weak(foreign):
    def verdict():
        om.tl.subtypes(foreign, 3, use_rep="X_z")
        return {check.part: check.verdict for check in checks(Result.read(foreign, "subtypes", "X_z"))}[
            "Subtypes"
        ]

    noise = np.random.default_rng(0).normal(size=(45, 3))
    for sizes, spread, expected in [
        ((15, 15, 15), 20, "firm"),
        ((20, 20, 5), 20, "weak"),
        ((15, 15, 15), 0, "weak"),
    ]:
        foreign.obsm["X_z"] = noise + spread * np.eye(3).repeat(sizes, axis=0)
        assert verdict() == expected


def test_a_subset_is_not_shown_with_the_whole_cohorts_results(analysed, tmp_path):
    om.write_report(analysed[:30], tmp_path / "page.html")
    summary = text_of(tmp_path / "page.html", "summary")
    assert "the set of samples has changed" in summary
    assert "30 samples with 2 omics" in summary
    assert not re.search("Survival differs|3 subtypes", summary)


def test_a_corrected_column_withholds_what_rested_on_it_and_no_more(analysed, tmp_path):
    corrected = analysed.copy()
    corrected.obs["time"] = corrected.obs["time"].to_numpy()[::-1]
    om.write_report(corrected, tmp_path / "page.html")
    summary = text_of(tmp_path / "page.html", "summary")
    assert "omidient_survival&#39; is out of date: the column &#39;time&#39; has changed" in summary
    assert "3 subtypes" in summary
    assert "log-rank" not in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_the_agreement_is_that_of_the_subtypes_on_the_page(foreign, tmp_path):
    om.tl.analyse(foreign, use_rep="X_z", k=6, labels="subtype", clinical=[])
    om.write_report(foreign, tmp_path / "page.html", use_rep="X_z")
    expected = adjusted_rand_score(foreign.obs["subtype"], foreign.obs["z_subtype"])
    assert expected < 0.9
    assert f"Subtypes: adjusted Rand index{expected:.2f}" in text_of(tmp_path / "page.html", "clinical")


def test_an_earlier_page_is_kept_unless_asked_or_if_writing_fails(foreign, tmp_path, monkeypatch):
    (path := tmp_path / "page.html").write_text("earlier")
    with pytest.raises(FileExistsError, match="overwrite=True"):
        om.write_report(foreign, path, use_rep="X_z")
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", lambda _: os.close(-1))
        with pytest.raises(OSError, match="Bad file"):
            om.write_report(foreign, path, use_rep="X_z", overwrite=True)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]
    om.write_report(foreign, path, use_rep="X_z", overwrite=True)
    assert "summarised in 3 dimensions" in text_of(path, "summary")


def test_labels_that_a_batch_correction_saw_are_not_called_unused(foreign, tmp_path):
    foreign.obs["plate"] = ["p1", "p2", "p3"] * 15
    om.pp.remove_batch_effect(foreign, "plate", keep="subtype")
    for layer, blind in ((None, True), ("corrected", False)):
        om.tl.ism(foreign, n_components=3, n_starts=1, layer=layer, progress=False)
        om.tl.subtypes(foreign, 3, max_k=3, use_rep="X_ism")
        om.tl.evaluate(foreign, "subtype", use_rep="X_ism", n_permutations=19)
        om.write_report(foreign, path := tmp_path / f"{layer}.html", use_rep="X_ism")
        page = path.read_text(encoding="utf-8")
        assert ("No label or clinical variable was used" in page) == blind
        assert ("The batch correction saw these labels" in page) != blind
