//! Numbers to sort, and costs to split. These also test the table reader that all others share.

use crate::cases::{assert_reads, assert_refuses, assert_survives, shown};
use gridstep_io::rows::Lens;
use gridstep_io::{Input, Options, Result, costs, rows, with_values};

pub(crate) fn read(input: Input, options: &Options) -> Result<String> {
    let (rows, _) = rows::read(input, options)?;
    let lens = match rows.lens {
        _ if rows.batch.is_empty() => String::new(),
        Lens::Uniform(len) => format!(" in rows of {len}"),
        Lens::Ragged(lens) => format!(" in rows of {lens:?}"),
    };
    Ok(
        with_values!(&rows.values, values => format!("{values:?}{lens}{}{}", shown(&rows.names), shown(&rows.row_names))),
    )
}

fn read_costs(input: Input, options: &Options) -> Result<String> {
    let (costs, _) = costs::read(input, options)?;
    Ok(format!("{:?}{}", costs.costs, shown(&costs.names)))
}

#[test]
fn a_column_reads_alike_however_it_is_saved() {
    assert_reads(
        &read,
        &[
            (
                "[1.5, -2.0, 3.25]",
                &[
                    "1.5\n-2\n3.25\n",
                    "1.5 -2 3.25",
                    "Run 7\n\n# made today\nheight\r\n\"1.5\"\r\n-2\r\n3.25\r\n",
                    "height\n1,5\n-2\n3,25\n",
                    "height\n(m)\n1.5\n−2\n+3.25\n",
                    "1,5;-2;3,25\n",
                    ",height\n0,1.5\n1,-2\n2,3.25\n",
                    ",0\n0,1.5\n1,-2\n2,3.25\n",
                    "1.500000000000000000e+00\n-2.000000000000000000e+00\n3.250000000000000000e+00\n",
                    "amount\n1.50\n2.00-\n3.25\n",
                    "price\n$1.50\n($2.00)\n$3.25\n",
                    "Preis\n1,50 €\n-2,00 €\n3,25 €\n",
                    "--delimiter none | 1,5\n-2\n3,25\n",
                    "--columns value=2 | 7 1.5\n9 -2\n4 3.25\n",
                    "--columns value=b | a,b\n7,1.5\n9,-2\n4,3.25\n",
                    "--header 3 | 2024\n17\nheight\n1.5\n-2\n3.25\n",
                ],
            ),
            (
                "[1.5, -2.0, 3.25] ash|elm|oak",
                &[
                    "name,Value (m),year\nash,1.5,2001\nelm,-2,2002\noak,3.25,2003\n",
                    "ash,1.5\nelm,-2\noak,3.25\n",
                    "tree height\nash 1.5\nelm -2\noak 3.25\n",
                    "\"\",\"tree\",\"height\"\n\"1\",\"ash\",1.5\n\"2\",\"elm\",-2\n\"3\",\"oak\",3.25\n",
                    "     height\nash     1.5\nelm    -2.0\noak    3.25\n",
                    "\"height\"\n\"ash\" 1.5\n\"elm\" -2\n\"oak\" 3.25\n",
                    "| tree | height |\n|---|--:|\n| ash | 1.5 |\n| elm | -2 |\n| oak | 3.25 |\n",
                    "Trees of 2024;\n;\ntree;height\n;m\nash;1,5\n;\nelm;-2\ntree;height\noak;3,25\n",
                ],
            ),
            (
                "[58.0, 62.5] 2020-01|2020-02",
                &["Month,Rain\n2020-01,58\n2020-02,62.5"],
            ),
            ("[1.05, 2.0]", &["1,05\n2\n"]),
            (
                "[1234.5, 1000.0]",
                &[
                    "x\n\"1,234.5\"\n\"1,000\"\n",
                    "x\n1.234,5\n1.000\n",
                    "x\n1 234,5\n1 000\n",
                    "x\n1'234.5\n1'000\n",
                ],
            ),
        ],
    );
}

#[test]
fn lines_keep_their_lengths() {
    assert_reads(
        &read,
        &[
            (
                "[1.0, 5.0, 2.0, 25.0] in rows of 2",
                &["1,5\n2,25\n", "   0   1\n0  1   5\n1  2  25\n"],
            ),
            (
                "[NaN, -inf, 1.0, 2.0] in rows of [3, 1] a|b|c",
                &["a,b,c\nNaN,-inf,1\n2,,\n"],
            ),
            (
                "[1.0, 2.0, 4.0, 3.0] in rows of 2 a|b x|y",
                &[
                    ",a,b\nx,1,2\ny,4,3\n",
                    "--format rows | name,a,b\nx,1,2\ny,4,3\n",
                ],
            ),
        ],
    );
}

#[test]
fn numbers_arrive_unchanged() {
    assert_reads(
        &read,
        &[
            (
                "[1700000000000000001, 1700000000000000100]",
                &["1700000000000000001\n1700000000000000100"],
            ),
            ("[3, 18446744073709551615]", &["3\n18446744073709551615\n"]),
            (
                "[-3, 9007199254740993, 2]",
                &["-3\n9007199254740993\n2.0\n"],
            ),
        ],
    );
    assert_refuses(
        &read,
        &[
            ("1\n1e999\n", "line 2: ...too large"),
            ("1\n1e-999\n", "line 2: ...too small"),
            ("0.5\n9007199254740993\n", "line 2: ...exactly"),
            ("-1\n18446744073709551615\n", "line 2: ...exactly"),
            ("x\n$5\n€6\n", "line 3: ...one unit"),
            ("x\n5%\n0.2\n", "line 2: ...percentage"),
            ("a\tvalue\nx\t1,234\n", "line 2: ...--decimal"),
        ],
    );
}

#[test]
fn a_line_that_could_be_data_is_never_passed_over() {
    assert_refuses(
        &read,
        &[
            ("", "no rows of numbers"),
            (
                "<0.01\n<0.01\n0.5\n0.2",
                "line 1: the value \"<0.01\" is not a number",
            ),
            ("1O\n2\n", "line 1: the value \"1O\" is not a number"),
            ("#DIV/0!\n2\n", "line 1"),
            ("null\n2\n", "line 1"),
            ("value\n1\n\"\"\n2\n", "line 3: the value is missing"),
            ("value\nabout 1.5\n2\n", "line 2"),
            ("name,score\nash,\nelm,2\n", "line 2: the value is missing"),
            ("x,2,3\n4,5,6\n", "line 1"),
            ("x,2\n4,5\n", "line 1"),
            ("1,,3\n4,5,6\n", "line 1: the value is missing"),
            ("1\n2\ntotal\n", "line 3"),
            ("0,1,2\n5,9,4\n3,2,8\n", "--header 1"),
            ("zip,income\n02134,50\n10001,70\n", "--columns value=income"),
            ("x\n1.200\n800\n", "--decimal"),
            (
                "time name value\n5.8 0.5\n3.8 1\n",
                "line 1: this may be the header",
            ),
            ("ash 1,5\nelm 2,5\n", "--delimiter space"),
            ("5\n6\nvalue\n7\n", "line 1: ...--header 3"),
            (
                "2\n1,5\n",
                "line 2: this may be one number with a decimal comma",
            ),
            ("name,value\na,1\nb,2\n,3\n", "line 4: ...totals"),
            ("city,area,people\na,1,2\nb,3,4\n", "--columns value=people"),
            (
                "--columns value=c | a,b\n1,2\n",
                "no column is named \"c\"; there are \"a\", \"b\"",
            ),
            (
                "--columns size=a | a,b\n1,2\n",
                "the roles are value, name and skip",
            ),
        ],
    );
}

#[test]
fn the_summary_accounts_for_every_line_and_column() {
    let text = "Trees\n# measured in May\nname,value,year\n,m,\nash,1,2001\n# felled\nelm,2,2002\n";
    let (_, summary) = rows::read(Input::from_bytes(text), &Options::default()).unwrap();
    let right = r#"table, 2 rows; name: "name", value: "value"; unused: "year"; passed over: 1 title line, 2 comments, 1 extra header line"#;
    assert_eq!(summary.to_string(), right);
}

#[test]
fn costs_are_one_column_or_one_line() {
    assert_reads(
        &read_costs,
        &[
            (
                "[4.0, 1.5]",
                &["4\n1.5\n", "4 1.5", "year,cost\n1999,4\n2004,1.5\n"],
            ),
            ("[4.0, 1.5] a|b", &["row,seconds\na,4\nb,1.5\n"]),
        ],
    );
    assert_refuses(
        &read_costs,
        &[
            ("1\n-2\n", "line 2: the cost -2 is negative"),
            ("1 2\n3 4\n", "--columns cost=2"),
        ],
    );
}

#[test]
fn damaged_files_get_an_answer() {
    assert_survives(
        &read,
        &[
            "value\n1\n2,5\n",
            "1,2,3\n4,5\n",
            "# x\nname\tscore\na\t1e3\nb\tnan\n",
            "\"a\" \"b\"\n\"x\" 1 2\n\"y\" 4 3\n",
        ],
    );
    assert_survives(
        &read_costs,
        &["1\n2\n", "1 2 3", "name,cost\na,\"$1,200.50\"\nb,$3\n"],
    );
}
