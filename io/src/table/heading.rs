//! What a header calls a column: a name, and perhaps a unit.

/// In lower case. They may follow a name without brackets, or fill a line below the header.
#[rustfmt::skip]
const UNITS: &[&str] = &[
    "s", "sec", "secs", "seconds", "ms", "us", "µs", "μs", "ns", "min", "minutes", "h", "hr", "hrs", "hours", "days",
    "years", "hz", "khz", "m", "meters", "metres", "km", "cm", "mm", "mi", "miles", "ft", "kg", "g", "mg", "t", "lb",
    "lbs", "oz", "grams", "l", "ml", "kb", "mb", "gb", "mib", "gib", "bytes", "w", "kw", "mw", "watt", "watts", "j",
    "kwh", "kcal", "v", "mv", "ma", "pa", "hpa", "dbar", "decibar", "psu", "k", "kelvin", "°", "°c", "°f", "°e", "°n",
    "deg", "degc", "degf", "celsius", "rad", "radians", "utc", "%", "percent", "$", "€", "£", "usd", "eur", "gbp",
    "chf", "pcs", "points", "pts", "unit", "units",
];
/// Columns that say which row it is, even if they hold numbers. The better names for a row come first.
#[rustfmt::skip]
const LABELS: &[&str] = &[
    "name", "label", "title", "item", "task", "job", "project", "product", "sample", "id", "index", "idx", "no", "nr",
    "row", "unnamed0", "",
];

#[derive(Clone, Debug)]
pub(crate) struct Heading {
    /// As the file has it.
    pub(crate) text: String,
    /// The name's letters and digits in lower case, without a plural's s.
    pub(crate) key: String,
    pub(crate) unit: Option<String>,
    ends_in_id: bool,
}

impl Heading {
    pub(crate) fn new(text: &str) -> Self {
        let (name, unit) = divided(text);
        let last_word = name
            .rsplit(|letter: char| !letter.is_alphanumeric())
            .next()
            .unwrap_or_default();
        let is_id = ["id", "no", "nr", "name", "number", "index", "code"]
            .contains(&last_word.to_lowercase().as_str());
        Self {
            text: text.into(),
            key: key_of(name),
            unit: unit.map(String::from),
            ends_in_id: (is_id && last_word.len() < name.len())
                || name.ends_with("ID")
                || name.ends_with("Id"),
        }
    }

    /// Whether its name is one of these, in lower case and without spaces or marks.
    pub(crate) fn is_among(&self, keys: &[&str]) -> bool {
        keys.iter().any(|key| singular(key) == self.key)
    }

    /// `None` unless it names a column of labels. The lower it is, the better those name their rows.
    pub(crate) fn label_rank(&self) -> Option<usize> {
        let rank = |key: &str| LABELS.iter().position(|label| *label == key);
        let kind = if self.key.ends_with("name") {
            "name"
        } else {
            "id"
        };
        let is_joined = (LABELS.iter()).any(|label| self.key.strip_prefix(label) == Some(kind));
        rank(&self.key).or(rank(kind).filter(|_| self.ends_in_id || is_joined))
    }

    /// Whether it numbers its rows, so that a column of words names them better.
    pub(crate) fn is_index(&self) -> bool {
        self.label_rank() >= LABELS.iter().position(|label| *label == "id")
    }

    pub(crate) fn lower_unit(&self) -> Option<String> {
        self.unit.as_deref().map(str::to_lowercase)
    }
}

/// `Weight (kg)`, `weight_kg`, `Weight/kg` and `weight in kg` all have the name weight.
fn divided(text: &str) -> (&str, Option<&str>) {
    if let Some((name, rest)) = text.split_once(['(', '[']) {
        let unit = rest.split([')', ']']).next().map(str::trim);
        return (name.trim(), unit.filter(|unit| !unit.is_empty()));
    }
    match text.trim().rsplit_once([' ', '_', '/']) {
        Some((name, unit)) if is_unit(unit) && !key_of(name).is_empty() => {
            (name.strip_suffix(" in").unwrap_or(name).trim(), Some(unit))
        }
        _ => (text.trim(), None),
    }
}

pub(crate) fn key_of(name: &str) -> String {
    let key =
        String::from_iter(name.chars().filter(|letter| letter.is_alphanumeric())).to_lowercase();
    singular(&key).into()
}

fn singular(key: &str) -> &str {
    key.strip_suffix('s')
        .filter(|stem| stem.len() > 2)
        .unwrap_or(key)
}

/// The unit that a cell of a line of units has.
pub(super) fn unit_in(cell: &str) -> Option<&str> {
    let inner = cell
        .strip_prefix(['(', '['])
        .and_then(|rest| rest.strip_suffix([')', ']']));
    let is_word = |inner: &&str| !inner.contains(char::is_numeric);
    inner.filter(is_word).or(is_unit(cell).then_some(cell))
}

fn is_unit(text: &str) -> bool {
    let text = text.to_lowercase();
    text.starts_with("degree") || text.split('/').all(|part| UNITS.contains(&part))
}
