"""Local alignment of sequences."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from . import _native
from ._devices import for_host, name_of

_MOST_COST = 1_000_000


class Alignment(NamedTuple):
    """It covers ``query[query_start:query_end]``. One that scores zero is empty."""

    score: int
    query_start: int | None
    """None without paths, as are the target's start and the CIGAR."""
    query_end: int
    target_start: int | None
    target_end: int
    cigar: str | None
    """As in SAM, such as ``4M2D4M``."""


def align(
    query: str | bytes | Iterable[str | bytes],
    target: str | bytes | Iterable[str | bytes],
    *,
    gap_open: int,
    gap_extend: int,
    match: int | None = None,
    mismatch: int | None = None,
    matrix: str | os.PathLike[str] | None = None,
    paths: bool = True,
    device: object = None,
) -> Any:
    """The best local alignment of each query with each target, by Smith-Waterman.

    Args:
        query: A sequence, or several in a list or as the values of a dictionary. Case does not
            matter.
        target: The same.
        gap_open: What the first letter of a gap costs, so BLAST's "11/1" is 12 and 1.
        gap_extend: What each further letter costs.
        match: The score of two equal letters.
        mismatch: That of two others, which is usually negative.
        matrix: In place of those two, ``"BLOSUM62"`` or a file in NCBI's format.
        paths: Whether to find the starts and the CIGAR too, which takes up to four times as long.
        device: What aligns them: ``"cpu"``, ``"cuda"``, ``"wgpu"`` or ``"auto"``.

    Returns:
        An `Alignment`, inside a list for several targets, and inside one for several queries.

    >>> found = align("AAAACCCC", "AAAAGGCCCC", match=3, mismatch=-9, gap_open=4, gap_extend=1)
    >>> found.score, found.cigar
    (19, '4M2D4M')
    >>> hits = align("MKW", ["MKW", "AKW"], matrix="BLOSUM62", gap_open=12, gap_extend=1)
    >>> [hit.score for hit in hits]
    [21, 16]
    """
    scores: str | tuple[int, int]
    if matrix is None and match is not None and mismatch is not None:
        scores = _cost("match", match, -_MOST_COST), _cost("mismatch", mismatch, -_MOST_COST)
    elif matrix is not None and match is None and mismatch is None:
        scores = _table(matrix)
    else:
        raise TypeError("give match and mismatch, or else matrix")
    gaps = _cost("gap_open", gap_open, 0), _cost("gap_extend", gap_extend, 0)
    (queries, is_one_query), (targets, is_one_target) = _sequences(query), _sequences(target)
    found = _native.align(queries, targets, scores, gaps, bool(paths), for_host(name_of(device)))
    each = (Alignment(*fields) for fields in found)
    rows = [next(each) if is_one_target else [next(each) for _ in targets] for _ in queries]
    return rows[0] if is_one_query else rows


def _table(matrix: object) -> str:
    if isinstance(matrix, str) and matrix.upper() == "BLOSUM62":
        return matrix
    if isinstance(matrix, str | os.PathLike) and Path(matrix).is_file():
        return Path(matrix).read_text("utf-8-sig")
    raise ValueError('matrix must be "BLOSUM62", or the path of a file in the format of NCBI')


def _cost(name: str, value: float, least: int) -> int:
    if not (least <= value <= _MOST_COST and value == int(value)):
        raise ValueError(
            f"{name} must be a whole number from {least} to {_MOST_COST}, and is {value}"
        )
    return int(value)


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
