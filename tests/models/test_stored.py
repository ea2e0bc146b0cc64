"""Files of each released format must keep their results. Never write them anew: add a migration."""

from pathlib import Path

import mudata
import pytest
from numpy.testing import assert_allclose

import omidient as om
from omidient.io.model_file import FORMAT_VERSION

STORED = Path(__file__).with_name("stored")


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_stored_model_gives_its_stored_results(version):
    stored = mudata.read_h5mu(STORED / f"format-{version}.h5mu")
    model, again = om.load(STORED / f"format-{version}.omidient"), stored.copy()
    model.annotate(again, key_added="again")
    for key in set(stored.uns["omidient"]["dimensions"]["key"]):
        assert_allclose(again.obsm[key.replace("omidient", "again")], stored.obsm[key], atol=1e-3)
    for name, table in model.diagnostics_.items():
        assert table.to_dict("list") == stored.uns["omidient"][name].to_dict("list")
    for omic, filled in model.impute(stored).mod.items():
        assert_allclose(filled.X, stored.obsm[f"imputed_{omic}"], rtol=1e-2, atol=1e-3)
