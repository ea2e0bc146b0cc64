from ._brca import brca as brca
