from ._omidient import omidient as omidient
from ._enrich import enrich as enrich
