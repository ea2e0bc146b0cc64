from omidient.models.verbs import fit_and_annotate, with_options_of

from .model import Projection


@with_options_of(Projection)
def project(mdata, *, key_added="project", **options):
    return fit_and_annotate(Projection(**options), mdata, key_added)
