//! Signals, and their times.

use crate::cases::{assert_reads, assert_refuses, assert_survives};
use gridstep_io::{Input, Options, Result, signal};

pub(crate) fn read(input: Input, options: &Options) -> Result<String> {
    let (signal, _) = signal::read(input, options)?;
    let rate = signal.sampling.map(|own| {
        format!(
            " at {:.3} per {}",
            own.rate,
            own.unit.as_deref().unwrap_or("unit")
        )
    });
    let kind = if signal.array.is_complex {
        "complex "
    } else {
        ""
    };
    Ok(format!(
        "{kind}{:?}{}",
        signal.array.values.to_f64(),
        rate.unwrap_or_default()
    ))
}

#[test]
fn a_signal_reads_alike_however_it_is_saved() {
    assert_reads(
        &read,
        &[
            (
                "complex [1.5, -2.0, 3.0, 4.0]",
                &[
                    "1.5,-2\n3,4\n",
                    "Run 7\nk;Imag;Real\n0;-2;1,5\n1;4;3\n",
                    "# re im\n1.5 -2\n3 4\n",
                    "re,im,frequency\n1.5,-2,0.0\n3,4,-0.5\n",
                    "1.5-2i\n3+4i\n",
                    ",z\n0,(1.5-2j)\n1,(3+4j)\n",
                ],
            ),
            (
                "complex [1.0, 2.0, 3.0, -1.0]",
                &[" (1.0e+00+2.0e+00j)\n (3.0e+00-1.0e+00j)"],
            ),
            (
                "[1.5, -2.0, 3.0]",
                &[
                    "1.5\n-2\n3\n",
                    "1.5 -2 3",
                    "day,value\nMon,1.5\nTue,-2\nWed,3\n",
                    "--columns skip=t | t,value\n0,1.5\n1,-2\n5,3\n",
                ],
            ),
        ],
    );
}

#[test]
fn times_give_the_rate() {
    assert_reads(
        &read,
        &[
            (
                "[1.0, 0.0, -1.0, 0.0] at 1.000 per unit",
                &[
                    "# time value\n0 1\n1 0\n2 -1\n3 0",
                    "--columns time=1 | 1901 1\n1902 0\n1903 -1\n1904 0",
                ],
            ),
            (
                "[58.0, 62.5] at 1.000 per month",
                &[
                    "Month,Rain\n2020-01,58\n2020-02,62.5",
                    "DATE,x\nJan-1-1995,58\nFeb-1-1995,62.5",
                    "Month,x\n,-\nMarch 2020,58\nApril 2020,62.5",
                    "date,rain\n2020-01-31,58\n2020-02-29,62.5",
                ],
            ),
            (
                "[5.0, 7.0, 6.0] at 4.000 per s",
                &[
                    "t,x\n00:00.00,5\n00:00.25,7\n00:00.50,6\n",
                    ",x\n0 days 00:00:00,5\n0 days 00:00:00.250000,7\n0 days 00:00:00.500000,6\n",
                    "Time (ms),Volts\n0,5\n250,7\n500,6\n",
                    "time;volts\ns;V\n0;5\n0,25;7\n0,5;6\n",
                    "when,x\n2024-03-01T10:00:00.00Z,5\n2024-03-01T10:00:00.25Z,7\n2024-03-01T10:00:00.50Z,6\n",
                    "time_ns,x\n1700000000000000001,5\n1700000000250000001,7\n1700000000500000001,6\n",
                ],
            ),
            (
                "[5.0, 7.0, 6.0] at 1.000 per day",
                &[
                    "Datum;Wert\n30.01.2024;5\n31.01.2024;7\n01.02.2024;6\n",
                    "date,x\n1/30/2024,5\n1/31/2024,7\n2/1/2024,6\n",
                ],
            ),
            (
                "[5.0, 7.0, 6.0] at 1.000 per year",
                &["YEAR,SUNSPOTS\n1700,5\n1701,7\n1702,6\n"],
            ),
        ],
    );
}

#[test]
fn what_could_be_misread_is_refused() {
    assert_refuses(
        &read,
        &[
            (
                "1901 3.5\n1902 8\n1903 21.5\n1904 40\n1905 61.5",
                "line 1: ...--columns time=1...re=1,im=2",
            ),
            (
                "time,value\n0,1\n1,2\n3,3\n4,4\n",
                "line 4: the times do not rise in even steps",
            ),
            (
                "date,x\n01/02/2024,5\n01/03/2024,7\n01/04/2024,6\n",
                "the day or the month first",
            ),
            ("time,left,right\n0,1,2\n1,3,4\n", "--columns value=right"),
            (
                "1.5,2\n3.5\n",
                "line 1: the value \"1.5,2\" is not a number",
            ),
            ("1,2,3\n4,5,6\n", "--columns value=3"),
            ("re,im\n", "there are no rows"),
            ("re,im\n1,\n", "line 2: the imaginary part is missing"),
        ],
    );
}

#[test]
fn damaged_files_get_an_answer() {
    assert_survives(
        &read,
        &[
            "re,im\n1,2\n3,4\n",
            "1\n2.5\n3\n",
            "title\n\n1;2,5\n3;4\n",
            "date,x\n2024-01-01,5\n2024-01-02,1+2j\n",
            "t,x\n0,1\n1,2\n",
        ],
    );
}
