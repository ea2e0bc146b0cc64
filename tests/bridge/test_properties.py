"""Generated tables and matrices come back from their form for R as they went."""

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_array_equal
from scipy import sparse

from omidient.r.bridge.wire import pack, unpack

quick = settings(max_examples=40, derandomize=True, deadline=None, database=None)
texts = st.sampled_from(["", " ", "NA", "nan", "None", "007", "7", "TRUE", "ER/PR", "a b", "患者", "`x`"])
VALUES = {
    "boolean": st.booleans(),
    "Int32": st.integers(1 - 2**31, 2**31 - 1),
    "float64": st.floats(),
    "string": texts,
}


@st.composite
def columns(draw, size):
    def with_gaps(values):
        return draw(st.lists(st.none() | values, min_size=size, max_size=size))

    if (kind := draw(st.sampled_from([*VALUES, "category"]))) != "category":
        return pd.array(with_gaps(VALUES[kind]), kind)
    levels = draw(st.lists(texts, min_size=1, unique=True))
    return pd.Categorical(with_gaps(st.sampled_from(levels)), levels, draw(st.booleans()))


def cells(column):
    return [None if pd.isna(cell) else (type(cell), cell) for cell in column.astype(object)]


@quick
@given(st.lists(texts, min_size=1, unique=True), st.data())
def test_a_table_keeps_its_names_values_gaps_and_levels(rows, data):
    table = pd.DataFrame(data.draw(st.dictionaries(texts, columns(len(rows)), min_size=1, max_size=4)), rows)
    record = pack(table)
    # R sends the shape of every vector.
    back = unpack(record | {"items": [{"shape": None} | item for item in record["items"]]})
    assert (list(back.index), list(back.columns)) == (rows, list(table.columns))
    for name, column in table.items():
        assert cells(back[name]) == cells(column)
        if column.dtype == "category":
            assert list(back[name].cat.categories) == list(column.cat.categories)
            assert back[name].cat.ordered == column.cat.ordered


@quick
@given(
    arrays(np.float32, array_shapes(min_dims=2, max_dims=2), elements=st.just(0) | st.floats(width=32)),
    st.sampled_from([np.array, np.asfortranarray, sparse.csr_matrix, sparse.csc_array, sparse.coo_array]),
)
def test_a_matrix_keeps_its_values_and_its_sparsity(values, storage):
    back = unpack(pack(storage(values)))
    assert sparse.issparse(back) == sparse.issparse(storage(values))
    assert_array_equal(back.toarray() if sparse.issparse(back) else back, values.astype(float), strict=True)
