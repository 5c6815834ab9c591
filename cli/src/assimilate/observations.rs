//! A table of observations.

use super::fields::Variable;
use crate::error::BadInput;
use crate::table::{Header, Row, Table, name_of};
use gridstep::ocean::{Observation, Place};

const LON_NAMES: &[&str] = &["lon", "longitude", "long", "lng"];
const LAT_NAMES: &[&str] = &["lat", "latitude"];
const VALUE_NAMES: &[&str] = &["value", "observation", "obs"];
const ERROR_NAMES: &[&str] = &["error", "err", "sigma", "std", "sd"];
/// What stands for a missing value, besides nothing and NaN.
const BLANKS: [&str; 4] = ["", "n/a", "null", "none"];

#[derive(clap::Args)]
pub(super) struct Choices {
    /// The column of the observed values [default: value]
    #[arg(long, value_name = "NAME")]
    value_column: Option<String>,
    /// One standard deviation for all observations, in place of a column
    #[arg(long, value_name = "SD")]
    error: Option<f64>,
}

struct Columns {
    lon: usize,
    lat: usize,
    value: usize,
    error: Option<usize>,
    level: Option<usize>,
    variable: Option<usize>,
}

/// Each observation, and its line.
pub(super) fn read(
    text: &str,
    choices: &Choices,
    variables: &[Variable],
) -> Result<(Vec<Observation>, Vec<u64>), BadInput> {
    let table = Table::new(text)?;
    let read = |columns: &Columns, row: Row| {
        Ok((
            columns.observation(&table, &row, choices, variables)?,
            row.line,
        ))
    };
    if let Some(header) = Header::find(&table, &[LON_NAMES, LAT_NAMES]) {
        let columns = Columns::named(&header, choices)?;
        return header
            .rows(&[columns.lon, columns.lat])
            .map(|row| read(&columns, row?))
            .collect();
    }
    let width = if choices.error.is_some() {
        3..=4
    } else {
        4..=4
    };
    let columns = Columns {
        lon: 0,
        lat: 1,
        value: 2,
        error: Some(3),
        level: None,
        variable: None,
    };
    let mut rows = table
        .rows()
        .skip_while(|row| row.numbers() < 2 && !width.contains(&row.cells.len()))
        .peekable();
    match rows.peek() {
        Some(first)
            if first.has_no_words()
                && width.contains(&first.cells.len())
                && choices.value_column.is_none() =>
        {
            rows.map(|row| match row.cells.len() > 4 {
                true => Err(BadInput::at(
                    row.line,
                    "there are more than four cells, and no header",
                )),
                false => read(&columns, row),
            })
            .collect()
        }
        _ => Err(BadInput::of_file(
            "there must be a header with lon, lat, value and error, or just those four columns",
        )),
    }
}

impl Columns {
    fn named(header: &Header, choices: &Choices) -> Result<Self, BadInput> {
        let needed = |names: &[&str], hint: &str| {
            let lacking = || {
                BadInput::at(
                    header.row().line,
                    format!("no column is named {}{hint}", names[0]),
                )
            };
            header.column(names)?.ok_or_else(lacking)
        };
        Ok(Self {
            lon: needed(LON_NAMES, "")?,
            lat: needed(LAT_NAMES, "")?,
            value: match &choices.value_column {
                Some(name) => needed(&[&name_of(name)], "")?,
                None => needed(VALUE_NAMES, "; name another with --value-column")?,
            },
            error: choices
                .error
                .is_none()
                .then(|| needed(ERROR_NAMES, "; or give one for all with --error"))
                .transpose()?,
            level: header.column(&["level", "layer"])?,
            variable: header.column(&["variable"])?,
        })
    }

    fn observation(
        &self,
        table: &Table,
        row: &Row,
        choices: &Choices,
        variables: &[Variable],
    ) -> Result<Observation, BadInput> {
        let number = |column: usize, what: &str| match row.cells.get(column) {
            Some(cell) if !BLANKS.contains(&cell.to_lowercase().as_str()) => {
                table.real(row, column, what)
            }
            _ => Ok(f64::NAN),
        };
        let name = self
            .variable
            .map(|column| row.cells.get(column).map_or("", String::as_str));
        // An array's one variable has no name to compare.
        let is_meant = |own: &Variable| {
            name.zip(own.name.as_deref())
                .is_none_or(|(name, own)| name == own)
        };
        let Some(nth) = variables.iter().position(is_meant) else {
            return Err(BadInput::at(
                row.line,
                format!("no variable {:?} is analysed", name.unwrap_or_default()),
            ));
        };
        if name.is_none() && variables.len() > 1 {
            let cause =
                "there are several variables; add a column variable, or pick one with --variable";
            return Err(BadInput::at(row.line, cause));
        }
        let level = self
            .level
            .map_or(Ok(0.0), |column| table.number::<f64>(row, column, "level"))?;
        if level.fract() != 0.0 || !(0.0..variables[nth].levels as f64).contains(&level) {
            return Err(BadInput::at(
                row.line,
                format!(
                    "the level must be from 0 to {}, not {level}",
                    variables[nth].levels - 1
                ),
            ));
        }
        let place = Place {
            lon: number(self.lon, "longitude")?,
            lat: number(self.lat, "latitude")?,
        };
        let layer = variables[..nth].iter().map(|own| own.levels).sum::<usize>() + level as usize;
        let value = number(self.value, "value")?;
        let error =
            (choices.error).map_or_else(|| number(self.error.unwrap_or_default(), "error"), Ok)?;
        Ok(Observation::new(place, layer, value, error))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PLAIN: Choices = Choices {
        value_column: None,
        error: None,
    };

    fn variables(levels: &[usize]) -> Vec<Variable> {
        levels
            .iter()
            .zip(["temp", "salt"])
            .map(|(&levels, name)| Variable {
                name: Some(name.into()),
                levels,
            })
            .collect()
    }

    #[test]
    fn a_table_reads_alike_however_it_is_saved() {
        let chosen = Choices {
            value_column: Some("Temp100".into()),
            error: Some(0.5),
        };
        for (text, choices) in [
            ("lon,lat,value,error\n380,-1.5,2,0.5\n3,4,,0.5\n", &PLAIN),
            (
                "Cruise 7\nError (K);Value;Latitude;Longitude;ship\n0,5;2;-1,5;380;a\n0,5;n/a;4;3;b\n",
                &PLAIN,
            ),
            ("My floats\n380 -1.5 2 0.5\n3 4 NaN 0.5\n", &PLAIN),
            ("lon,lat,day,temp100\n380,-1.5,7,2\n3,4,8,\n", &chosen),
        ] {
            let (found, _) = read(text, choices, &variables(&[3])).unwrap();
            assert_eq!(
                found[0],
                Observation::new(
                    Place {
                        lon: 380.0,
                        lat: -1.5
                    },
                    0,
                    2.0,
                    0.5
                )
            );
            assert!(found.len() == 2 && found[1].value.is_nan(), "{text:?}");
        }
    }

    #[test]
    fn levels_and_variables_make_a_layer() {
        let layer = |text: &str| {
            read(text, &PLAIN, &variables(&[3, 2]))
                .map(|(found, _)| found[0].layer)
                .map_err(|error| error.to_string())
        };
        let header = "lon,lat,value,error,variable,level\n";
        assert_eq!(layer(&format!("{header}0,0,1,1,salt,1")), Ok(4));
        for (text, cause) in [
            (
                &format!("{header}0,0,1,1,salt,2")[..],
                "line 2: the level must be from 0 to 1",
            ),
            (
                &format!("{header}0,0,1,1,wind,0"),
                "line 2: no variable \"wind\"",
            ),
            ("0,0,1,1", "line 1: there are several variables"),
            ("lon,lat,temp\n0,0,1", "line 1: no column is named value"),
            ("", "there must be a header"),
        ] {
            assert!(layer(text).unwrap_err().starts_with(cause), "{text:?}");
        }
    }

    #[test]
    fn damaged_files_get_an_answer() {
        let seeds = [
            "lon,lat,value,error\n1,2,3,0.5\n4,5,nan,1\n",
            "1 2 3 0.5\n",
            "lon;lat;value;error;level;variable\n1;2;3,5;1;1;salt\n",
        ];
        crate::fuzz::texts(&seeds, |text| {
            read(text, &PLAIN, &variables(&[1])).is_ok()
                | read(text, &PLAIN, &variables(&[2, 3])).is_ok()
        });
    }
}
