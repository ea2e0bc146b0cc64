"""The record of a fit: its latents, the omics behind them, and the outcomes that it has seen."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from mudata import MuData

from .. import registry
from ..cohort import Omic, align, has_column, quoted
from ..cohort.subjects import SUBJECT_COLUMN, SubjectOption, Subjects, find_subjects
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
        if subjects.source:
            record["tables"] = {**record["tables"], "subjects": subjects.table()}
        cls(mdata, key, inputs=fingerprints(mdata, inputs), subject_source=subjects.source, **record).write()

    @staticmethod
    def subjects_for(mdata: MuData, subject: SubjectOption = None) -> Subjects:
        """The subjects in a column that this cohort may lack, or that any of its fits was given, or found."""
        if subject is False:
            return find_subjects(mdata, subject)
        fits = (record for record in all_records(mdata) if "dimensions" in record)
        named = (subject, *(fit.params.get("subject") for fit in fits))
        return find_subjects(
            mdata, next((c for c in named if isinstance(c, str) and has_column(mdata, c)), None)
        )

    @property
    def subjects(self) -> np.ndarray:
        """A number for each sample's subject, from 0. Without repeated samples, no two are alike."""
        return self.known_subjects.codes

    @property
    def known_subjects(self) -> Subjects:
        """Those of the fit. A column is read as it is now, and other samples are looked at afresh."""
        fit = self.origin
        given = fit.params.get("subject")
        given = given if given is None or isinstance(given, str) else False
        if has_column(self.mdata, given or fit.subject_source or SUBJECT_COLUMN) and given is not False:
            return Subjects.in_column(self.mdata, given or fit.subject_source or SUBJECT_COLUMN)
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
        gapped = [column for column, values in table.select_dtypes(object).items() if values.hasnans]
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
        return align(self.mdata, omics=[name], layer=self.read_as(name)[0]).omics[name]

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
