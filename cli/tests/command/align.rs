//! `gridstep align`.

use crate::TestOfBackend;
use crate::process::{Finished, npy, start};
use crate::published::{Test, folder_of};
use gridstep::align::Matrix;
use libtest_mimic::Completion;
use serde_json::{Value, json};
use std::path::Path;

pub(crate) const TESTS: [(&str, TestOfBackend); 3] = [
    ("align::hits_are_ranked", hits_are_ranked),
    ("align::pairs_and_errors", pairs_and_errors),
    (
        "align::scoring_follows_the_letters",
        scoring_follows_the_letters,
    ),
];
/// Queries of the published twenty that a test asks of a GPU that is emulated on the CPU.
const EMULATED_QUERIES: usize = 2;

fn run(backend: &str, target: &Path, options: &str, queries: &str) -> Finished {
    let mut arguments = vec![
        "align",
        "-",
        target.to_str().unwrap(),
        "--json",
        "--backend",
        backend,
    ];
    arguments.extend(options.split(' '));
    start(&arguments, queries.as_bytes()).finish()
}

fn fields(record: &Value, names: &str) -> Value {
    names
        .split(' ')
        .map(|name| record.get(name).unwrap().clone())
        .collect()
}

fn pairs_and_errors(backend: &str) {
    let folder = tempfile::tempdir().unwrap();
    let [target, table, scores] =
        ["t.fq", "out.csv", "out.npy"].map(|name| folder.path().join(name));
    std::fs::write(&target, "@gapped x\nAAAAGGCCCC\n+\nIIIIIIIIII\n").unwrap();
    let run = |options: &str, queries| {
        run(
            backend,
            &target,
            &format!("--match 3 --mismatch=-9 {options}"),
            queries,
        )
    };
    let (gaps, queries) = (
        "--gap-open 4 --gap-extend 1",
        ">=q\nxaaaaCCCC\n>none\nNNN\n",
    );

    let records = run(
        &format!("{gaps} --cigar --output {}", table.display()),
        queries,
    )
    .records();
    let all = "query target score query_end target_end query_start target_start cigar";
    assert_eq!(
        fields(&records[0], all),
        json!(["=q", "gapped", 19, 8, 9, 1, 0, "4M2D4M"])
    );
    assert_eq!(
        fields(&records[1], all),
        json!(["none", "gapped", 0, null, null, null, null, ""])
    );
    let right = "query,target,score,query_end,target_end,query_start,target_start,cigar\n'=q,gapped,19,8,9,1,0,4M2D4M\nnone,gapped,0,-1,-1,-1,-1,\n";
    assert_eq!(std::fs::read_to_string(table).unwrap(), right);
    let records = run(&format!("{gaps} --output {}", scores.display()), queries).records();
    assert_eq!(records[0].get("cigar"), None);
    assert_eq!(std::fs::read(scores).unwrap(), npy(&[2, 1], &[19, 0]));

    run(gaps, ">a\nAC\n>b\nAé\n").assert_fails(1, "line 3: record \"b\" has 'é' at position 1");
    run(gaps, "").assert_fails(1, "there is no record");
    run("--gap-open 1 --gap-extend 4", queries).assert_fails(1, "extending must cost no more");
    run(&format!("{gaps} --matrix BLOSUM62"), queries).assert_fails(2, "--matrix");
}

fn scoring_follows_the_letters(backend: &str) {
    let folder = tempfile::tempdir().unwrap();
    let [path, scores] = ["t.fa", "out.npy"].map(|name| folder.path().join(name));
    let align = |query: &str, target: &str, options: &str| {
        std::fs::write(&path, format!(">t\n{target}\n")).unwrap();
        let options = format!("--cigar {options}");
        run(backend, &path, options.trim(), &format!(">q\n{query}\n"))
    };
    let own = "--match 2 --mismatch=-3 --gap-open 5 --gap-extend 2";
    let unknown = ("NNNNNNNNNNACGTCA", "ACGTCATTTTNNNNNNNNNN");
    for ((query, target), options, score, said) in [
        (
            ("ACGUUGCU", "ACGT-TGCT"),
            "",
            16,
            "nucleotide letters, match 2, mismatch -3, gap open 7",
        ),
        (
            ("MKCUGW", "MKCUGW"),
            "",
            35,
            "protein letters, BLOSUM62, gap open 12",
        ),
        (("MKW", "MKW"), "--matrix pam250", 28, "PAM250, gap open 16"),
        (unknown, own, 12, "nucleotide"),
        (unknown, &format!("{own} --alphabet literal"), 20, "literal"),
    ] {
        let finished = align(query, target, options);
        assert_eq!(finished.records()[0]["score"], json!(score), "{query}");
        assert!(finished.stderr.contains(said), "{}", finished.stderr);
    }
    let options = format!("--matrix EDNAFULL --output {}", scores.display());
    assert_eq!(
        align("AAAACCCC", "AAAAGGCCCC", &options).records()[0]["score"],
        json!(29.5)
    );
    assert_eq!(std::fs::read(scores).unwrap(), npy(&[1, 1], &[29.5f64]));

    let table = folder.path().join("out.csv");
    let found = align(
        "TTGGGTTC",
        "CGAACCCG",
        &format!("--output {}", table.display()),
    );
    let all = "score strand query_start query_end target_start cigar";
    assert_eq!(
        fields(&found.records()[0], all),
        json!([12, "-", 0, 5, 1, "6M"])
    );
    let written = std::fs::read_to_string(table).unwrap();
    assert!(
        written.ends_with("cigar,strand\nq,t,12,5,6,0,1,6M,-\n"),
        "{written}"
    );
    let shown = "query   8 GAACCC 3\n          ||||||\ntarget  2 GAACCC 7";
    let found = run(backend, &path, "--show", ">q\nTTGGGTTC\n");
    assert_eq!(found.records()[0]["alignment"], json!(shown));
    for options in ["--strand forward", own] {
        let record = &align("TTGGGTTC", "CGAACCCG", options).records()[0];
        assert_eq!((&record["score"], record.get("strand")), (&json!(2), None));
    }

    align("A", "A", "--match 2 --mismatch=-3").assert_fails(2, "--gap-open and --gap-extend");
    for (options, message) in [
        ("--matrix BLOSUM62 --strand both", "nucleotide scoring"),
        (
            "--match 2 --mismatch 3 --gap-open 5 --gap-extend 2",
            "give -3",
        ),
        (
            "--matrix BLOSUM62 --gap-open=-11 --gap-extend=-1",
            "without a minus sign",
        ),
        (
            "--matrix BLOSUM62 --gap-extend 0.00001",
            "four decimal places",
        ),
        ("--matrix BLOSUM99", "BLOSUM90"),
        ("", "translate one side"),
    ] {
        align("GATTACA", "MKLV", options).assert_fails(1, message);
    }
}

fn hits_are_ranked(backend: &str) {
    let folder = tempfile::tempdir().unwrap();
    let target = folder.path().join("t.fa");
    std::fs::write(
        &target,
        ">weak\nMKAAA\n>none\nPPP\n>first\nMKWV\n>second\nGMKWV\n",
    )
    .unwrap();
    let run = |options: &str| {
        run(
            backend,
            &target,
            options,
            "@q\nMKWV\n+\nABCD\n@lost\nDDD\n+\nIII\n",
        )
    };
    let ranked = |options| {
        Value::from_iter(
            run(options)
                .records()
                .iter()
                .map(|own| fields(own, "target score")),
        )
    };
    assert_eq!(ranked("--top 1"), json!([["first", 25]]));
    assert_eq!(
        ranked("--min-score 10"),
        json!([["first", 25], ["second", 25], ["weak", 10]])
    );
    assert_eq!(
        ranked("--mode global --top 3 --min-score -4"),
        json!([["first", 25], ["second", 13], ["none", -3]])
    );
    assert_eq!(
        ranked("--mode semi-global --min-score 11"),
        json!([["first", 25], ["second", 25]])
    );

    let written = |options: &str, name: &str| {
        let path = folder.path().join(name);
        let finished = run(&format!("{options} --output {}", path.display()));
        finished.records();
        (
            std::fs::read_to_string(path).unwrap().replace('\t', " "),
            finished.stderr,
        )
    };
    assert_eq!(
        written("--top 1", "hits.m8").0,
        "q first 100.000 4 0 0 1 4 1 4 3.52e-3 14.2\n"
    );
    let (table, said) = written("--top 1 --gap-open 30", "hits.m8");
    assert!(
        table.ends_with(" NaN NaN\n") && said.contains("no parameters"),
        "{table}"
    );
    let (table, _) = written("--top 1 --cigar", "hits.tsv");
    assert!(
        table.contains("cigar identity bit_score e_value\nq first 25 3 3 0 0 4M 1"),
        "{table}"
    );
    let (sam, _) = written("--top 2", "hits.sam");
    for line in [
        "@SQ SN:none LN:3",
        "q 256 second 2 255 4M * 0 0 MKWV ABCD NM:i:0",
        "lost 4 * 0 0 * * 0 0 DDD III",
    ] {
        assert!(sam.contains(line), "{sam}");
    }
    assert_eq!(written("--mode local", "hits.paf").0.lines().count(), 3);

    run("--top 0").assert_fails(2, "--top");
    run(&format!(
        "--top 1 --output {}",
        folder.path().join("x.npy").display()
    ))
    .assert_fails(2, "all pairs");
}

/// The published sequences, against their published scores.
pub(crate) fn published(backend: &'static str, is_gpu: bool) -> Vec<(String, Test)> {
    let queries = if is_gpu || backend == "cpu" {
        usize::MAX
    } else {
        EMULATED_QUERIES
    };
    let test = |name: &str, check: fn(&str, &Path, usize)| -> (String, Test) {
        let test = move || match folder_of("sequences") {
            folder if folder.is_dir() => {
                check(backend, &folder, queries);
                Completion::Completed
            }
            _ => Completion::ignored_with("the data is absent"),
        };
        (format!("align::published::{name}"), Box::new(test))
    };
    vec![
        test("mitochondria", mitochondria),
        test("proteins", proteins),
    ]
}

fn answers(path: &Path) -> Vec<Vec<i64>> {
    csv::Reader::from_path(path)
        .unwrap()
        .deserialize()
        .map(Result::unwrap)
        .collect()
}

fn letters_of(path: &Path) -> Vec<Vec<u8>> {
    let text = std::fs::read_to_string(path).unwrap();
    let letters = |record: &str| record.lines().skip(1).flat_map(str::bytes).collect();
    text.split("\n>").map(letters).collect()
}

/// Walks a record's CIGAR from its start, which must lead to its end and its score.
fn assert_path_scores(
    record: &Value,
    [query, target]: [&[u8]; 2],
    matrix: &Matrix,
    [open, extend]: [i64; 2],
) {
    let [mut row, mut column] =
        ["query_start", "target_start"].map(|name| record[name].as_u64().unwrap() as usize);
    let mut score = 0;
    for run in record["cigar"]
        .as_str()
        .unwrap()
        .split_inclusive(['M', 'I', 'D'])
    {
        let (len, operation) = run.split_at(run.len() - 1);
        let len: usize = len.parse().unwrap();
        score += match operation {
            "M" => (0..len)
                .map(|nth| {
                    i64::from(
                        matrix
                            .score(query[row + nth], target[column + nth])
                            .unwrap(),
                    )
                })
                .sum(),
            _ => -open - (len as i64 - 1) * extend,
        };
        row += if operation == "D" { 0 } else { len };
        column += if operation == "I" { 0 } else { len };
    }
    assert_eq!(
        fields(record, "score query_end target_end"),
        json!([score, row - 1, column - 1])
    );
}

fn mitochondria(backend: &str, folder: &Path, most: usize) {
    let paths = ["MT-human.fa", "MT-orang.fa"].map(|name| folder.join(name));
    let (human, letters) = (
        std::fs::read_to_string(&paths[0]).unwrap(),
        paths.each_ref().map(|path| letters_of(path)),
    );
    let wants_paths = most > EMULATED_QUERIES;
    for answer in answers(&folder.join("scores_mito.csv")) {
        let [equal, other, open, extend, ..] = answer[..] else {
            panic!("{answer:?}")
        };
        let options =
            format!("--match {equal} --mismatch={other} --gap-open {open} --gap-extend {extend}");
        let options = options + if wants_paths { " --cigar" } else { "" };
        let record = &run(backend, &paths[1], &options, &human).records()[0];
        assert_eq!(
            fields(record, "score query_end target_end"),
            json!(answer[4..])
        );
        if wants_paths {
            let matrix = Matrix::uniform(equal as i32, other as i32).unwrap();
            assert_path_scores(
                record,
                [&letters[0][0], &letters[1][0]],
                &matrix,
                [open, extend],
            );
        }
    }
}

fn proteins(backend: &str, folder: &Path, most: usize) {
    let (own, database) = (
        folder.join("cudasw_queries20.fasta"),
        folder.join("uniprot500.fasta"),
    );
    let text = std::fs::read_to_string(&own).unwrap();
    let queries = text.split("\n>").take(most).collect::<Vec<_>>().join("\n>");
    let file = folder.join("BLOSUM62");
    for (target, scores, column, open, scoring) in [
        (
            &own,
            "scores_queries20_x_queries20.csv",
            2,
            11,
            "blosum62 --cigar",
        ),
        (
            &database,
            "scores_queries20_x_uniprot500.csv",
            2,
            11,
            file.to_str().unwrap(),
        ),
        (
            &database,
            "scores_queries20_x_uniprot500.csv",
            3,
            12,
            "BLOSUM62 --cigar",
        ),
    ] {
        let options = format!("--gap-open {open} --gap-extend 1 --matrix {scoring}");
        let records = run(backend, target, &options, &queries).records();
        let best = records
            .chunk_by(|one, other| one["query"] == other["query"])
            .flat_map(|row| {
                let mut row = row.to_vec();
                row.sort_by_key(|own| std::cmp::Reverse(own["score"].as_i64()));
                row.into_iter().take(3)
            });
        if column == 3 {
            let hits = run(backend, target, &format!("{options} --top 3"), &queries).records();
            let all = |own: Value| fields(&own, "query target score query_end target_end cigar");
            assert!(hits.into_iter().map(all).eq(best.map(all)));
        }
        let (letters, matrix) = (
            [&own, target].map(|path| letters_of(path)),
            Matrix::blosum62(),
        );
        assert_eq!(records.len(), letters[0].len().min(most) * letters[1].len());
        for (record, answer) in records.iter().zip(answers(&folder.join(scores))) {
            assert_eq!(
                fields(record, "query_index target_index score"),
                json!([answer[0], answer[1], answer[column]])
            );
            if record.get("cigar").is_some() {
                let pair = [0, 1].map(|side| &letters[side][answer[side] as usize][..]);
                assert_path_scores(record, pair, &matrix, [open, 1]);
            }
        }
    }
}
