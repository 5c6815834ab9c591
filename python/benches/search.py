"""Times a protein search beside its peers, on the same sequences.

    search.py FOLDER cpu                    CPU seconds against parasail's striped forms
    search.py FOLDER command GRIDSTEP       the whole command, from files
    search.py FOLDER cudasw PROGRAMS        CUDASW++4, from a folder with its align and makedb

FOLDER has the published queries and proteins. The proteins are repeated to a million residues for
the CPU, and to 100 million for the others. Each result is checked before it is timed.
"""

import itertools
import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

TOP, OPEN, EXTEND, SAMPLES = 10, 11, 1, 3
QUERIES = "cudasw_queries20.fasta"


def read(path: Path) -> list[str]:
    return ["".join(own.splitlines()[1:]) for own in path.read_text().split("\n>")]


def database(folder: Path, residues: int) -> tuple[list[str], list[list[int]]]:
    """The targets, and each query's best scores."""
    proteins, targets, total = read(folder / "uniprot500.fasta"), list[str](), 0
    while total < residues:
        targets.append(proteins[len(targets) % len(proteins)])
        total += len(targets[-1])
    lines = (folder / "scores_queries20_x_uniprot500.csv").read_text().splitlines()[1:]
    scores = [int(own.split(",")[2]) for own in lines]
    rows = (scores[first:][: len(proteins)] for first in range(0, len(scores), len(proteins)))
    repeated = (itertools.islice(itertools.cycle(row), len(targets)) for row in rows)
    return targets, [sorted(row, reverse=True)[:TOP] for row in repeated]


def median(call: Callable[[], object], clock: Callable[[], float]) -> float:
    samples = []
    for _ in range(SAMPLES):
        start = clock()
        call()
        samples.append(clock() - start)
    return statistics.median(samples)


def on_the_cpu(folder: Path) -> None:
    import parasail

    import gridstep

    queries, (targets, right) = read(folder / QUERIES), database(folder, 1_000_000)

    def own() -> list[list[int]]:
        hits = gridstep.search(
            queries, targets, top=TOP, gap_open=OPEN, gap_extend=EXTEND, paths=False, device="cpu"
        )
        return [[hit.alignment.score for hit in row] for row in hits]

    def peer(bits: str) -> Callable[[], list[list[int]]]:
        align = getattr(parasail, f"sw_striped_profile_{bits}")

        def best(query: str) -> list[int]:
            profile = getattr(parasail, f"profile_create_{bits}")(query, parasail.blosum62)
            scores = (align(profile, target, OPEN, EXTEND).score for target in targets)
            return sorted(scores, reverse=True)[:TOP]

        return lambda: [best(query) for query in queries]

    cells = sum(map(len, queries)) * sum(map(len, targets))
    calls = {"gridstep": own, "parasail, 16 bits": peer("16"), "parasail, 8 then 16": peer("sat")}
    for name, call in calls.items():
        assert call() == right, name
        seconds = median(call, time.process_time)
        print(f"{name}: {seconds:.2f} CPU seconds, {cells / seconds:.2g} cells in one")


def from_files(folder: Path, kind: str, program: Path) -> None:
    def run(*words: object) -> str:
        return subprocess.run([*map(str, words)], capture_output=True, text=True, check=True).stdout

    targets, right = database(folder, 100_000_000)
    with tempfile.TemporaryDirectory() as scratch:
        path, table = Path(scratch, "proteins.fa"), Path(scratch, "hits.tsv")
        wrapped = (re.sub("(.{60})", "\\1\n", own).rstrip() for own in targets)
        path.write_text("".join(f">p{nth}\n{own}\n" for nth, own in enumerate(wrapped)))
        if kind == "command":
            words = [
                program.resolve(),
                "align",
                folder / QUERIES,
                path,
                "--top",
                TOP,
                "--gap-open",
                OPEN,
            ]
            lines = run(*words, "--json").splitlines()
            scores = [json.loads(own)["score"] for own in lines]
        else:
            run(program / "makedb", path, Path(scratch, "db"))
            words = [program / "align", "--query", folder / QUERIES, "--db", Path(scratch, "db")]
            words += ["--top", TOP, "--dpx", "--uploadFull", "--verbose", "--tsv", "--of", table]
            print(run(*words).splitlines()[-1])
            scores = [int(own.split("\t")[4]) for own in table.read_text().splitlines()[1:]]
        assert scores == [own for row in right for own in row]
        print(f"{kind}: {median(lambda: run(*words), time.perf_counter):.2f} s in all")


if __name__ == "__main__":
    match sys.argv[1:]:
        case [folder, "cpu"]:
            on_the_cpu(Path(folder))
        case [folder, "command" | "cudasw" as kind, program]:
            from_files(Path(folder), kind, Path(program))
        case _:
            sys.exit(__doc__)
