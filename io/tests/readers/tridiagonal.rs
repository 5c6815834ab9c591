//! Tridiagonal systems.

use crate::cases::{assert_reads, assert_refuses, assert_survives, shown};
use gridstep_io::{Input, Options, Result, tridiagonal};

pub(crate) fn with(is_periodic: bool) -> impl Fn(Input, &Options) -> Result<String> {
    move |input, options| {
        let (systems, _) = tridiagonal::read(input, is_periodic, options)?;
        Ok(format!(
            "{:?}{}",
            systems.array.values.to_f64(),
            shown(&systems.names)
        ))
    }
}

#[test]
fn a_system_reads_alike_however_it_was_saved() {
    assert_reads(
        &with(false),
        &[(
            "[0.0, 1.0, 2.5, 3.0, 1.0, 0.0, 3.5, 4.0]",
            &[
                "lower,diag,upper,rhs\n0,2.5,1,3.5\n1,3,0,4\n",
                "My system\n\nRHS;Note;Upper;Diagonal;Lower\n3,5;first;1;2,5;\n4;;;3;1\n",
                "# a b c d\nNaN 2.5 1 3.5\n1 3 nan 4\n",
                "dl\td\tdu\tb\n-\t2.5\t1\t3.5\n1\t3\tinf\t4\n",
                "9 2.5 1 3.5\n1 3 9 4\n",
                ",2.5,1,3.5\n1,3,,4\n",
                "  2\n 1 0.25D+01 1.\n 2 3.0E+00 0.0\n",
                "--columns lower=w,diag=x,upper=y,rhs=z | w,x,y,z\n0,2.5,1,3.5\n1,3,0,4\n",
            ],
        )],
    );
    assert_reads(
        &with(true),
        &[(
            "[7.0, 1.0, 2.0, 3.0, 1.0, 8.0, 3.0, 4.0]",
            &["7 2 1 3\n1 3 8 4"],
        )],
    );
}

#[test]
fn what_could_be_misread_is_refused_with_its_line() {
    assert_refuses(
        &with(false),
        &[
            ("", "there are no rows"),
            ("lower,diag,upper,rhs\n", "there are no rows"),
            (
                "lower2,lower,diag,upper,upper2,rhs\n0,0,6,1,1,8\n0,1,6,1,0,8\n1,1,6,0,0,8",
                "line 1: the column \"lower2\" could change the answer",
            ),
            (
                "lower,diag,upper,rhs\n0,2,1,3\n,3,0,4\n",
                "line 3: the lower is missing",
            ),
            (
                "lower,diag,upper,rhs\n0,NaN,1,3\n",
                "line 2: the diag is NaN",
            ),
            (
                "lower,diag,upper\n0,2,1\n",
                "line 1: no column is named rhs",
            ),
            (
                "a,b,c,d\n0,2,1,3\n#DIV/0!,3,0,4\n",
                "line 3: the lower \"#DIV/0!\"",
            ),
            ("w,x,y,z\n0,2,1,3\n", "line 1: no column is named lower"),
            (
                "0,2,l,3\n1,3,0,4\n",
                "line 1: the upper \"l\" is not a number",
            ),
            ("0 2 1 3\n1 3 0 4 5\n", "line 2: there are 5 cells"),
            (
                "1000000000000\n1 2 3\n",
                "line 1: 1000000000000 rows are announced, and 1 follow",
            ),
            ("2\n1 2 3\n3 2 0\n", "line 3: expected the row number 2"),
        ],
    );
    assert_refuses(&with(true), &[(",2,1,3\n1,3,1,4", "the lower is missing")]);
}

#[test]
fn damaged_files_get_an_answer() {
    assert_survives(
        &with(false),
        &[
            "lower,diag,upper,rhs\n,2,1,3\n1,2,,3\n",
            "0 2 1 3\n1 2 0 3\n",
            "2\n1 2.0 1.0\n2 2.0 0.0\n",
        ],
    );
    assert_survives(
        &with(true),
        &["0 2 1 3\n1 2 0 3\n", "2\n1 2.0 1.0\n2 2.0 0.0\n"],
    );
}
