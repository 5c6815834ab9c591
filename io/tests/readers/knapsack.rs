//! Knapsack instances.

use crate::cases::{assert_reads, assert_refuses, assert_survives, shown};
use gridstep_io::{Decimal, Input, Options, Result, knapsack};

fn listed(numbers: &[Decimal]) -> String {
    Vec::from_iter(numbers.iter().map(Decimal::to_plain_string)).join(", ")
}

pub(crate) fn with(capacity: &str) -> impl Fn(Input, &Options) -> Result<String> {
    move |input, options| {
        let (instances, _) = knapsack::read(input, capacity.parse().ok().as_ref(), options)?;
        Ok(String::from_iter(instances.iter().map(|own| {
            let copies =
                String::from_iter(own.quantities.iter().map(|own| format!(" times {own:?}")));
            format!(
                "[{}] for [{}] within {}{copies}{}",
                listed(&own.weights),
                listed(&own.profits),
                own.capacity,
                shown(&own.names)
            )
        })))
    }
}

#[test]
fn the_published_formats_read_alike() {
    assert_reads(
        &with(""),
        &[(
            "[3, 2, 2] for [5, 3, 4] within 4",
            &[
                "3 4\n5 3\n3 2\n4 2",
                "3 4\r\n5 3\r\n3 2\r\n4 2\r\n0 1 1 \n",
                "A title\n# profit and weight of each item\n3\t4\n 5  3 # heavy\n\n3\t2\n4 2\n",
                "3;4\n5;3\n3;2\n4,0;2\n",
                "3\n0 5 3\n1 3 2\n2 4 2\n4\n",
                "\n3\n4\n\n5 3\n3 2\n4 2\n",
                "one\nn 3\nc 4\nz 7\ntime 0.00\n1,5,3,0\n2,3,2,1\n3,4,2,1\n-----\n\n",
                "one;;;\nn 3;;;\nc 4;;;\nz 7;;;\ntime 0,00;;;\n1;5;3;0\n2;3;2;1\n3;4;2;1\n-----;;;\n",
                "weight,profit,capacity\n3,5,4\n2,3,4\n2,4,4\n",
            ],
        )],
    );
}

#[test]
fn tables_read_alike_however_they_were_saved() {
    assert_reads(
        &with("4"),
        &[
            (
                "[1.5, 2] for [1200, 3] within 4",
                &[
                    "weight,profit\n1.5,1200\n2,3\n",
                    "Value;Weight (kg)\r1200;1,5\r3;2\r",
                    "sep=;\nweight;profit\n1,5;1.200\n2;3\n;\n",
                    "weight\tprofit\tnote\n1.5\t1,200\tred, ripe\n2\t3\n",
                    "# weight profit\n1.5e0 1.2e3\n2 3\n",
                    "weight, profit\n1.5, 1200\nweight, profit\n2, 3\n",
                    "#,weight,profit\n0,1.5,1200\n1,2,3\n",
                    "--format table | 1.5,1200\n2,3\n",
                    "--columns weight=2,profit=1 | 1200,1.5\n3,2\n",
                    "--columns weight=kg,profit=joy | kg,joy\n1.5,1200\n2,3\n",
                    "--columns skip=stock | weight,profit,stock\n1.5,1200,7\n2,3,0\n",
                ],
            ),
            (
                "[1.5, 2] for [1200, 3] within 4 a b|c",
                &["Weight and profit of 2 items\nname weights profits\n\"a b\" 1,5 1200\nc 2 3\n"],
            ),
            (
                "[1.5, 2] for [1200, 3] within 4 a,\n\"b\"|c",
                &[
                    "Packing list, 2026\n\n,Name,PROFIT,WEIGHT\n0,\"a,\n\"\"b\"\"\",\"1,200\",1.5\n# 5\" nails,\"x\n1,c,+3,2.0\n",
                ],
            ),
            (
                "[1.5, 2] for [1200, 3400] within 4",
                &[
                    "weight;profit\n1,5;1.200\n2;3.400\n",
                    "weight,profit\n1.5,\"1,200\"\n2,\"3,400\"\n",
                ],
            ),
            (
                "[4, 3] for [5, 4] within 4 C|N",
                &["item,value,weight\nC,5,4\nN,4,3"],
            ),
            (
                "[1.25, 2.5] for [5, 3] within 4 a|b",
                &["name,weight,value,shelves\na,1.250,5,\"1,2\"\nb,2.500,3,4"],
            ),
            (
                "[2, 3] for [5, 6] within 4 times [3, 0] rope|lamp",
                &[
                    "item,weight,value,quantity\nrope,2,5,3\nlamp,3,6,0",
                    "item;weight;value;In stock\nrope;2;5;3,0\nlamp;3;6;0",
                    "count,item,weight,value\n3,rope,2,5\n0,lamp,3,6",
                ],
            ),
            (
                "[2, 3] for [5, 6] within 4 times [18446744073709551615, 9007199254740993]",
                &[
                    "weight,value,qty\n2,5,Unlimited\n3,6,9007199254740993",
                    "weight,value,available\n2,5,inf\n3,6,9007199254740993",
                ],
            ),
            (
                "[3, 1, 2] for [3, 1, 2] within 4",
                &[
                    "3\n1\n2\n",
                    "size\n3\n1\n2",
                    "# seconds\n3\r\n1\r\n2",
                    "duration\n3\n1\n2\n",
                ],
            ),
            (
                "[3, 1] for [3, 1] within 4 a.iso|b c",
                &["3\ta.iso\n1\tb c\n", "file,bytes\na.iso,3\nb c,1\n"],
            ),
        ],
    );
    assert_reads(
        &with("1,500"),
        &[
            (
                "[1200.5, 800] for [9, 4] within 1500 roof|pump",
                &["Project,Cost,Benefit\nroof,\"$1,200.50\",9\npump,$800.00,4"],
            ),
            ("[0.5] for [9] within 1.5", &["weight;profit\n0,5;9\n"]),
        ],
    );
}

#[test]
fn bad_files_are_refused_with_the_line_and_the_cause() {
    assert_refuses(
        &with("5"),
        &[
            ("", "the file is empty"),
            ("mass,price\n", "--columns"),
            ("3,4\n4,5\nweight,profit\n1,1", "line 1: this may be data"),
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
            (
                "name,weight,profit\n\"a,1,2\nb,3,4\nc\",5,6\n",
                "line 2: a quote that opens here",
            ),
            (
                "weight,profit,amount\n1,2,3\n",
                "could change the answer...quantity=amount...skip=amount",
            ),
            ("weight,joy\n1,2\n", "no column is named profit"),
            ("value\n1\n2\n", "no column is named weight"),
            ("weight,profit,qty\n1,2,0.5\n", "line 2: the quantity 0.5"),
        ],
    );
    assert_refuses(
        &with("3.000"),
        &[
            (
                "cost;value\n1.200,00 €;3\n",
                "the capacity \"3.000\" may have",
            ),
            ("cost;value\n1.200;3\n800;5\n", "--decimal"),
        ],
    );
    assert_refuses(&with(""), &[("weight,profit\n1,2\n", "--capacity")]);
}

#[test]
fn damaged_files_get_an_answer() {
    assert_survives(
        &with("7"),
        &[
            "3 4\n5 3\n3 2\n3 2\n0 1 1\n",
            "first\nn 2\nc 5\nz 3\ntime 0.0\n1,3,4,1\n2,1,2,0\n-----\n",
            "2\n0 3 4\n1 1 2\n5\n",
            "2\n5\n\n3 4\n1 2\n",
            "name;weight;profit;qty\n\"a\";1,5;2;1\nb;2;3,25;4\n",
        ],
    );
}

#[test]
fn what_rounding_leaves_of_zero_is_read_with_all_its_digits() {
    assert_reads(
        &with("1"),
        &[(
            "[0.00000000000000005551115123125783, 0] for [1000000000000000000000000000000, 0.5] within 1",
            &["weight,profit\n5.551115123125783e-17,1e+30\n0e-50,50e-2"],
        )],
    );
}

#[test]
fn what_is_no_item_or_no_name_is_refused() {
    assert_refuses(
        &with("5"),
        &[
            ("40\ta.iso\n7\tb.iso\n47\ttotal\n", "line 3: ...totals"),
            ("47\ttotal\n40\ta.iso\n7\tb.iso\n", "line 1: ...totals"),
            (
                "problem,weight,value\np1,2,5\np2,2,9\n",
                "a file of its own",
            ),
            ("instance,weight,value\n1,2,5\n2,2,9\n", "a file of its own"),
            (
                "weight,value,required\n2,5,yes\n2,9,no\n",
                "give --columns skip=required",
            ),
            ("weight,volume,value\n2,5,1\n2,9,1\n", "skip=volume"),
            ("file,size,year\nA,5,2001\nB,4,2009\n", "for sizes alone"),
        ],
    );
    assert!("50%".parse::<knapsack::Capacity>().is_err());
}
