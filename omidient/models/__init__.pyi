# Written by scripts/build_reference.py from omidient/registry.py.
from omidient.models.bayescoop.model import BayesCOOP as BayesCOOP
from omidient.models.contract import Model as Model
from omidient.models.deepview.model import DeepViewLearn as DeepViewLearn
from omidient.models.ism.model import ILSM as ILSM
from omidient.models.ism.model import ISM as ISM
from omidient.models.loading import load as load
from omidient.models.omidient.model import Omidient as Omidient
