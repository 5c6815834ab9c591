//! The rows of an array, or of text that has one column or a row for each problem.

use crate::array::{Array, Values};
use crate::error::BadInput;
use crate::input::Contents;
use crate::table::numbers::{self, Numbers};
use gridstep::sort::Rows;

/// Rows without values cost a file nothing, and each prints a line.
const MAX_EMPTY_ROWS: usize = 1 << 20;

pub(super) struct Input {
    pub(super) values: Values,
    pub(super) rows: Rows,
    /// The axes that number the rows: none for a single problem.
    pub(super) batch: Vec<usize>,
}

pub(super) fn read(contents: Contents) -> Result<Input, BadInput> {
    match contents {
        Contents::Array(array) => of_array(array),
        Contents::Text(text) => {
            let Numbers { values, lens, .. } = numbers::read(&text, numbers::VALUE_NAMES)?;
            let is_single = lens.len() == 1 || lens.len() == values.len();
            Ok(Input {
                rows: match is_single {
                    true => Rows::single(values.len()),
                    false => Rows::ragged(&lens),
                },
                batch: Vec::from_iter((!is_single).then_some(lens.len())),
                values: Values::F64(values),
            })
        }
    }
}

fn of_array(Array { shape, values, .. }: Array) -> Result<Input, BadInput> {
    let Some((&len, batch)) = shape.split_last() else {
        return Err(BadInput::of_file(
            "the array is a single number, and has no row",
        ));
    };
    let count = batch.iter().copied().fold(1, usize::saturating_mul);
    if len == 0 && count > MAX_EMPTY_ROWS {
        let cause = format!("the shape is {shape:?}, and the limit is {MAX_EMPTY_ROWS} empty rows");
        return Err(BadInput::of_file(cause));
    }
    Ok(Input {
        values,
        rows: Rows::uniform(count, len),
        batch: batch.to_vec(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_column_reads_alike_however_it_is_saved() {
        for text in [
            "1.5\n-2\n3.25\n",
            "1.5 -2 3.25",
            "Run 7\n\n# made today\nheight\r\n\"1.5\"\r\n-2\r\n3.25\r\n",
            "height\n1,5\n-2\n3,25\n",
            "1,5;-2;3,25\n",
            "name,Value (m),year\nash,1.5,2001\nelm,-2,2002\noak,3.25,2003\n",
            ",height\n0,1.5\n1,-2\n2,3.25\n",
            ",0\n0,1.5\n1,-2\n2,3.25\n",
        ] {
            let input = read(Contents::Text(text.into())).unwrap();
            assert_eq!(input.values, Values::F64(vec![1.5, -2.0, 3.25]), "{text:?}");
            assert_eq!(input.rows, Rows::single(3), "{text:?}");
        }
    }

    #[test]
    fn damaged_files_get_an_answer() {
        crate::fuzz::texts(
            &[
                "value\n1\n2,5\n",
                "1,2,3\n4,5\n",
                "# x\nname\tscore\na\t1e3\nb\tnan\n",
            ],
            |text| read(Contents::Text(text.into())).is_ok(),
        );
    }
}
