from .contract import Model as Model
from .contract import load as load
from .omidient import Omidient as Omidient
