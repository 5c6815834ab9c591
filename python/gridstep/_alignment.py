"""Local alignment of sequences."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

from . import _native
from ._devices import for_host, name_of


class Alignment(NamedTuple):
    """It covers ``query[query_start:query_end]``. One that scores zero is empty.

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


def align(
    query: str | bytes | Iterable[str | bytes],
    target: str | bytes | Iterable[str | bytes],
    *,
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
    """The best local alignment of each query with each target, by Smith-Waterman.

    Without scores, protein takes BLOSUM62, and DNA and RNA take 2 and -3, each with BLAST's gaps.

    Args:
        query: A sequence, or several in a list or as the values of a dictionary. Case does not
            matter.
        target: The same.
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
    if (match is None) != (mismatch is None) or (match is not None and matrix is not None):
        raise TypeError("give match and mismatch, or else matrix")
    if strand not in (None, "forward", "both"):
        raise ValueError(f'strand is {strand!r}, and must be "forward" or "both"')
    is_name = isinstance(matrix, str) and matrix.isalnum() and not Path(matrix).is_file()
    scoring = {
        "name": matrix if is_name else None,
        "table": None if matrix is None or is_name else _table(matrix),
        "uniform": None if match is None else (match, mismatch),
        "open": gap_open,
        "extend": gap_extend,
        "alphabet": alphabet,
        "both_strands": None if strand is None else strand == "both",
    }
    (queries, is_one_query), (targets, is_one_target) = _sequences(query), _sequences(target)
    place = for_host(name_of(device))
    found, scale = _native.align(queries, targets, scoring, bool(paths or show), bool(show), place)
    each = (Alignment(own[0] if scale == 1 else own[0] / scale, *own[1:]) for own in found)
    rows = [next(each) if is_one_target else [next(each) for _ in targets] for _ in queries]
    return rows[0] if is_one_query else rows


def _table(matrix: object) -> str:
    if isinstance(matrix, str | os.PathLike) and Path(matrix).is_file():
        return Path(matrix).read_text("utf-8-sig")
    raise ValueError(
        'matrix must be a name such as "BLOSUM62", or the path of a file in the format of NCBI'
    )


def _letters(sequence: Any) -> str | None:
    """Biopython's records have a ``seq``, and its sequences convert to bytes."""
    sequence = getattr(sequence, "seq", sequence)
    if isinstance(sequence, str):
        return sequence
    is_bytes = isinstance(sequence, bytes | bytearray) or hasattr(sequence, "__bytes__")
    return bytes(sequence).decode("latin-1") if is_bytes else None


def _sequences(given: Any) -> tuple[list[str], bool]:
    if (one := _letters(given)) is not None:
        return [one], True
    if hasattr(given, "columns"):
        raise TypeError("a table is no list of sequences: give its column of them")
    several = [_letters(own) for own in (given.values() if isinstance(given, Mapping) else given)]
    if None in several:
        raise TypeError("a sequence must be a str, bytes, or one of Biopython's")
    return [own for own in several if own is not None], False
