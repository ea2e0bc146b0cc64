"""The report's account of the samples. It counts them, and names none."""

from typing import NamedTuple

from ...results import Result

OF_SAMPLES = {
    "swap": "swapped",
    "mislabel": "from another patient",
    "mismatch": "at odds with the patient's other omics",
    "failed": "with a failed assay",
    "duplicate": "nearly identical to another",
    "outlier": "far from all the others",
}
OF_OMICS = {
    "shifted": "its ids are shifted against its values",
    "shuffled": "its ids are shuffled",
    "unrelated": "its ids are shuffled, or it has nothing in common with the other omics",
}


class Line(NamedTuple):
    omics: str
    finding: str


def lines(result: Result) -> list[Line]:
    """What was found, the gravest first."""
    problems, found = result["problems"].astype({"omic": str, "problem": str, "note": str}), []
    for problem, rows in problems.groupby("problem", sort=False):
        either = rows["note"].str.contains("no third omic tells")
        if problem in OF_SAMPLES:
            joined = rows.assign(joint=either.map({True: " or ", False: " and "})).sort_values("omic")
            omics = [
                part["joint"].iloc[0].join(part["omic"])
                for _, part in joined.groupby("sample", observed=True)
            ]
            for names in sorted(set(omics)):
                count = omics.count(names)
                found.append(Line(names, f"{count:,} sample{'s' * (count > 1)} {OF_SAMPLES[problem]}"))
        elif problem in OF_OMICS:
            names = [*rows["omic"][~either], *([" or ".join(rows["omic"][either])] if either.any() else [])]
            found += [Line(name, OF_OMICS[problem]) for name in names]
        else:
            found += map(Line, rows["omic"], rows["note"])
    return found
