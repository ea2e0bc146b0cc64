# Written by scripts/build_reference.py from omidient/registry.py.
from omidient import datasets as datasets
from omidient import enrichment as enrichment
from omidient import io as io
from omidient import models as models
from omidient import pl as pl
from omidient import pp as pp
from omidient import tl as tl
from omidient.io.tables import read_omics as read_omics
from omidient.jobs import parallel as parallel
from omidient.models.bayescoop.model import BayesCOOP as BayesCOOP
from omidient.models.deepview.model import DeepViewLearn as DeepViewLearn
from omidient.models.ism.model import ILSM as ILSM
from omidient.models.ism.model import ISM as ISM
from omidient.models.loading import load as load
from omidient.models.omidient.model import Omidient as Omidient
from omidient.models.signature.model import Signature as Signature
from omidient.report.page import write_report as write_report
from omidient.wording import NotApplicableError as NotApplicableError
from omidient.wording import OutdatedError as OutdatedError

__version__: str
