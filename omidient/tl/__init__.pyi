from ._enrich import enrich as enrich
from ._omidient import omidient as omidient
