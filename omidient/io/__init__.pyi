from .atomic import atomic_write as atomic_write
from .h5mu import open_mudata as open_mudata
from .tables import read_omics as read_omics
