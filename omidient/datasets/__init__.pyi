from ._brca import brca as brca
from ._simulate import simulate as simulate
