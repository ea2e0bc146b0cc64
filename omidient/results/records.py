"""An entry of `uns`: `params`, tables, and a `record` of what made them and from what."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

import pandas as pd
from mudata import MuData

from .. import registry
from ..cohort import checks
from ..wording import Argument, InputError, OutdatedError, Verb, Words
from .inputs import SAMPLES, Input, fingerprint_of, unchanging
from .migration import record_of_earlier_release

FORMAT = 1
DEFAULT_LATENT = f"X_{registry.DEFAULT_METHOD}"


def key_of(use_rep: str) -> str:
    """The prefix of all that is derived from `obsm[use_rep]`.

    >>> key_of("X_omidient")
    'omidient'
    """
    return use_rep.removeprefix("X_")


def subtype_column(use_rep: str) -> str:
    return f"{key_of(use_rep)}_subtype"


@dataclass(frozen=True)
class Record:
    """What a `Fit` and a `Result` share. `record["cox"]` is one of its tables."""

    mdata: MuData = field(repr=False)
    key: str
    params: Mapping[str, Any]
    tables: Mapping[str, pd.DataFrame] = field(repr=False)
    # The verb that made it, and the latent that it is of or was derived from, if any.
    method: str
    use_rep: str = ""
    # Results of releases before 0.3 have no fingerprints.
    inputs: Mapping[Input, str | None] = field(default_factory=dict)
    # The sample columns that it was fitted to or tested against, and those that it wrote.
    outcome: Iterable[str] = ()
    columns: Iterable[str] = ()
    # For a fit to an outcome: those of these samples that it learnt from.
    trained_on: Iterable[str] = ()
    # For a fit: how its subjects are known. Empty if no sample shares one, None if it did not look.
    subject_source: str | None = None

    def __getitem__(self, table: str) -> Any:
        return self.tables[table]

    def __contains__(self, table: str) -> bool:
        return table in self.tables

    @property
    def changed(self) -> list[Input]:
        """The inputs that are no longer what they were. Of other samples, no more can be told than that."""
        with unchanging(self.mdata):
            if self.has_changed(SAMPLES):
                return [SAMPLES]
            return [what for what in self.inputs if self.has_changed(what)]

    def has_changed(self, what: Input) -> bool:
        return (then := self.inputs.get(what)) is not None and then != fingerprint_of(self.mdata, what)

    def outdated(self, changed: list[Input]) -> OutdatedError:
        cause = f"{' and '.join(map(str, changed))} {'have' if changed[1:] else 'has'} changed"
        return OutdatedError(
            f"{self.key!r} is out of date: {cause}. Run ", Verb(registry.verb(self.method).name), " again."
        )

    def vouch(self) -> None:
        """Take the inputs that an earlier release only named to be what they are now."""
        if unknown := [what for what, then in self.inputs.items() if then is None]:
            known = {what: then for what, then in self.inputs.items() if then}
            replace(self, inputs=fingerprints(self.mdata, unknown) | known).write()

    def write(self) -> None:
        own = {part.name: getattr(self, part.name) for part in fields(Record)[4:]}
        own["inputs"] = [[*what, content] for what, content in self.inputs.items()]
        # R readers stumble on None, and HDF5 on tuples. As text, the record survives both.
        params = {k: list(v) if isinstance(v, tuple) else v for k, v in self.params.items() if v is not None}
        record = json.dumps({"format": FORMAT, **own}, default=list)
        self.mdata.uns[self.key] = {"params": params, **self.tables, "record": record}


def fingerprints(mdata: MuData, inputs: Iterable[Input]) -> dict[Input, str | None]:
    with unchanging(mdata):
        return {what: fingerprint_of(mdata, what) for what in (SAMPLES, *inputs)}


def read_record(mdata: MuData, key: str) -> Record | None:
    """None if there is no such entry, or it is another package's."""
    entry = mdata.uns.get(key)
    if not isinstance(entry, Mapping):
        return None
    tables = {name: part for name, part in entry.items() if isinstance(part, pd.DataFrame)}
    if isinstance(text := entry.get("record"), str) and text.startswith('{"format": '):
        own = json.loads(text)
        if own.pop("format") > FORMAT:
            raise ValueError(f"The result {key!r} is from a later release of omidient. Upgrade to read it.")
        own["inputs"] = {Input(*what): content for *what, content in own["inputs"]}
    elif not (own := record_of_earlier_release(mdata, key, tables)):
        return None
    return Record(mdata, key, entry.get("params") or {}, tables, **own)


def all_records(mdata: MuData) -> list[Record]:
    return [record for key in list(mdata.uns) if (record := read_record(mdata, key))]


def require_free(mdata: MuData, key: str, *, of: Iterable[str]) -> None:
    """Refuse a view, whose results would be lost, and a key that holds anything but a record `of` these."""
    checks.require_writable(mdata)
    if not isinstance(key, str) or not key or "/" in key:
        raise ValueError(f"An .h5mu file cannot hold the key {key!r}. Choose a name without '/'.")
    if mdata.uns.get(key) is not None and getattr(read_record(mdata, key), "method", "") not in of:
        place = Words(f"mdata.uns[{key!r}]", f"The metadata {key!r}", f"The key {key!r}")
        raise InputError(
            place, " holds something else. Remove it, or choose another ", Argument("key_added"), "."
        )


def drop_derived(mdata: MuData, replaced: Iterable[Input], *, keep: str = "") -> None:
    """Remove what was derived from latents or columns that a fit or an analysis has just replaced."""
    replaced = set(replaced)
    for record in all_records(mdata) if replaced else ():
        if record.key != keep and record.key in mdata.uns and replaced & set(record.inputs):
            drop(record, keep=keep)


def drop(record: Record, *, keep: str = "") -> None:
    """Remove a record, what it wrote, and what was derived from that."""
    mdata = record.mdata
    del mdata.uns[record.key]
    written = [Input("column", name) for name in record.columns if name in mdata.obs]
    mdata.obs.drop(columns=[column.name for column in written], inplace=True)
    for column in written:
        mdata.uns.pop(f"{column.name}_colors", None)
    if "dimensions" in record and record.key in mdata.obsm:
        del mdata.obsm[record.key]
        written.append(Input("latent", record.key))
    drop_derived(mdata, written, keep=keep)
