from ._bundled import brca as brca
from ._bundled import ucec as ucec
from ._planted import simulate_linear as simulate_linear
from ._planted import simulate_nonlinear as simulate_nonlinear
from ._simulate import simulate as simulate
