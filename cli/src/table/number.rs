//! Numbers as locales spell them: with a decimal point or comma, and digits in groups.

use std::borrow::Cow;

/// Characters that can only separate groups of digits.
const GROUP_MARKS: [char; 6] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];

/// Fortran writes a D for double precision.
const EXPONENT_MARKS: [char; 4] = ['e', 'E', 'd', 'D'];

/// Which decimal marks a file has been seen to use.
#[derive(Clone, Copy, Debug)]
pub(super) struct Marks {
    point: bool,
    comma: bool,
    /// Semicolons between cells suggest decimal commas.
    semicolons: bool,
}

/// A cell, in Rust's spelling, as it reads with a decimal point and with a decimal comma.
struct Readings {
    point: Option<String>,
    comma: Option<String>,
}

impl Readings {
    fn of(cell: &str) -> Self {
        Self {
            point: read(cell, '.', ','),
            comma: read(cell, ',', '.'),
        }
    }
}

pub(super) fn is_number(cell: &str) -> bool {
    usual(cell).is_some()
        || read(cell, '.', ',')
            .or_else(|| read(cell, ',', '.'))
            .is_some()
}

/// NaN or an infinity, as programs spell them.
pub(super) fn non_finite(cell: &str) -> Option<f64> {
    let is_word = cell
        .trim_start_matches(['+', '-'])
        .starts_with(char::is_alphabetic);
    match cell {
        "NA" | "#N/A" => Some(f64::NAN),
        _ => cell.parse().ok().filter(|_| is_word),
    }
}

impl Marks {
    pub(super) fn new(semicolons: bool) -> Self {
        Self {
            point: false,
            comma: false,
            semicolons,
        }
    }

    pub(super) fn observe(&mut self, cell: &str) {
        if usual(cell).is_some() {
            self.point |= cell.contains('.');
        } else {
            let Readings { point, comma } = Readings::of(cell);
            self.point |= point.is_some() && comma.is_none();
            self.comma |= comma.is_some() && point.is_none();
        }
    }

    /// A cell in Rust's spelling, or what is wrong with it.
    pub(super) fn plain<'a>(&self, cell: &'a str) -> Result<Cow<'a, str>, &'static str> {
        usual(cell).map_or_else(
            || self.respelt(cell).map(Cow::from),
            |plain| Ok(plain.into()),
        )
    }

    fn respelt(&self, cell: &str) -> Result<String, &'static str> {
        let (point, comma) = match Readings::of(cell) {
            Readings {
                point: Some(point),
                comma: Some(comma),
            } if point != comma => (point, comma),
            Readings { point, comma } => return point.or(comma).ok_or("is not a number"),
        };
        // Such as 1,234 or 1.234: the rest of the file decides, or else its delimiter.
        match (self.point, self.comma, self.semicolons, cell.contains(',')) {
            (true, false, ..) | (false, false, false, false) => Ok(point),
            (false, true, ..) | (false, false, true, true) => Ok(comma),
            _ => Err(
                "may have a decimal mark or a thousands mark; write it with neither, or with another digit after the decimal mark",
            ),
        }
    }
}

/// What [`read`] gives, without allocating, for the cells that programs write and that have one meaning.
fn usual(cell: &str) -> Option<&str> {
    let unsigned = cell.strip_prefix('-').unwrap_or(cell);
    let Some((whole, fraction)) = unsigned.split_once('.') else {
        return is_digits(unsigned).then_some(cell);
    };
    let may_be_grouped = fraction.len() == 3 && whole.len() <= 3 && !whole.starts_with('0');
    (is_digits(whole) && is_digits(fraction) && !may_be_grouped)
        .then(|| cell.trim_end_matches('0').trim_end_matches('.'))
}

fn read(cell: &str, decimal_mark: char, group_mark: char) -> Option<String> {
    let (sign, unsigned) = match cell.strip_prefix(['-', '−']) {
        Some(unsigned) => ("-", unsigned),
        None => ("", cell.strip_prefix('+').unwrap_or(cell)),
    };
    let (mantissa, exponent) =
        unsigned.split_at(unsigned.find(EXPONENT_MARKS).unwrap_or(unsigned.len()));
    let (whole, fraction) = mantissa.split_once(decimal_mark).unwrap_or((mantissa, ""));
    let groups: Vec<&str> = whole
        .split(|mark| mark == group_mark || GROUP_MARKS.contains(&mark))
        .collect();
    let is_grouped_well = groups.len() == 1
        || ((1..=3).contains(&groups[0].len())
            && !groups[0].starts_with('0')
            && groups[1..].iter().all(|group| group.len() == 3)
            && exponent.is_empty());
    let whole = groups.concat();
    let is_valid = is_grouped_well
        && is_digits(&[&whole, fraction].concat())
        && (exponent.is_empty() || exponent[1..].parse::<i32>().is_ok());
    // A fraction of zeros is left out, so that 3.0 can be a count.
    let fraction = fraction.trim_end_matches('0');
    let point = if fraction.is_empty() { "" } else { "." };
    let exponent = exponent.replace(EXPONENT_MARKS, "e");
    is_valid.then(|| format!("{sign}{whole:0>1}{point}{fraction}{exponent}"))
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn usual_cells_read_as_all_others_do() {
        let mut cells = vec![String::new()];
        for _ in 0..7 {
            cells = (cells.iter())
                .flat_map(|cell| "01.,-".chars().map(move |next| format!("{cell}{next}")))
                .collect();
            for (cell, plain) in cells.iter().filter_map(|cell| Some((cell, usual(cell)?))) {
                let Readings { point, comma } = Readings::of(cell);
                assert_eq!(point.as_deref(), Some(plain));
                assert_eq!(comma, point.filter(|_| !cell.contains('.')), "{cell}");
            }
        }
        assert_eq!(usual("-10.50"), Some("-10.5"));
    }
}
