//! Observations of the ocean.

use crate::cases::{assert_reads, assert_refuses, assert_survives};
use gridstep_io::ocean::{Variable, read_observations};
use gridstep_io::{Input, Options, Result};

/// An empty name is that of an array.
pub(crate) fn with(
    variables: &[(&str, usize)],
    error: Option<f64>,
) -> impl Fn(Input, &Options) -> Result<String> + use<> {
    let variable = |&(name, levels): &(&str, usize)| Variable {
        name: (!name.is_empty()).then(|| name.into()),
        unit: Some("degC".into()),
        levels,
    };
    let variables = Vec::from_iter(variables.iter().map(variable));
    move |input, options| {
        let (observations, _) = read_observations(input, &variables, error, options)?;
        Ok(String::from_iter(observations.all.iter().map(|own| {
            format!(
                "{} {} {}: {} {};",
                own.lon, own.lat, own.layer, own.value, own.error
            )
        })))
    }
}

#[test]
fn a_table_reads_alike_however_it_is_saved() {
    let right = "380 -1.5 0: 2 0.5;3 4 0: NaN 0.5;";
    assert_reads(
        &with(&[("temp", 3)], None),
        &[(
            right,
            &[
                "lon,lat,value,error\n380,-1.5,2,0.5\n3,4,,0.5\n",
                "Cruise 7\nError (K);Value;Latitude;Longitude;ship\n0,5;2;-1,5;380;a\n0,5;n/a;4;3;b\n",
                "My floats\n380 -1.5 2 0.5\n3 4 NaN 0.5\n",
                "longitude,latitude,depth,temp,error\ndegrees_east,degrees_north,m,degree_C,1\n380,-1.5,0,2,0.5\n3,4,0,NaN,0.5\n",
                "lon (°W),lat,value,error\n-380,-1.5,2,0.5\n-3,4,,0.5\n",
            ],
        )],
    );
    assert_reads(
        &with(&[("temp", 3)], Some(0.5)),
        &[(
            right,
            &["--columns value=Temp100 | lon,lat,day,temp100\n380,-1.5,7,2\n3,4,8,\n"],
        )],
    );
}

#[test]
fn levels_and_variables_make_a_layer() {
    let two = with(&[("temp", 3), ("salt", 2)], None);
    assert_reads(
        &two,
        &[(
            "0 0 4: 1 1;",
            &["lon,lat,value,error,variable,level\n0,0,1,1,salt,1"],
        )],
    );
    assert_refuses(
        &two,
        &[
            (
                "lon,lat,value,error,variable,level\n0,0,1,1,salt,2",
                "line 2: the level must be from 0 to 1",
            ),
            (
                "lon,lat,value,error,variable,level\n0,0,1,1,wind,0",
                "line 2: no variable \"wind\"",
            ),
            ("0,0,1,1", "line 1: there are several variables"),
            ("lon,lat,temp\n0,0,1", "line 1: no column is named value"),
            ("", "there must be a header"),
        ],
    );
}

#[test]
fn a_column_that_changes_the_answer_is_not_ignored() {
    assert_refuses(
        &with(&[("", 3)], None),
        &[
            (
                "lon,lat,depth,value,error\n0,0,2000,13,1",
                "line 1: the column \"depth\"",
            ),
            (
                "lon,lat,variable,value,error\n0,0,salt,13,1",
                "line 1: the column \"variable\"",
            ),
            (
                "lon,lat,value,error,temp_qc\n0,0,13,1,4",
                "--columns skip=temp_qc",
            ),
            ("lon,lat,value,error\n0,0,-999,1", "line 2: ...missing"),
            ("lon,lat,value,error (%)\n0,0,13,5", "percentages"),
            ("lon,lat,value (K),error\n0,0,286,1", "kelvin"),
        ],
    );
}

#[test]
fn damaged_files_get_an_answer() {
    assert_survives(
        &with(&[("", 1)], None),
        &["lon,lat,value,error\n1,2,3,0.5\n4,5,nan,1\n", "1 2 3 0.5\n"],
    );
    assert_survives(
        &with(&[("temp", 2), ("salt", 3)], None),
        &["lon;lat;value;error;level;variable\n1;2;3,5;1;1;salt\n"],
    );
}
