"""What a model remembers of its training cohort, and how new data is matched to it."""

import logging
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from anndata import AnnData
from mudata import MuData

from ..wording import HARMONISE, LAYER, InputError, Message
from . import checks
from .align import align
from .arrays import Cohort, Omic, blocks, empty_rows
from .batches import known_batches, training_batches
from .blanks import Blanks
from .memory import require_memory
from .messages import quoted
from .options import PerOmic, per_omic
from .reading import Reading
from .recognition import LARGEST_LOGARITHM
from .scaler import Scaler
from .subjects import require_enough_subjects

log = logging.getLogger("omidient")

# Enough to meet a cell type of one in a thousand twenty times.
MOST_SAMPLES = 20_000
MIN_FEATURE_SHARE = 0.2
# Patients of another study lie a few standard deviations out; data in other units lies far beyond.
USUAL_DISTANCE, MAX_DISTANCE = 3, 10
SHALLOW = 0.1
_HEADINGS = {"n_samples": "samples", "n_features": "features"}
# Wider rows still come some tens at a time: each block costs a pass over the model's loadings.
WIDEST_BLOCK = 250_000


@dataclass(frozen=True)
class OmicSchema:
    """One training omic. `features` keeps the user's order; arrays and the scaler are in sorted order."""

    features: list[str]
    layer: str | None
    n_samples: int
    scaler: Scaler
    blanks: Blanks

    @cached_property
    def sorted_features(self) -> pd.Index:
        return pd.Index(self.features).sort_values()


@dataclass(frozen=True)
class Schema:
    """The training omics, sorted by name."""

    omics: dict[str, OmicSchema]
    # The column of batches whose effect the model removes, and their labels; else empty.
    batch: str
    batches: list[str]

    @classmethod
    def learn(
        cls,
        mdata: MuData,
        reading: Reading,
        layer: PerOmic,
        scale: PerOmic,
        *,
        batch: str | None = None,
        most_samples: int | None = None,
        fewest_omics: int = 2,
        seed: int = 0,
        bytes_needed: Callable[[Cohort], float] = lambda _: 0,
    ) -> tuple[Self, Cohort]:
        """Check training data, and return it sorted by name so that no order of the user's can matter.

        Of more than `most_samples`, a random choice is learnt from.
        """
        given = reading.cohort
        if batch is not None:
            given = replace(given, batches=training_batches(mdata, batch).loc[given.samples])
        checks.require_fittable(given, fewest_omics)
        require_enough_subjects(reading.subjects)
        layers = per_omic(layer, list(mdata.mod), "layer")
        kinds = per_omic(scale, list(mdata.mod), "scale")
        training = given.at_most(most_samples or len(given.samples), seed)
        if len(training.samples) < len(given.samples):
            log.info(
                "Learning from a random %d of the %d samples.", len(training.samples), len(given.samples)
            )
        job = f"Fitting {len(training.samples):,} samples x {training.n_features:,} features"
        require_memory(bytes_needed(training), job, "Use fewer features, or a machine with more memory.")
        schemas, ordered = {}, {}
        for name, omic in sorted(training.omics.items()):
            ordered[name] = omic.sorted().loaded()
            scaler = Scaler.learn(ordered[name], kinds[name], for_model=True)
            scaler.scale.check(name, ordered[name], training.samples)
            if not scaler.sd.any():
                checks.require_variation(name, Scaler.learn(ordered[name], kinds[name]).sd)
                report = f"No feature of omic {name!r} differs in five samples, so nothing is learnt from it."
                warnings.warn(f"{report} Merge rare features, or leave it out.", stacklevel=4)
            schemas[name] = OmicSchema(
                omic.features.tolist(), layers[name], int(omic.present.sum()), scaler, reading.blanks[name]
            )
        labels = [] if given.batches is None else given.batches.cat.categories.tolist()
        schema, cohort = cls(schemas, batch or "", labels), replace(training, omics=ordered)
        complete = np.all([omic.present for omic in ordered.values()], axis=0).sum()
        table = schema.table().drop(columns="layer").rename(columns=_HEADINGS).to_string(index=False)
        log.info("%d samples, %d with every omic\n%s", len(cohort.samples), complete, table)
        return schema, cohort

    def match(
        self,
        mdata: MuData,
        layer: PerOmic = None,
        *,
        batches: bool = True,
        carry: Callable[[str, Omic], Omic] | None = None,
        empty: bool = False,
        own: bool = False,
    ) -> Cohort:
        """Return every training omic and feature for the samples of `mdata`, NaN where it has none.

        With `batches`, a model that removes batch effects also needs each sample's batch. `carry` takes
        the place of matching an omic by its feature names, in the training units. `empty` admits samples
        without any value. One whose every assay failed keeps its values, and stays marked. The model's `own`
        cohort has no codes but those learnt.
        """
        checks.require_mudata(mdata)
        names = [name for name in self.omics if name in mdata.mod]
        unknown = [name for name in mdata.mod if name not in self.omics]
        mismatch = f"The model knows the omics {quoted(self.omics, 20)}, not {quoted(unknown, 20)}."
        if not names:
            raise ValueError(f"{mismatch} Name the omics as they were named in training.")
        if unknown and len(names) < len(self.omics):
            warnings.warn(
                f"{mismatch} Rename any that is a training omic; the rest is ignored.", stacklevel=3
            )
        given = align(mdata, omics=names, layer=self.layers(mdata, layer))
        found = {name: self._match_omic(name, given, carry, new=not own) for name in self.omics}
        placed = np.any([sound.present for _, sound in found.values()], axis=0)
        cohort = Cohort(given.samples, {name: _kept_if_last(*pair, placed) for name, pair in found.items()})
        if not empty:
            checks.require_data_for_every_sample(cohort)
        if unlinked := checks.unlinked_omics(given):
            warnings.warn(unlinked, stacklevel=3)
        if batches and self.batch:
            return replace(cohort, batches=known_batches(mdata, self.batch, self.batches))
        return cohort

    def layers(self, mdata: MuData, layer: PerOmic) -> dict[str, str | None]:
        """The layer to read of each training omic in `mdata`: as given, or else as in training."""
        if layer is None:
            layer = {name: omic.layer for name, omic in self.omics.items()}
        chosen = per_omic(layer, list(dict.fromkeys([*self.omics, *mdata.mod])), "layer")
        return {name: chosen[name] for name in self.omics if name in mdata.mod}

    def standardise(self, cohort: Cohort) -> list[np.ndarray]:
        """Return z-scores of a matched cohort, an array for each omic."""
        return [self.omics[name].scaler.standardise(omic.values) for name, omic in cohort.omics.items()]

    def in_blocks(self, cohort: Cohort) -> Iterator[list[np.ndarray]]:
        """Like `standardise`, for a block of samples at a time."""
        return map(self.standardise, sample_blocks(cohort))

    def restore(
        self,
        cohort: Cohort,
        predictions: Iterable[Sequence[Sequence[np.ndarray]]],
        r2_omic: Sequence[np.ndarray],
        r2_entries: Sequence[np.ndarray],
    ) -> dict[str, AnnData]:
        """Fill the gaps of each omic, in input units and the training order of features.

        `predictions` come a block of samples at a time: for each omic the z-scores, then the lower and the
        upper ends of their intervals. The R2 are by feature, NaN where unknown.
        """
        copies = sum(len(omic.features) * (17 if omic.layer else 13) for omic in self.omics.values())
        job = f"Every omic for {len(cohort.samples):,} samples"
        require_memory(len(cohort.samples) * copies, job, "Impute some of the samples at a time.")
        orders = [omic.sorted_features.get_indexer(pd.Index(omic.features)) for omic in self.omics.values()]
        filled = [[np.empty(omic.shape, omic.dtype) for _ in range(3)] for omic in cohort.omics.values()]
        gaps = [np.empty(omic.shape, bool) for omic in cohort.omics.values()]
        rows = slice(0, 0)
        for scores in predictions:
            rows = slice(rows.stop, rows.stop + len(scores[0][0]))
            for i, (name, omic) in enumerate(cohort.take(rows).omics.items()):
                r2 = np.where(omic.present[:, None], _or_typical(r2_entries[i]), _or_typical(r2_omic[i]))
                missing = np.isnan(omic.values)
                restored = self.omics[name].scaler.restore_with_bounds(scores[i], omic.values, r2)
                for whole, part in zip(filled[i], restored, strict=True):
                    whole[rows] = np.where(missing, part, omic.values)[:, orders[i]]
                gaps[i][rows] = missing[:, orders[i]]
        omics = {}
        for i, (name, schema) in enumerate(self.omics.items()):
            trust = {"r2_omic_hidden": r2_omic[i][orders[i]], "r2_entries_hidden": r2_entries[i][orders[i]]}
            values, lower, upper = filled[i]
            # The model reads new data from its training layer, so it can read this result too.
            layers = {"imputed": gaps[i], "lower": lower, "upper": upper}
            layers |= {schema.layer: values.copy()} if schema.layer else {}
            var = pd.DataFrame(trust, index=pd.Index(schema.features))
            omics[name] = AnnData(values, obs=pd.DataFrame(index=cohort.samples), var=var, layers=layers)
        return omics

    def table(self) -> pd.DataFrame:
        rows = [
            (name, omic.layer or "", omic.scaler.scale.kind, omic.n_samples, len(omic.features))
            for name, omic in self.omics.items()
        ]
        return pd.DataFrame(rows, columns=["omic", "layer", "scale", "n_samples", "n_features"])

    def _match_omic(
        self, name: str, given: Cohort, carry: Callable[[str, Omic], Omic] | None, *, new: bool
    ) -> tuple[Omic, Omic]:
        """The omic as it is given, and without its blanks."""
        features, scaler, blanks = (
            self.omics[name].sorted_features,
            self.omics[name].scaler,
            self.omics[name].blanks,
        )
        omic = given.omics.get(name)
        if omic is None or not omic.present.any():
            rows, columns = np.full(len(given.samples), -1), np.full(len(features), -1)
            return (Omic(features, np.empty((0, 0), np.float32), rows, columns, rows >= 0),) * 2
        if carry:
            # Another platform has its own codes, and its own usual sample.
            sound = Blanks.learn(omic, given.samples).apply(omic) if blanks.finds_any else omic
            carried = carry(name, replace(omic, codes=sound.codes))
            return carried, carried.with_blanks((), sound.has_failed)
        columns = omic.features.get_indexer(features)
        absent = features[columns < 0]
        report = f"Omic {name!r} lacks {len(absent):,} of {len(features):,} training features"
        report += f" ({quoted(absent, 3)})"
        if len(absent) > (1 - MIN_FEATURE_SHARE) * len(features):
            raise InputError(
                f"{report}; its own look like {quoted(omic.features, 3)}. At least {MIN_FEATURE_SHARE:.0%} "
                "are needed: name the features as in training, leave this omic out, or use ",
                HARMONISE,
                ".",
            )
        if len(absent):
            warnings.warn(f"{report}; they count as missing.", stacklevel=7)
        matched = Omic(features, omic.matrix, omic.rows, columns, omic.present.copy())
        if len(features) - len(absent) < len(omic.features):
            # A sample's only values may be of features that the model does not know.
            for positions, part in matched.stored_rows():
                matched.present[positions] = ~empty_rows(part[:, columns[columns >= 0]])
        sound = blanks.apply(matched, new=new)
        scaler.scale.check(name, sound, given.samples)
        first = np.flatnonzero(sound.present)[: min(50, max(5, 2_000_000 // len(features)))]
        _require_training_units(name, scaler, sound.take(first).values)
        return matched, sound


def _kept_if_last(given: Omic, sound: Omic, placed: np.ndarray) -> Omic:
    """One failed sample should not stop a batch: it is placed by what it has, and then withheld."""
    if not (last := sound.has_failed & ~placed & given.present).any():
        return sound
    return replace(sound, rows=np.where(last, given.rows, sound.rows), present=sound.present | last)


def sample_blocks(cohort: Cohort) -> Iterator[Cohort]:
    """The cohort, in parts that are cheap to hold densely."""
    return map(cohort.take, blocks(len(cohort.samples), min(cohort.n_features, WIDEST_BLOCK)))


def _or_typical(r2: np.ndarray) -> np.ndarray:
    unscored = np.isnan(r2)
    return np.where(unscored, 0 if unscored.all() else np.nanmedian(r2), r2)


def _require_training_units(name: str, scaler: Scaler, values: np.ndarray) -> None:
    distances = np.abs(scaler.standardise(values))[:, scaler.sd > 0]
    if np.isnan(distances).all():
        return
    typical = np.nanmedian(distances)
    remedy = Message("Normalise it like the training data, choose its ", LAYER, ", or use ", HARMONISE, ".")
    # Depth is divided out of counts, which would bring logarithms back within reach.
    shallow = np.median(scaler.scale.depth(values)) < SHALLOW and np.nansum(values % 1) > 0
    small = scaler.scale.kind in ("log", "counts") and np.nanmax(values) < LARGEST_LOGARITHM
    if small and (shallow or typical > USUAL_DISTANCE):
        raise InputError(
            f"Omic {name!r} is in other units: it looks logged, and in training was not. ", remedy
        )
    report = f"Omic {name!r} typically lies {typical:,.0f} standard deviations from the training data"
    if typical > MAX_DISTANCE:
        raise InputError(f"{report}, so it is in other units. ", remedy)
    if typical > USUAL_DISTANCE:
        warnings.warn(Message(f"{report}, so it may be in other units. ", remedy), stacklevel=8)
