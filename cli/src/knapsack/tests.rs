//! The readers, on text. `tests/command` runs them on bytes, through the command.

use super::formats::read;
use crate::table::Table;
use gridstep::knapsack::Problem;

fn problems(text: &str, capacity: Option<u64>) -> Result<Vec<Problem>, String> {
    let instances = Table::new(text).and_then(|table| read(&table, capacity.map(Into::into)));
    let problems = instances.map_err(|error| error.to_string())?.into_iter();
    Ok(problems
        .map(|instance| instance.scaled.problem().clone())
        .collect())
}

#[test]
fn the_published_formats_read_alike() {
    let expected = Problem::new([3, 2, 2], [5, 3, 4], 4).unwrap();
    for text in [
        "3 4\n5 3\n3 2\n4 2",
        "3 4\r\n5 3\r\n3 2\r\n4 2\r\n0 1 1 \n",
        "A title\n# profit and weight of each item\n3\t4\n 5  3 # heavy\n\n3\t2\n4 2\n",
        "3;4\n5;3\n3;2\n4,0;2\n",
        "3\n0 5 3\n1 3 2\n2 4 2\n4\n",
        "\n3\n4\n\n5 3\n3 2\n4 2\n",
        "one\nn 3\nc 4\nz 7\ntime 0.00\n1,5,3,0\n2,3,2,1\n3,4,2,1\n-----\n\n",
        "one;;;\nn 3;;;\nc 4;;;\nz 7;;;\ntime 0,00;;;\n1;5;3;0\n2;3;2;1\n3;4;2;1\n-----;;;\n",
    ] {
        assert_eq!(problems(text, None), Ok(vec![expected.clone()]), "{text}");
    }
}

#[test]
fn tables_read_alike_however_they_were_saved() {
    let expected = Problem::new([15, 20], [1200, 3], 40).unwrap();
    for text in [
        "weight,profit\n1.5,1200\n2,3\n",
        "Value;Weight (kg)\r1200;1,5\r3;2\r",
        "sep=;\nweight;profit\n1,5;1.200\n2;3\n;\n",
        "weight\tprofit\tnote\n1.5\t1,200\tred, ripe\n2\t3\n",
        "Weight and profit of 2 items\nname weights profits\n\"a b\" 1,5 1200\nc 2 3\n",
        "# weight profit\n1.5e0 1.2e3\n2 3\n",
        "Packing list, 2026\n\n,Name,PROFIT,WEIGHT\n0,\"a,\n\"\"b\"\"\",\"1,200\",1.5\n# 5\" nails,\"x\n1,c,+3,2.0\n",
        "weight, profit\n1.5, 1200\nweight, profit\n2, 3\n",
        "#,weight,profit\n1,1.5,1200\n2,2,3\n",
    ] {
        assert_eq!(
            problems(text, Some(4)),
            Ok(vec![expected.clone()]),
            "{text}"
        );
    }
}

#[test]
fn bad_files_are_refused_with_the_line_and_the_cause() {
    for (text, message) in [
        ("", "the file is empty"),
        ("mass,price\n", "neither a header"),
        (
            "1000000000000 5\n1 1\n",
            "line 1: 1000000000000 items are announced, and 1 follow",
        ),
        ("1 5\n1 1\n\n\n2 2\n", "line 5: line 1 announces 1 items"),
        ("2 5\n1 1\n2 2 2\n", "line 3: an item has 2 cells"),
        (
            "2\n0 1 1\n9\n",
            "line 1: 2 items are announced, and 1 follow",
        ),
        (
            "a\nn 1\nc 5\n1,1,1,0\n2,1,1,0\n-----\n",
            "line 5: this item is beyond",
        ),
        (
            "a\nn 1\nc 5\n,1,1,0\n,,,\n,1,1,0\n",
            "line 6: this item is beyond",
        ),
        (
            "a\nn 2\nc 5\n1,1,1,0\n-----\n",
            "line 2: 2 items are announced",
        ),
        (
            "weight,profit\n1,2\n-1,2\n",
            "line 3: the weight -1 is negative",
        ),
        (
            "weight,profit\n1,2\n\nx,2\n",
            "line 4: the weight \"x\" is not a number",
        ),
        (
            "weight,profit\n1,NaN\n",
            "line 2: the profit \"NaN\" is not a number",
        ),
        ("weight,profit\n1,2\n3,\n", "line 3: the profit is missing"),
        ("weight,profit\n1,5,2\n", "line 2: there are 3 cells"),
        (
            "weight\tprofit\n1,234\t2\n",
            "line 2: the weight \"1,234\" may have a decimal mark",
        ),
        (
            "weight,weight,profit\n1,2,3\n",
            "line 1: several columns are named weight",
        ),
        (
            "name,weight,profit\na,1,2\nTotal,1,2\n",
            "line 3: this looks like a row of totals",
        ),
        (
            "name,weight,profit\na,1,2\n#2,1,2\n",
            "line 3: this may be a comment or data",
        ),
        (
            "weight,profit,note\n1,2,\"open\n3,4,x\n",
            "line 2: a quote is never closed",
        ),
    ] {
        let refusal = problems(text, Some(5)).unwrap_err();
        assert!(refusal.contains(message), "{text:?} gave {refusal:?}");
    }
    assert!(
        problems("weight,profit\n1,2\n", None)
            .unwrap_err()
            .contains("--capacity")
    );
}

#[test]
fn damaged_files_get_an_answer() {
    let seeds = [
        "3 4\n5 3\n3 2\n3 2\n0 1 1\n",
        "first\nn 2\nc 5\nz 3\ntime 0.0\n1,3,4,1\n2,1,2,0\n-----\n",
        "2\n0 3 4\n1 1 2\n5\n",
        "2\n5\n\n3 4\n1 2\n",
        "name;weight;profit\n\"a\";1,5;2\nb;2;3,25\n",
    ];
    crate::fuzz::texts(&seeds, |text| {
        problems(text, None).is_ok() | problems(text, Some(7)).is_ok()
    });
}
