"""Omics whose labels are wrong altogether."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from .evidence import Evidence
from .likeness import Pair
from .problems import Problem, undecided
from .profiles import Profiles

Pairs = Mapping[tuple[str, str], Pair]
SHIFTS = (0, 1, -1, 2, -2, 3, -3)
N_COMPONENTS = 10
# Z-scores of `agreement`: from which two omics are related, and from which a shift is no chance.
RELATED, SHIFTED = 3.5, 6.0
# The summed log likelihood ratio of the labels from which they are related too.
TELLING = 15.0
# A match by genes, in standard deviations; and the share of samples that must have one under another label.
CLEAR_MATCH, MATCHED = 3.5, 0.25
# Fewer samples may hide even a strong relation.
ENOUGH_TO_RELATE = 40


def agreement(first: Profiles, second: Profiles, labels: np.ndarray) -> float:
    """Pillai's trace of the omics' leading components as a z-score, if the first had these `labels`."""
    _, a, b = np.intersect1d(labels, second.rows, return_indices=True)
    n, rank = len(a), int(np.clip(len(a) // 5, 1, N_COMPONENTS))
    x, y = (omic.spectrum[1][rows, :rank] for omic, rows in ((first, a), (second, b)))
    x, y = (np.linalg.qr(part - part.mean(axis=0)).Q for part in (x, y))
    expected = x.shape[1] * y.shape[1] / (n - 1)
    return float((np.square(x.T @ y).sum() - expected) / np.sqrt(2 * expected / n) / (1 - rank / n))


class Shift(NamedTuple):
    z: float
    places: int
    # The first and the last sample of the stretch that is shifted.
    stretch: list[int]
    # The omics that it then agrees with.
    mended: list[str]


def shifted(pairs: Pairs, stored: Mapping[str, np.ndarray], samples: pd.Index) -> Iterator[Problem]:
    """Omics that agree with the others once their ids are moved along, in `stored` order or by name."""
    found = {}
    for name, (omic, others) in _partners(pairs).items():
        orders = np.unique([stored[name], np.arange(len(omic.rows))], axis=0)
        if shifts := [shift for order in orders if (shift := _shift(omic, others, order))]:
            found[name] = max(shifts)
    for name, (z, places, (first, last), mended) in found.items():
        rivals = [other for other in mended if other in found and len(found[other].mended) >= len(mended)]
        if all(len(found[other].mended) == len(mended) for other in rivals):
            note = f"from about {samples[first]} to {samples[last]}, each id has the values of the id "
            note += f"{abs(places)} {'later' if places > 0 else 'earlier'}"
            yield Problem(None, name, "shifted", None, z, note + undecided(name, rivals))


def _shift(omic: Profiles, others: Mapping[str, Profiles], order: np.ndarray) -> Shift | None:
    labels = np.empty((len(SHIFTS), len(order)), int)
    labels[:, order] = [omic.rows[np.roll(order, -places)] for places in SHIFTS]
    z = np.array([[agreement(omic, other, moved) for other in others.values()] for moved in labels])
    best = z.max(axis=1)
    k = 1 + int(best[1:].argmax())
    # In a table sorted by batch or subtype, every small shift agrees alike.
    if best[k] < SHIFTED + 2 * max(0, *np.delete(best, [0, k])):
        return None
    witness = list(others.values())[z[k].argmax()]
    stretch = _stretch(omic.spectrum[1][order, :N_COMPONENTS], witness, omic.rows[order], labels[k, order])
    mended = [other for other, moved in zip(others, z[k], strict=True) if moved > RELATED]
    return Shift(best[k], SHIFTS[k], omic.rows[order][stretch].tolist(), mended)


def _stretch(x: np.ndarray, other: Profiles, given: np.ndarray, moved: np.ndarray) -> list[int]:
    """The ends of the run of rows of x that gains most in agreement by taking the `moved` labels."""
    components = pd.DataFrame(other.spectrum[1][:, :N_COMPONENTS], other.rows)
    before, after = (components.reindex(labels, fill_value=0).to_numpy() for labels in (given, moved))
    gains = np.append(0, np.einsum("ik,ik->i", x @ (x.T @ (before + after)), after - before).cumsum())
    end = max(1, int((gains - np.minimum.accumulate(gains)).argmax()))
    return [int(gains[:end].argmin()), end - 1]


def unrelated(pairs: Pairs, evidence: Evidence, samples: pd.Index) -> Iterator[Problem]:
    """Omics that agree with no other. Their genes may show that they are shuffled, and how."""
    z = {names: agreement(pair.first, pair.second, pair.first.rows) for names, pair in pairs.items()}
    related = {
        name
        for names in pairs
        if z[names] > RELATED or evidence.between[names].trace() > TELLING
        for name in names
    }
    for name in sorted({name for names in pairs for name in names} - related):
        own = {names: pair for names, pair in pairs.items() if name in names}
        rivals = [other for names in own for other in names if other != name and other not in related]
        matches = max((_by_genes(pair, name == names[0]) for names, pair in own.items()), key=len)
        score = max(z[names] for names in own)
        if matches:
            note = "its genes match other patients" + undecided(name, rivals)
            yield Problem(None, name, "shuffled", None, score, note)
            for sample, source, clarity in matches:
                yield Problem(samples[sample], name, "mislabel", samples[source], clarity, note)
        elif max(len(pair.shared[0]) for pair in own.values()) >= ENOUGH_TO_RELATE:
            note = "its ids are shuffled, or it has nothing in common with the other omics"
            yield Problem(None, name, "unrelated", None, score, note)


def _partners(pairs: Pairs) -> dict[str, tuple[Profiles, dict[str, Profiles]]]:
    partners: dict[str, tuple[Profiles, dict[str, Profiles]]] = {}
    for (a, b), pair in pairs.items():
        partners.setdefault(a, (pair.first, {}))[1][b] = pair.second
        partners.setdefault(b, (pair.second, {}))[1][a] = pair.first
    return partners


def _by_genes(pair: Pair, of_first: bool) -> list[tuple[int, int, float]]:
    """Samples and the other patients whom their genes clearly match, if there are many."""
    likeness, rows, columns = pair.by_genes(), pair.first.rows, pair.second.rows
    if not of_first:
        likeness, rows, columns = likeness.T, columns, rows
    best, own = likeness.argmax(axis=1), np.arange(len(rows))
    clarity = likeness[own, best] / max(likeness.std(), 1e-9)
    # The best of n^2 strangers lies about 2 sqrt(log n) standard deviations out.
    clear = clarity > max(CLEAR_MATCH, 1.7 * np.log(len(rows)) ** 0.5)
    clear &= (likeness.argmax(axis=0)[best] == own) & (columns[best] != rows)
    if clear.sum() < MATCHED * len(pair.shared[0]):
        return []
    return list(zip(rows[clear], columns[best[clear]], clarity[clear], strict=True))
