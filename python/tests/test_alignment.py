"""Alignments against parasail, and the files of a search as samtools and Biopython read them."""

import re
import shutil
import subprocess

import pytest

import gridstep

SCORING = {"match": 3, "mismatch": -9, "gap_open": 4, "gap_extend": 1}


def test_alignments_slice_their_sequences(backend):
    query, target = "TTAAAACCCC", "gAAAAGGCCCCg"
    found = gridstep.align(query, target.encode(), **SCORING, device=backend)
    assert found == (19, 2, 10, 1, 11, "4M2D4M", "+", None)
    table = gridstep.align([query, "", "E"], [target, "E"], **SCORING, paths=False, device=backend)
    assert [[own.score for own in row] for row in table] == [[19, 0], [0, 0], [0, 3]]
    assert table[0][0] == (19, None, 10, None, 11, None, "+", None)
    assert gridstep.align(query, {"chr": target}, **SCORING, device=backend) == [found]
    assert gridstep.align(["A"], "C", **SCORING, device=backend) == [(0, 0, 0, 0, 0, "", "+", None)]


def test_scoring_follows_the_letters():
    assert gridstep.align("ACGUUGCU", "ACGT-TGCT").score == 16
    assert gridstep.align("MKCUGW", "MKCUGW").score == 35
    assert gridstep.align("AAAACCCC", "AAAAGGCCCC", matrix="EDNAFULL").score == 29.5
    runs = [gridstep.align("NNNA", "NNNA", alphabet=own).score for own in (None, "literal")]
    assert runs == [2, 8]
    assert gridstep.align("TTGGGTTC", "CGAACCCG") == (12, 0, 6, 1, 7, "6M", "-", None)
    shown = gridstep.align(["C", "MKW"], ["P", "MRW"], show=True)[1]
    assert [own.text for own in shown] == ["", "query  1 MKW 3\n         |+|\ntarget 1 MRW 3"]
    assert gridstep.align("TTGGGTTC", "CGAACCCG", strand="forward").score == 2


def test_matrices_and_bad_scoring(tmp_path):
    gaps = {"gap_open": 9, "gap_extend": 1}
    (tmp_path / "matrix").write_text("  A  C\nA  2 -1\nC -1  7\n")
    assert gridstep.align("AC", "AC", matrix=tmp_path / "matrix", **gaps).score == 9
    with pytest.raises(TypeError, match="match and mismatch"):
        gridstep.align("A", "A", match=1, **gaps)
    with pytest.raises(ValueError, match="give -9"):
        gridstep.align("A", "A", **SCORING | {"mismatch": 9})
    with pytest.raises(ValueError, match="among the queries"):
        gridstep.align("A1", "A", **SCORING)


def draw(rng, letters, count):
    return "".join(rng.choice(list(letters), count))


def mutated(rng, letters, sequence):
    def changed(own):
        return rng.choice([own, "", draw(rng, letters, 1), own + draw(rng, letters, 2)], p=odds)

    odds = [0.94, 0.02, 0.02, 0.02]
    return "".join(map(changed, sequence))


def score_of_path(found, query, target, matrix, gaps):
    row, column, score = found.query_start, found.target_start, 0
    for count, operation in re.findall(r"(\d+)(.)", found.cigar):
        count = int(count)
        pairs = zip(query[row:][:count], target[column:][:count], strict=False)
        gap = gaps[0] + (count - 1) * gaps[1]
        score += sum(matrix.get_value(*own) for own in pairs) if operation == "M" else -gap
        row, column = row + count * (operation != "D"), column + count * (operation != "I")
    assert (row, column) == (found.query_end, found.target_end)
    return score


@pytest.mark.parametrize(
    ("mode", "name"), [("local", "sw"), ("global", "nw"), ("semi-global", "sg")]
)
def test_every_mode_agrees_with_parasail(mode, name, backend, rng):
    parasail = pytest.importorskip("parasail")
    scores = []
    for letters, matrix, scoring, gaps in [
        ("ARNDCQEGHILKMFPSTWYV", parasail.blosum62, {"matrix": "BLOSUM62"}, (11, 1)),
        (
            "ACGT",
            parasail.matrix_create("ACGT", 120, -127),
            {"match": 120, "mismatch": -127},
            (250, 90),
        ),
    ]:
        queries = [draw(rng, letters, count) for count in (1, 2, 40, 300, 380, 600)]
        targets = [mutated(rng, letters, own) or "A" for own in queries]
        targets += [draw(rng, letters, 50) + queries[4][:200], draw(rng, letters, 7)]
        options = scoring | {"gap_open": gaps[0], "gap_extend": gaps[1], "device": backend}
        table = gridstep.align(queries, targets, mode=mode, **options)
        for query, row in zip(queries, table, strict=True):
            for target, found in zip(targets, row, strict=True):
                assert found.score == getattr(parasail, name)(query, target, *gaps, matrix).score
                scores.append(found.score)
                path = (found, query, target, Scores(matrix), gaps)
                assert found.score == score_of_path(*path)
    assert any(own > 32_767 for own in scores) and any(20_000 < own < 32_767 for own in scores)


class Scores:
    def __init__(self, matrix):
        self.mapper, self.matrix = matrix.mapper, matrix.matrix

    def get_value(self, one, other):
        return int(self.matrix[self.mapper[ord(one)], self.mapper[ord(other)]])


def test_a_search_keeps_the_best(backend):
    targets = {"weak": "MKAAA", "none": "PPP", "first": "MKWV", "second": "GMKWV"}
    hits = gridstep.search(["MKWV", "DDD"], targets, top=2, device=backend)
    assert [[(own.target, own.name) for own in row] for row in hits] == [
        [(2, "first"), (3, "second")],
        [],
    ]
    assert hits[0][1].alignment[:6] == (25, 0, 4, 1, 5, "4M") and hits[0][1].identity == 1
    assert hits[0][0].bit_score == pytest.approx(14.2, abs=0.05)
    strong = gridstep.search("MKWV", iter(targets.values()), top=None, min_score=11, device=backend)
    assert [own.name for own in strong] == ["2", "3"]
    whole = gridstep.search("MKWV", targets, mode="global", paths=False, device=backend)
    assert [own.alignment.score for own in whole] == [25, 13, -5, -17]
    assert whole[0][3:] == (None, None, None)


def test_targets_are_taken_in_batches(monkeypatch):
    monkeypatch.setattr(gridstep._alignment, "_BATCH_LETTERS", 5)
    targets = ["MKW", "MKWVE", "MK", "MKWV", "E"]
    assert [own.target for own in gridstep.search("MKWVE", targets, top=3)] == [1, 3, 0]
    with pytest.raises(ValueError, match="among the targets, sequence 5 has '1'"):
        gridstep.search("MKWVE", [*targets, "M1"])


def test_a_bad_search_is_refused(tmp_path):
    for options, message in [
        ({"top": 0}, "1 or more"),
        ({"mode": "glocal"}, "semi-global"),
        ({"min_score": float("nan")}, "not a number"),
        ({"output": tmp_path / "hits.bam"}, "m8, paf, sam"),
    ]:
        with pytest.raises(ValueError, match=message):
            gridstep.search("MKW", ["MKW"], **options)
    with pytest.raises(TypeError, match="a file is no sequence"):
        gridstep.search("MKW", "uniprot.fasta")


@pytest.fixture
def reads(rng):
    """A genome of two parts, and reads of both strands with the places that they come from."""
    seq = pytest.importorskip("Bio.Seq")
    record = pytest.importorskip("Bio.SeqRecord").SeqRecord
    genome = {name: draw(rng, "ACGT", 900) for name in ("one", "two")}
    records = []
    for nth in range(12):
        letters = seq.Seq(
            "NN" + mutated(rng, "ACGT", genome[("one", "two")[nth % 2]][60 * nth :][:120])
        )
        letters = letters.reverse_complement() if nth % 3 == 0 else letters
        qualities = {"phred_quality": rng.integers(0, 42, len(letters)).tolist()}
        records.append(record(letters, f"read{nth}", letter_annotations=qualities))
    return records, genome


def test_biopython_reads_the_table(reads, tmp_path):
    search_io = pytest.importorskip("Bio.SearchIO")
    found = gridstep.search(*reads, top=1, output=tmp_path / "hits.m8")
    results = list(search_io.parse(tmp_path / "hits.m8", "blast-tab"))
    for nth, (result, [hit], read) in enumerate(zip(results, found, reads[0], strict=True)):
        [[own]] = result
        assert (result.id, own.hit_id) == (read.id, ("one", "two")[nth % 2])
        assert own.hit_range == hit.alignment[3:5] and own.hit_strand == (1 if nth % 3 else -1)
        assert own.query_span == hit.alignment.query_end - hit.alignment.query_start
        assert "N" not in read[own.query_start : own.query_end]
        right = (100 * hit.identity, hit.bit_score, hit.e_value)
        assert (own.ident_pct, own.bitscore, own.evalue) == pytest.approx(right, rel=0.01, abs=0)


@pytest.mark.parametrize("mode", ["local", "semi-global", "global"])
def test_samtools_finds_the_same_edits_and_reads(reads, mode, tmp_path):
    if shutil.which("samtools") is None:
        pytest.skip("samtools is not installed")

    def samtools(*arguments):
        command = ["samtools", *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)

    (tmp_path / "genome.fa").write_text(
        "".join(f">{name}\n{own}\n" for name, own in reads[1].items())
    )
    gridstep.search(*reads, mode=mode, output=tmp_path / "hits.sam")
    # It warns of each edit distance that differs from its own.
    recomputed = samtools("calmd", "hits.sam", "genome.fa")
    assert (recomputed.stderr, recomputed.stdout.count("MD:Z")) == ("", 24)
    given = "".join(f"@{own.id}\n" + own.format("fastq").split("\n", 1)[1] for own in reads[0])
    assert samtools("fastq", "hits.sam").stdout == given
