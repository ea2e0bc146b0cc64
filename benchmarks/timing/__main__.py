"""Time every public function through Python, R and the command line, at two sizes. Linux only.

python benchmarks/timing FOLDER [--only REGEX] [--through python] [--size small]

FOLDER keeps the cohorts and the measurements, so a later run of some operations updates the table.
"""

import json
import multiprocessing
import re
import shutil
import sys
import tempfile
import tomllib
from collections.abc import Iterator
from pathlib import Path

import typer
from sessions import Command, Python, R, Session

import omidient as om
from omidient.cli import app

HERE = Path(__file__).parent
OPERATIONS = tomllib.loads((HERE / "operations.toml").read_text())
INTERFACES = {"python": Python, "r": R, "command": Command}
TITLES = {"python": "Python", "r": "R", "command": "shell"}
# Patients, then genes, CpGs and miRNAs.
SIZES = {"small": (100, 1_000, 1_000, 200), "real": (1_000, 20_000, 20_000, 1_000)}
# A first round on a tiny cohort pays for imports and compilation.
WARM_UP = (60, 200, 100, 30)


def write_cohort(folder: Path, shape: tuple[int, ...]) -> None:
    import cohort

    # Renamed last, so that an interrupted run leaves no half of a cohort.
    cohort.write(scratch := Path(tempfile.mkdtemp(dir=folder.parent)), *shape)
    scratch.rename(folder)


def cohort_in(store: Path, shape: tuple[int, ...]) -> Path:
    if not (folder := store / "x".join(map(str, shape))).exists():
        # Elsewhere, since a command's peak memory starts from that of this process.
        with multiprocessing.Pool(1) as pool:
            pool.apply(write_cohort, (folder, shape))
    return folder


def with_prerequisites(names: set[str]) -> set[str]:
    earlier = {other for name in names for other in OPERATIONS[name].get("after", ())}
    return names | with_prerequisites(earlier) if earlier else names


def measure(store: Path, interface: str, sizes: list[str], only: str) -> Iterator[dict]:
    wanted = with_prerequisites({name for name in OPERATIONS if re.search(only, name)})
    if not any(interface in OPERATIONS[name] for name in wanted):
        return
    session = INTERFACES[interface]()
    for size in [None, *sizes] if isinstance(session, Session) else sizes:
        with tempfile.TemporaryDirectory() as scratch:
            shutil.copytree(cohort_in(store, SIZES.get(size, WARM_UP)), scratch, dirs_exist_ok=True)
            session.enter(Path(scratch))
            for name, operation in OPERATIONS.items():
                repeated = operation.get("once") and size == "real"
                if name in wanted and interface in operation and not repeated:
                    try:
                        cost = session.measure(operation[interface])
                    except RuntimeError as error:
                        print(f"FAILED {name}, {interface}, {size}: {error}", file=sys.stderr)
                        cost = None
                    if size:
                        yield {"operation": name, "interface": interface, "size": size, "cost": cost}
    session.close()


def print_table(costs: dict) -> None:
    """Processor seconds in each column, then the most that a call adds to Python's memory."""
    columns = [(interface, size) for size in SIZES for interface in INTERFACES]
    print(
        "| Operation |", " | ".join(f"{TITLES[interface]}, {size}" for interface, size in columns), "| MB |"
    )
    print("|---" * (len(columns) + 2) + "|")
    for name in OPERATIONS:
        found = [costs.get((name, *column), ()) for column in columns]
        cells = [f"{cost[0]:.1f}" if cost else "failed" if cost is None else "" for cost in found]
        in_python = costs.get((name, "python", "real"))
        if any(cells):
            print("|", " | ".join([name, *cells, f"{in_python[1]:,.0f}" if in_python else ""]), "|")


def untimed() -> list[str]:
    spaces = {"om": om} | {f"om.{name}": getattr(om, name) for name in ("datasets", "io", "pp", "tl", "pl")}
    names = [f"{prefix}.{name}" for prefix, space in spaces.items() for name in space.__all__]
    names += re.findall(r"^export\((\w+)", (HERE.parents[1] / "r_wrapper/NAMESPACE").read_text(), re.M)
    names += [command.callback.__name__ for command in app.registered_commands]
    used = {*spaces}
    for operation in OPERATIONS.values():
        used |= {*operation.get("covers", ()), *operation.get("command", "").split()[:1]}
        used |= {*re.findall(r"([\w.]+)\(", operation.get("python", "") + " " + operation.get("r", ""))}
    return [name for name in names if name not in used]


def main(
    store: Path, only: str = "", through: list[str] | None = None, size: list[str] | None = None
) -> None:
    (log := store / "measurements.jsonl").parent.mkdir(parents=True, exist_ok=True)
    with log.open("a", buffering=1) as file:
        for interface in through or INTERFACES:
            for row in measure(store.resolve(), interface, size or list(SIZES), only):
                print(json.dumps(row), file=file)
    rows = map(json.loads, log.read_text().splitlines())
    costs = {(row["operation"], row["interface"], row["size"]): row["cost"] for row in rows}
    print_table(costs)
    print("\nExported, and not timed:", ", ".join(untimed()))


if __name__ == "__main__":
    typer.run(main)
