# Written by scripts/build_reference.py from omidient/registry.py.
from omidient.analyses.batch.verb import remove_batch_effect as remove_batch_effect
from omidient.analyses.quality.verb import sample_qc as sample_qc
from omidient.pp._check import check as check
from omidient.pp._neighbors import neighbors as neighbors
