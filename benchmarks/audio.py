"""How well similar items follow the sound alone, and what importing audio costs.

python -m benchmarks.audio FOLDER [--librosa PYTHON]

FOLDER holds the recordings in `clips/`, and `classes.csv` with their `item_id` and `class`, which is not imported.
`--librosa` names a Python that has librosa, with which `benchmarks/audio_librosa.py` is timed on the same files.
"""

import argparse
import csv
import json
import resource
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote

from benchmarks.deployment import Deployment, print_table

NEIGHBOURS = 5
SEEDS = range(3)


def cost(step: Callable[[], object]) -> dict[str, float]:
    """Return the time that a step's processes took, from their start to their end."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    started = time.perf_counter()
    step()
    seconds = time.perf_counter() - started
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return {"Seconds": seconds, "CPU seconds": after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime}


def precision(deployment: Deployment, classes: dict[str, str]) -> float:
    """Return the share of each clip's most similar clips that are of its class."""
    hits = 0
    for item_id, wanted in classes.items():
        reply = deployment.call("GET", f"/items/{quote(item_id, safe='')}/similar?n={NEIGHBOURS}")
        similar = json.loads(reply)["items"]
        hits += sum(classes.get(entry["item_id"]) == wanted for entry in similar)
    return hits / (NEIGHBOURS * len(classes))


def print_costs(deployment: Deployment, clips: Path, librosa_python: str | None) -> None:
    deployment.run("migrate")
    costs = {"Import": cost(lambda: deployment.run("import", "audio", clips))}
    costs["Import again"] = cost(lambda: deployment.run("import", "audio", clips))
    if librosa_python:
        loop = [librosa_python, Path(__file__).with_name("audio_librosa.py"), clips]
        subprocess.run([*loop, "1"], check=True)  # librosa compiles its kernels on first use
        costs["librosa loop"] = cost(lambda: subprocess.run(loop, check=True))
    print_table(costs)


def print_precisions(deployment: Deployment, classes_file: Path) -> None:
    with classes_file.open(newline="") as file:
        classes = {row["item_id"]: row["class"] for row in csv.DictReader(file)}
    precisions = {}
    for seed in SEEDS:
        deployment.run("train", "--seed", seed)
        with deployment.serving(workers=1):
            precisions[f"Seed {seed}"] = {"Similar clips of the same class": precision(deployment, classes)}
    print_table(precisions)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--librosa", metavar="PYTHON")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        deployment = Deployment(Path(scratch))
        print_costs(deployment, arguments.folder / "clips", arguments.librosa)
        print()
        print_precisions(deployment, arguments.folder / "classes.csv")


if __name__ == "__main__":
    main()
