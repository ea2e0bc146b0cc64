"""The record of an analysis. One whose inputs have changed is never handed out as current."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

import pandas as pd
from mudata import MuData

from .. import registry
from ..cohort import holds_numbers
from ..wording import Argument, InputError, NotApplicableError, Verb
from .inputs import SAMPLES, Input, fingerprint_of, unchanging
from .records import (
    Record,
    all_records,
    drop_derived,
    fingerprints,
    key_of,
    read_record,
    require_free,
    subtype_column,
)


def usual_key(analysis: str, use_rep: str) -> str:
    """A result that rests on no latent, such as a search, outlives the fit that follows it."""
    return f"{key_of(use_rep) or registry.DEFAULT_METHOD}_{analysis}"


class Result(Record):
    @classmethod
    def find(cls, mdata: MuData, analysis: str, use_rep: str, key: str | None = None) -> Self | None:
        """The stored result, current or not."""
        record = read_record(mdata, key or usual_key(analysis, use_rep))
        if not (record or key or getattr(registry.verb(analysis), "needs_fit", True)):
            earlier = read_record(mdata, usual_key(analysis, ""))
            record = None if earlier and earlier.use_rep else earlier
        return cls(**vars(record)) if record and record.method == analysis else None

    @classmethod
    def read(cls, mdata: MuData, analysis: str, use_rep: str, key: str | None = None) -> Self:
        """The result, if it is there and current."""
        if not (result := cls.find(mdata, analysis, use_rep, key)):
            about = f" under the key {key!r}" if key else use_rep and f" for {use_rep!r}"
            raise NotApplicableError(
                f"There is no {analysis} result{about}. Run ", Verb(registry.verb(analysis).name), " first."
            )
        if changed := result.changed:
            raise result.outdated(changed)
        return result

    @classmethod
    def all(cls, mdata: MuData) -> list[Self]:
        return [cls(**vars(record)) for record in all_records(mdata) if "dimensions" not in record]

    def remove(self) -> None:
        del self.mdata.uns[self.key]


class Draft:
    """The place of a result, checked before the work is spent."""

    def __init__(self, mdata: MuData, analysis: str, use_rep: str, key_added: str | None = None) -> None:
        self.mdata, self.analysis, self.use_rep = mdata, analysis, use_rep
        self.key = usual_key(analysis, use_rep) if key_added is None else key_added
        # Subtypes that are given to a cohort take the place of those that were found in it.
        require_free(
            mdata, self.key, of=["subtypes", analysis] if analysis == "assign_subtypes" else [analysis]
        )

    def column(self, usual: str, *suffixes: str) -> str:
        """The name of the column to write: the `usual` one, or else the key, unless that is the user's."""
        if self.key == usual_key(self.analysis, self.use_rep):
            return usual
        earlier = read_record(self.mdata, self.key)
        for name in (self.key + suffix for suffix in ("", *suffixes)):
            if name in self.mdata.obs and not (earlier and name in earlier.columns):
                raise InputError(
                    f"There is a column {name!r} already. Choose another ", Argument("key_added"), "."
                )
        return self.key

    def store(
        self,
        params: Mapping[str, Any],
        tables: Mapping[str, pd.DataFrame],
        *,
        outcome: Iterable[str] = (),
        columns_read: Iterable[str] = (),
        inputs: Iterable[Input] | None = None,
        obs: Mapping[str, Any] | None = None,
    ) -> None:
        """Write it, with the columns `obs`. Beside these and its latent, it rests on the other `inputs`."""
        mdata, obs, outcome = self.mdata, obs or {}, list(outcome)
        with unchanging(mdata):
            before = {name: fingerprint_of(mdata, Input("column", name)) for name in obs if name in mdata.obs}
        for name, values in obs.items():
            mdata.obs[name] = values
        # Numbers that are worked out again may differ in their last digits, so only labels count.
        labels = [name for name in obs if not holds_numbers(mdata.obs[name])]
        columns = [Input("column", name) for name in (*outcome, *columns_read, *labels)]
        latent = [Input("latent", self.use_rep)] if self.use_rep else []
        content = fingerprints(mdata, [*latent, *columns, *(inputs or ())])
        replaced = [what for what in columns if before.get(what.name, content[what]) != content[what]]
        # An earlier result that wrote these columns must not take them with it.
        for earlier in Result.all(mdata):
            if any(what.name in earlier.columns for what in replaced):
                earlier.remove()
        drop_derived(mdata, replaced, keep=self.key)
        params = {**params, "use_rep": self.use_rep}
        Result(
            mdata, self.key, params, tables, self.analysis, self.use_rep, content, outcome, list(obs)
        ).write()


def subtypes_in_use(mdata: MuData, use_rep: str, groupby: str | None = None) -> str | None:
    """`groupby`, or else the latent's column of subtypes, if any. Those of a replaced latent are refused."""
    column = groupby or subtype_column(use_rep)
    for result in Result.all(mdata) if column in mdata.obs else ():
        latent = Input("latent", result.use_rep)
        with unchanging(mdata):
            if column in result.columns and not result.has_changed(SAMPLES) and result.has_changed(latent):
                raise result.outdated([latent])
    return column if groupby or column in mdata.obs else None
