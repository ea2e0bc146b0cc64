import h5py
import numpy as np
import pytest

import omidient as om
from omidient.io.h5mu import open_mudata, read_h5mu, write_h5mu


def test_text_as_pandas_3_stores_it_is_analysed_and_written_again(build, tables, tmp_path):
    named = {omic: t.set_axis(t.index.astype("string")) for omic, t in tables.items()}
    mdata = build(**{omic: t.set_axis(t.columns.astype("string"), axis=1) for omic, t in named.items()})
    mdata.obs["note"] = mdata.obs_names.astype("string").str.upper()
    om.tl.ism(mdata, n_components=2, progress=False)
    write_h5mu(mdata, tmp_path / "cohort.h5mu")
    back = read_h5mu(tmp_path / "cohort.h5mu")
    assert list(back.obs["note"]) == [name.upper() for name in tables["mrna"].index]
    assert list(back["meth"].varm["ism"].index) == list(tables["meth"].columns)


@pytest.mark.parametrize("parts", [["/X"], ["", "/X", "/layers", "/obsm", "/uns"]])
def test_a_matrix_without_encoding_attributes_is_streamed(build, tables, tmp_path, parts):
    write_h5mu(build(**tables), tmp_path / "cohort.h5mu")
    written = read_h5mu(tmp_path / "cohort.h5mu")["mrna"].X
    with h5py.File(tmp_path / "cohort.h5mu", "r+") as file:
        for part in parts:
            file[f"mod/mrna{part}"].attrs.clear()
    streamed = open_mudata(tmp_path / "cohort.h5mu")["mrna"].X
    assert isinstance(streamed, h5py.Dataset)
    np.testing.assert_array_equal(streamed[:], written)
