"""The record of a fit: its latents, the omics behind them, and the outcomes that it has seen."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from mudata import MuData
from pandas.api.types import is_string_dtype

from .. import registry
from ..cohort import Cohort, Omic, PerOmic, align, has_column, per_omic, quoted
from ..cohort.blanks import Blanks, blanks_table, checked_missing, failed_table
from ..cohort.reading import read_cohort
from ..cohort.repeats import MOST_SAMPLES
from ..cohort.subjects import SUBJECT_COLUMN, SubjectOption, Subjects, checked_subject, find_subjects
from ..wording import NotApplicableError, Verb
from .inputs import SAMPLES, Input, fingerprint_of
from .records import Record, all_records, drop_derived, fingerprints, read_record, require_free

CORRECTION = "remove_batch_effect"


class Fit(Record):
    """Of a method, or of a batch correction of `use_rep`. A latent from another package has an empty one."""

    @classmethod
    def behind(cls, mdata: MuData, latent: str) -> Self:
        """The fit that wrote `obsm[latent]`."""
        found = (record for record in all_records(mdata) if "dimensions" in record)
        record = next((record for record in found if (record["dimensions"]["key"] == latent).any()), None)
        return cls(**vars(record)) if record else cls(mdata, "", {}, {}, "")

    @staticmethod
    def require_free(mdata: MuData, key: str) -> None:
        require_free(mdata, key, of=registry.methods())

    @classmethod
    def store(
        cls,
        mdata: MuData,
        key: str,
        latents: Mapping[str, np.ndarray],
        inputs: Iterable[Input],
        feature_tables: Mapping[str, pd.DataFrame],
        cohort: Cohort,
        subjects: Subjects,
        **record: Any,
    ) -> None:
        """Write a fit, and remove an earlier one's latents and all that was derived from them."""
        earlier = read_record(mdata, key)
        taken = {*(earlier["dimensions"]["key"] if earlier and "dimensions" in earlier else ()), *latents}
        replaced = [slot for slot in taken if not _same(mdata.obsm.get(slot), latents.get(slot))]
        drop_derived(mdata, [Input("latent", slot) for slot in replaced], keep=key)
        for slot in set(replaced) & set(mdata.obsm):
            del mdata.obsm[slot]
        mdata.obsm.update(latents)
        for name, adata in mdata.mod.items():
            if name in feature_tables:
                # A feature that the model has not seen gets False: flags with gaps could not be written.
                flags = feature_tables[name].select_dtypes(bool).reindex(adata.var_names, fill_value=False)
                adata.varm[key] = feature_tables[name].reindex(adata.var_names).assign(**flags)
            elif earlier and key in adata.varm:
                del adata.varm[key]
        tables = record["tables"] = dict(record["tables"])
        tables["omics"] = tables["omics"].join(blanks_table(cohort), on="omic")
        if subjects.source:
            tables["subjects"] = subjects.table()
        if len(failed := failed_table(cohort)):
            tables["failed"] = failed
        cls(mdata, key, inputs=fingerprints(mdata, inputs), subject_source=subjects.source, **record).write()

    @staticmethod
    def subject_column(mdata: MuData) -> str | None:
        """The column of subjects that any of the cohort's fits was given."""
        named = (record.params.get("subject") for record in all_records(mdata) if "dimensions" in record)
        return next((name for name in named if isinstance(name, str) and has_column(mdata, name)), None)

    @staticmethod
    def subjects_for(mdata: MuData, subject: SubjectOption = None, cohort: Cohort | None = None) -> Subjects:
        """The subjects in a column that this cohort may lack, or that any of its fits was given, or found."""
        if checked_subject(subject) is False:
            return find_subjects(mdata, False)
        column = subject if subject and has_column(mdata, subject) else Fit.subject_column(mdata)
        if column is None and cohort is None and mdata.n_obs <= MOST_SAMPLES:
            # Omics that only layers hold, or that cannot be read, leave the ids and columns to go by.
            with suppress(ValueError):
                return read_cohort(mdata).subjects
        return find_subjects(mdata, column, cohort)

    @property
    def subjects(self) -> np.ndarray:
        """A number for each sample's subject, from 0. Without repeated samples, no two are alike."""
        return self.known_subjects.codes

    @property
    def known_subjects(self) -> Subjects:
        """Those of the fit. A column is read as it is now, and other samples are looked at afresh."""
        fit = self.origin
        given = checked_subject(fit.params.get("subject"))
        if given is not False and has_column(
            self.mdata, column := given or fit.subject_source or SUBJECT_COLUMN
        ):
            return Subjects.in_column(self.mdata, column, self.mdata.obs_names)
        if fit.subject_source is None or fit.has_changed(SAMPLES):
            return self.subjects_for(self.mdata, given)
        if "subjects" not in fit:
            return Subjects.of(self.mdata.obs_names)
        labels = fit["subjects"].astype(str).set_index("sample")["subject"].reindex(self.mdata.obs_names)
        return Subjects.of(self.mdata.obs_names, labels.to_numpy(), fit.subject_source)

    def write(self) -> None:
        super().write()
        self.mdata.uns[self.key]["method"] = self.method

    def add_table(self, name: str, table: pd.DataFrame) -> None:
        # A file cannot hold text with gaps, such as the classes of patients who were withheld.
        gapped = [name for name, values in table.items() if is_string_dtype(values.dtype) and values.hasnans]
        replace(self, tables={**self.tables, name: table.astype(dict.fromkeys(gapped, "category"))}).write()

    def table(self, name: str, verb: str) -> pd.DataFrame:
        """A table that is shown as the fit's own, and that `verb` writes."""
        if name not in self:
            raise NotApplicableError(f"This fit has no {name!r} table. ", Verb(verb), " writes one.")
        return self.current()[name].copy()

    def current(self) -> Self:
        """Itself, unless its inputs have changed. Some of its samples still have their fit."""
        if (changed := self.changed) and changed != [SAMPLES]:
            raise self.outdated(changed)
        return self

    @property
    def latents(self) -> list[str]:
        """Its keys in `obsm`, the main one first."""
        keys = dict.fromkeys(self["dimensions"]["key"] if "dimensions" in self else ())
        return [key for key in keys if key in self.mdata.obsm]

    @property
    def feature_tables(self) -> dict[str, pd.DataFrame]:
        """What it wrote of each omic's features."""
        found = {name: adata.varm.get(self.key) for name, adata in self.mdata.mod.items()}
        return {name: table for name, table in found.items() if isinstance(table, pd.DataFrame)}

    @property
    def origin(self) -> "Fit":
        """The method's own fit, if this is a batch-corrected copy."""
        return Fit.behind(self.mdata, self.use_rep).origin if self.use_rep else self

    def template(self) -> Any:
        """An unfitted model with its options, omics, layers and scales; None unless a method made it."""
        if not (method := registry.methods().get(self.method)):
            return None
        layer, scale = ({omic: self.read_as(omic)[part] for omic in self.omics} for part in (0, 1))
        return method.model_type(**self.params, omics=self.omics, layer=layer, scale=scale).resolved()

    @property
    def is_prediction(self) -> bool:
        return getattr(registry.methods().get(self.origin.method), "needs_outcome", False)

    @property
    def omics(self) -> list[str]:
        """Those of the MuData's omics that it read; all, where that is unknown."""
        return [name for name in self.mdata.mod if "omics" not in self or self.read_as(name)[1]]

    def read_as(self, omic: str) -> tuple[str | None, str | None]:
        """The layer and the scale of an omic; None for `.X` or where unknown."""
        if "omics" not in self or not len(rows := self["omics"][self["omics"]["omic"] == omic]):
            return None, None
        return rows["layer"].iloc[0] or None, rows["scale"].iloc[0]

    def omic(self, name: str) -> Omic:
        """An omic, from the layer that it was fitted on."""
        return self.cohort([name], self.read_as(name)[0]).omics[name]

    def cohort(self, omics: Sequence[str] | None, layer: PerOmic) -> Cohort:
        """Some omics without their blanks: those that the fit found, or else those that a fit would."""
        cohort, layers = (
            align(self.mdata, omics=omics, layer=layer),
            per_omic(layer, list(self.mdata.mod), "layer"),
        )
        fit, found = self.origin, {}
        for name, omic in cohort.omics.items():
            if (read_as := fit.read_as(name))[1] and read_as[0] == layers[name]:
                # Fits before release 0.3 took every number for a measurement.
                codes = str(fit["omics"].set_index("omic").loc[name].get("missing_codes", ""))
                failed = fit["failed"].query("omic == @name")["sample"] if "failed" in fit else []
                found[name] = omic.with_blanks(
                    [float(c) for c in codes.split(",") if c], cohort.samples.isin(failed)
                )
            else:
                missing = checked_missing(fit.params.get("missing"))
                given = missing.get(name) if isinstance(missing, Mapping) else missing
                found[name] = Blanks.learn(omic, cohort.samples, given).apply(omic)
        return replace(cohort, omics=found)

    def omic_inputs(self, names: Iterable[str]) -> list[Input]:
        return [Input("omic", name, self.read_as(name)[0] or "") for name in names]

    def has_seen(self, columns: Iterable[str] | None = None, *, or_kept: bool = False) -> bool:
        """Whether one of these sample columns, or any, shaped the latent in samples that the MuData holds.

        With `or_kept`, a batch correction that preserved the column counts too.
        """
        if self.use_rep and Fit.behind(self.mdata, self.use_rep).has_seen(columns, or_kept=or_kept):
            return True
        layers = (read_record(self.mdata, layer) for name in self.omics if (layer := self.read_as(name)[0]))
        for record in filter(None, [self, *layers]):
            if record.method == CORRECTION:
                learnt = or_kept
            else:
                learnt = "" in record.outcome or self.mdata.obs_names.isin(list(record.trained_on)).any()
            if (
                learnt
                and record.outcome
                and (columns is None or any(_is_outcome(record, c) for c in columns))
            ):
                return True
        return False

    def require_unseen(self, columns: list[str]) -> None:
        """Refuse to judge a latent by its own outcome: even noise would score well."""
        if self.has_seen(columns):
            raise NotApplicableError(
                f"This latent was fitted to {quoted(columns)} in these samples, so it would agree even with "
                "noise. Read the out-of-fold score in the fit's summary, or test new samples."
            )


def _is_outcome(record: Record, column: str) -> bool:
    """By name, or by content for a copy under another name."""
    contents = {record.inputs.get(Input("column", name)) for name in record.outcome} - {None, ""}
    names = {name.replace("/", "_") for name in record.outcome}
    return column.replace("/", "_") in names or (
        fingerprint_of(record.mdata, Input("column", column)) in contents
    )


def _same(earlier: Any, latent: np.ndarray | None) -> bool:
    return earlier is not None and latent is not None and np.array_equal(earlier, latent, equal_nan=True)
