//! A signal as text: one column, or a real and an imaginary one.

use crate::array::{Array, Values};
use crate::error::BadInput;
use crate::table::numbers::{self, Numbers};
use crate::table::{Header, Table};

const REAL_NAMES: &[&str] = &["re", "real", "real part", "real_part"];
const IMAGINARY_NAMES: &[&str] = &[
    "im",
    "imag",
    "imaginary",
    "imaginary part",
    "imaginary_part",
];

pub(super) fn read(text: &str) -> Result<Array, BadInput> {
    let signal = |values: Vec<f64>, is_complex| Array {
        shape: vec![values.len() >> u32::from(is_complex)],
        values: Values::F64(values),
        is_complex,
    };
    if let Some(parts) = named_parts(&Table::new(text)?)? {
        return Ok(signal(parts, true));
    }
    let Numbers {
        values,
        lens,
        uneven_line,
        names,
    } = numbers::read(text, numbers::VALUE_NAMES)?;
    let wanted = "a signal has one column, or the two columns re and im";
    match (&lens[..], uneven_line, names) {
        (_, Some(line), _) => Err(BadInput::at(
            line,
            format!("this row is unlike those above; {wanted}"),
        )),
        ([] | [1, ..], ..) => Ok(signal(values, false)),
        // Times beside their values must not pass for complex numbers.
        (_, _, Some(names)) => Err(BadInput::at(
            names.line,
            format!("{wanted}; name a lone signal value"),
        )),
        ([2, ..], ..) => Ok(signal(values, true)),
        ([_], ..) => Ok(signal(values, false)),
        ([columns, ..], ..) => Err(BadInput::of_file(format!(
            "there are {columns} columns; {wanted}"
        ))),
    }
}

/// The real and the imaginary part of each row in turn, if a header names them.
fn named_parts(table: &Table) -> Result<Option<Vec<f64>>, BadInput> {
    let Some(header) = Header::find(table, &[REAL_NAMES, IMAGINARY_NAMES]) else {
        return Ok(None);
    };
    let columns = [header.column(REAL_NAMES)?, header.column(IMAGINARY_NAMES)?]
        .map(Option::unwrap_or_default);
    let mut parts = Vec::new();
    for row in header.rows(&columns) {
        let row = row?;
        parts.push(table.real(&row, columns[0], "real part")?);
        parts.push(table.real(&row, columns[1], "imaginary part")?);
    }
    match parts.is_empty() {
        true => Err(BadInput::of_file("there are no rows of numbers")),
        false => Ok(Some(parts)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_signal_reads_alike_however_it_is_saved() {
        for (is_complex, texts) in [
            (
                true,
                [
                    "1.5,-2\n3,4\n",
                    "Run 7\nk;Imag;Real\n0;-2;1,5\n1;4;3\n",
                    "# re im\n1.5 -2\n3 4\n",
                ],
            ),
            (
                false,
                [
                    "1.5\n-2\n3\n4\n",
                    "1.5 -2 3 4",
                    "time,value\n0,1.5\n1,-2\n2,3\n3,4\n",
                ],
            ),
        ] {
            for text in texts {
                let array = read(text).unwrap();
                assert_eq!(
                    array.values,
                    Values::F64(vec![1.5, -2.0, 3.0, 4.0]),
                    "{text:?}"
                );
                assert_eq!(
                    (array.is_complex, array.shape[0]),
                    (is_complex, 4 >> u32::from(is_complex))
                );
            }
        }
    }

    #[test]
    fn other_columns_are_refused() {
        for (text, cause) in [
            ("1.5,2\n3.5\n", "line 2: this row is unlike"),
            ("time,volts\n0,1.5\n1,2\n", "line 1: a signal has"),
            ("1,2,3\n4,5,6\n", "there are 3 columns"),
            ("re,im\n", "there are no rows"),
            ("re,im\n1,\n", "line 2: the imaginary part is missing"),
        ] {
            let message = read(text).unwrap_err().to_string();
            assert!(message.starts_with(cause), "{text:?}: {message}");
        }
    }

    #[test]
    fn damaged_files_get_an_answer() {
        crate::fuzz::texts(
            &["re,im\n1,2\n3,4\n", "1\n2.5\n3\n", "title\n\n1;2,5\n3;4\n"],
            |text| read(text).is_ok(),
        );
    }
}
