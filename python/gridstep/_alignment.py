"""Alignment of sequences, and searches of a database."""

import gzip
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias

from . import _native
from ._devices import for_host, name_of

Sequences: TypeAlias = str | bytes | Iterable[Any]
# A name, letters, and perhaps qualities.
_Record: TypeAlias = tuple[str, str, str | None]

# Targets are taken in batches of about so many letters.
_BATCH_LETTERS = 1 << 27
# A point is a gap sign, so such a name would read as a protein.
_FILE_NAME = re.compile(r"\.(fa|fas|fasta|faa|fna|fq|fastq|gz|txt|csv|tsv)$")
_PHRED_OFFSET, _MOST_PHRED = 33, 93


class Alignment(NamedTuple):
    """It covers ``query[query_start:query_end]``. A local one that scores zero is empty.

    On the strand ``"-"``, that slice is of the query's reverse complement, as is the CIGAR.
    Positions count letters, without gap signs.
    """

    score: float
    """An integer, unless the scoring has decimals."""
    query_start: int | None
    """None without paths, as are the target's start and the CIGAR."""
    query_end: int
    target_start: int | None
    target_end: int
    cigar: str | None
    """As in SAM, such as ``4M2D4M``."""
    strand: str
    """``"+"``, or ``"-"`` if the positions and the CIGAR are of the query's reverse complement."""
    text: str | None
    """With ``show``, two rows of letters with marks between them, and positions from 1."""


class Hit(NamedTuple):
    """A target that was kept for a query."""

    target: int
    """Its place among the targets, from 0."""
    name: str
    """Its key in a dictionary, the id of its record, or else its place."""
    alignment: Alignment
    identity: float | None
    """The share of the columns that have identical letters. None without paths."""
    bit_score: float | None
    """None where BLAST publishes no parameters for the scoring and mode, as is the E-value."""
    e_value: float | None


def align(
    query: Sequences,
    target: Sequences,
    *,
    mode: Literal["local", "global", "semi-global"] = "local",
    match: float | None = None,
    mismatch: float | None = None,
    matrix: str | os.PathLike[str] | None = None,
    gap_open: float | None = None,
    gap_extend: float | None = None,
    alphabet: Literal["nucleotide", "protein", "literal"] | None = None,
    strand: Literal["forward", "both"] | None = None,
    paths: bool = True,
    show: bool = False,
    device: object = None,
) -> Any:
    """The best alignment of each query with each target, with affine gaps.

    Without scores, protein takes BLOSUM62, and DNA and RNA take 2 and -3, each with BLAST's gaps.

    Args:
        query: A sequence, or several in a list or as the values of a dictionary. Case does not
            matter.
        target: The same.
        mode: How much of each pair is aligned. In ``"semi-global"``, what overhangs at the ends of
            either sequence is free.
        match: The score of two equal letters.
        mismatch: That of two others, which is zero or less.
        matrix: In place of those two, a name such as ``"BLOSUM45"``, ``"PAM250"`` or
            ``"EDNAFULL"``, or a file in NCBI's format.
        gap_open: What the first letter of a gap costs, so BLAST's "11/1" is 12 and 1. Default
            scores and named matrices have a default.
        gap_extend: What each further letter costs.
        alphabet: How letters are read, in place of what the matrix or the sequences suggest.
        strand: With ``"both"``, each query's reverse complement is aligned too, and the better
            counts. That is the default where nucleotides take the default scores.
        paths: Whether to find the starts and the CIGAR too, which takes up to four times as long.
        show: Whether to give each alignment's ``text`` too, and so its path.
        device: What aligns them: ``"cpu"``, ``"cuda"``, ``"wgpu"`` or ``"auto"``.

    Returns:
        An `Alignment`, inside a list for several targets, and inside one for several queries.

    >>> found = align("AAAACCCC", "AAAAGGCCCC", match=3, mismatch=-9, gap_open=4, gap_extend=1)
    >>> found.score, found.cigar
    (19, '4M2D4M')
    >>> hits = align("MKW", ["MKW", "AKW"])
    >>> [hit.score for hit in hits]
    [21, 16]
    """
    scoring = _scoring(match, mismatch, matrix, (gap_open, gap_extend), alphabet, strand)
    wanted = _wanted(mode, paths, show) | {"is_ranked": False}
    queries, targets = list(_records(query)), list(_records(target))
    found, scale, _ = _native.align(queries, [targets], scoring, wanted, for_host(name_of(device)))
    table: list[list[Any]] = [[None] * len(targets) for _ in queries]
    for row, column, alignment, *_ in found:
        table[row][column] = _alignment(alignment, scale)
    rows = [row[0] for row in table] if _is_one(target) else table
    return rows[0] if _is_one(query) else rows


def search(
    queries: Sequences,
    targets: Sequences,
    *,
    top: int | None = 10,
    min_score: float | None = None,
    output: str | os.PathLike[str] | None = None,
    mode: Literal["local", "global", "semi-global"] = "local",
    match: float | None = None,
    mismatch: float | None = None,
    matrix: str | os.PathLike[str] | None = None,
    gap_open: float | None = None,
    gap_extend: float | None = None,
    alphabet: Literal["nucleotide", "protein", "literal"] | None = None,
    strand: Literal["forward", "both"] | None = None,
    paths: bool = True,
    show: bool = False,
    device: object = None,
) -> Any:
    """Each query's best hits among the targets. Paths are found for those alone.

    The arguments from ``mode`` on are those of `align`.

    Args:
        queries: A sequence, or several in a list, as Biopython's records, or as a dictionary by
            their names.
        targets: The same. An iterator, such as that of ``SeqIO.parse``, is taken in batches, and
            is never held whole.
        top: The most hits for a query, or None for all. Of equals, the first targets are kept.
        min_score: The least score of a hit. By default a local hit must score above zero.
        output: A file to write them to as well: BLAST's table as ``.m8``, ``.paf`` or ``.sam``,
            each perhaps with ``.gz``.

    Returns:
        A list of `Hit`, the best first, inside a list for several queries.

    >>> hits = search("MKWVTF", {"far": "MAAWF", "near": "GGMKWITF", "none": "PP"})
    >>> [(hit.name, hit.alignment.score) for hit in hits]
    [('near', 35), ('far', 11)]
    """
    if top is not None and top < 1:
        raise ValueError(f"top is {top}, and must be 1 or more, or None")
    path = None if output is None else Path(output)
    if path is not None and not path.parent.is_dir():
        raise FileNotFoundError(f"the folder of the output, {path.parent}, does not exist")
    scoring = _scoring(match, mismatch, matrix, (gap_open, gap_extend), alphabet, strand)
    kind = None if path is None else Path(path.name.lower().removesuffix(".gz")).suffix[1:]
    wanted = _wanted(mode, paths or path is not None, show)
    wanted |= {"top": top, "min_score": min_score, "format": kind}
    names: list[str] = []
    records, batches = list(_records(queries, kind == "sam")), _batches(targets, names)
    found, scale, text = _native.align(records, batches, scoring, wanted, for_host(name_of(device)))
    if path is not None:
        path.write_bytes(gzip.compress(text) if path.suffix.lower() == ".gz" else text)
    rows: list[list[Hit]] = [[] for _ in records]
    for row, target, alignment, *figures in found:
        rows[row].append(Hit(target, names[target], _alignment(alignment, scale), *figures))
    return rows[0] if _is_one(queries) else rows


def _scoring(
    match: float | None,
    mismatch: float | None,
    matrix: object,
    gaps: tuple[float | None, float | None],
    alphabet: str | None,
    strand: str | None,
) -> dict[str, Any]:
    if (match is None) != (mismatch is None) or (match is not None and matrix is not None):
        raise TypeError("give match and mismatch, or else matrix")
    if strand not in (None, "forward", "both"):
        raise ValueError(f'strand is {strand!r}, and must be "forward" or "both"')
    is_name = isinstance(matrix, str) and matrix.isalnum() and not Path(matrix).is_file()
    return {
        "name": matrix if is_name else None,
        "table": None if matrix is None or is_name else _table(matrix),
        "uniform": None if match is None else (match, mismatch),
        "open": gaps[0],
        "extend": gaps[1],
        "alphabet": alphabet,
        "both_strands": None if strand is None else strand == "both",
    }


def _wanted(mode: str, paths: bool, show: bool) -> dict[str, Any]:
    wanted = {"mode": mode, "paths": bool(paths or show), "show": bool(show), "is_ranked": True}
    return wanted | dict.fromkeys(["top", "min_score", "format"])


def _alignment(fields: tuple[Any, ...], scale: int) -> Alignment:
    return Alignment(fields[0] if scale == 1 else fields[0] / scale, *fields[1:])


def _table(matrix: object) -> str:
    if isinstance(matrix, str | os.PathLike) and Path(matrix).is_file():
        return Path(matrix).read_text("utf-8-sig")
    raise ValueError(
        'matrix must be a name such as "BLOSUM62", or the path of a file in the format of NCBI'
    )


def _is_one(given: Any) -> bool:
    """Biopython's records have a ``seq``, and its sequences convert to bytes."""
    given = getattr(given, "seq", given)
    return isinstance(given, str | bytes | bytearray) or hasattr(given, "__bytes__")


def _records(given: Any, keeps_qualities: bool = False) -> Iterator[_Record]:
    is_file = isinstance(given, str) and _FILE_NAME.search(given[-10:])
    if is_file or isinstance(given, os.PathLike):
        raise TypeError("a file is no sequence: give its records, as from Biopython's SeqIO.parse")
    if hasattr(given, "columns"):
        raise TypeError("a table is no list of sequences: give its column of them")
    several = [given] if _is_one(given) else given
    numbered = ((getattr(own, "id", nth), own) for nth, own in enumerate(several))
    for name, own in several.items() if isinstance(several, Mapping) else numbered:
        if not _is_one(own):
            raise TypeError("a sequence must be a str, bytes, or one of Biopython's")
        letters = getattr(own, "seq", own)
        text = letters if isinstance(letters, str) else bytes(letters).decode("latin-1")
        yield str(name), text, _qualities(own) if keeps_qualities else None


def _qualities(record: Any) -> str | None:
    scores = getattr(record, "letter_annotations", {}).get("phred_quality")
    if scores is None:
        return None
    return "".join(chr(min(own, _MOST_PHRED) + _PHRED_OFFSET) for own in scores)


def _batches(targets: Any, names: list[str]) -> Iterator[list[_Record]]:
    """It adds each target's name to ``names``."""
    batch, letters = [], 0
    for record in _records(targets):
        batch.append(record)
        names.append(record[0])
        letters += len(record[1])
        if letters >= _BATCH_LETTERS:
            yield batch
            batch, letters = [], 0
    yield batch
