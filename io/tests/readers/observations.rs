//! Observations of the ocean.

use crate::cases::{assert_reads, assert_refuses, assert_survives};
use gridstep_io::ocean::{
    Observation, Variable, Vertical, date_of, read_observations, seconds_of, time_of,
};
use gridstep_io::{Input, Options, Result};

/// An empty name is that of an array, whose depths are not known.
pub(crate) fn with(
    variables: &[(&str, usize)],
    errors: &str,
) -> impl Fn(Input, &Options) -> Result<String> + use<> {
    let variable = |&(name, levels): &(&str, usize)| Variable {
        name: (!name.is_empty()).then(|| name.into()),
        unit: Some("degC".into()),
        levels,
        depths: (0..levels)
            .filter(|_| !name.is_empty())
            .map(|level| 1000.0 * level as f64)
            .collect(),
        ..Variable::default()
    };
    let (variables, errors) = (
        Vec::from_iter(variables.iter().map(variable)),
        errors.parse().unwrap_or_default(),
    );
    move |input, options| {
        let folder = tempfile::tempdir().unwrap();
        let (observations, _) =
            read_observations(input, &variables, &errors, options, &mut || {
                Ok(folder.path().join("copy"))
            })?;
        Ok(observations.all.iter().map(shown).collect())
    }
}

fn shown(own: &Observation) -> String {
    let vertical = match own.vertical {
        Vertical::Level(level) => level.to_string(),
        Vertical::Metres(0.0) => "0".into(),
        Vertical::Metres(depth) => format!("{depth}m"),
        Vertical::Decibars(pressure) => format!("{pressure}dbar"),
    };
    let (date, flag) = (
        own.time
            .and_then(date_of)
            .map_or(String::new(), |own| format!(" {own}")),
        if own.is_flagged { " bad" } else { "" },
    );
    format!(
        "{} {} {}/{vertical}: {} {}{date}{flag};",
        own.lon,
        own.lat,
        own.variable,
        (own.value * 1e3).round() / 1e3,
        own.error
    )
}

#[test]
fn a_table_reads_alike_however_it_is_saved() {
    let right = "380 -1.5 0/0: 2 0.5;3 4 0/0: NaN 0.5;";
    assert_reads(
        &with(&[("temp", 3)], ""),
        &[(
            right,
            &[
                "lon,lat,value,error\n380,-1.5,2,0.5\n3,4,,0.5\n",
                "Cruise 7\nError (K);Value;Latitude;Longitude;ship\n0,5;2;-1,5;380;a\n0,5;n/a;4;3;b\n",
                "My floats\n380 -1.5 2 0.5\n3 4 NaN 0.5\n",
                "longitude,latitude,depth,temp,error\ndegrees_east,degrees_north,m,degree_C,1\n380,-1.5,0,2,0.5\n3,4,0,NaN,0.5\n",
                "lon,lat,value (K),error\n380,-1.5,275.15,0.5\n3,4,-999,0.5\n",
                "lon (°W),lat,value,error\n-380,-1.5,2,0.5\n-3,4,,0.5\n",
            ],
        )],
    );
    assert_reads(
        &with(&[("temp", 3)], "0.5"),
        &[(
            right,
            &["--columns value=Temp100 | lon,lat,day,temp100\n380,-1.5,7,2\n3,4,8,\n"],
        )],
    );
}

#[test]
fn a_row_names_its_variable_and_level() {
    let two = with(&[("temp", 3), ("salt", 2)], "");
    assert_reads(
        &two,
        &[(
            "0 0 1/1: 1 1;",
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
            ("lon,lat,wind\n0,0,1", "line 1: no column is named value"),
            ("lon,lat,temp\n0,0,1", "line 1: no column is named error"),
            ("", "there must be a header"),
        ],
    );
}

#[test]
fn a_column_that_changes_the_answer_is_not_ignored() {
    assert_refuses(
        &with(&[("", 3)], ""),
        &[
            (
                "lon,lat,depth,value,error\n0,0,2000,13,1",
                "line 2: ...--levels",
            ),
            (
                "lon,lat,variable,value,error\n0,0,salt,13,1",
                "line 2: the column \"variable\"",
            ),
            (
                "lon,lat,value,error,flag\n0,0,13,1,1",
                "--columns flag=flag",
            ),
            ("lon,lat,value,error (%)\n0,0,13,5", "percentages"),
            ("lon,lat,value (degF),error\n0,0,55,1", "Fahrenheit"),
            (
                "lon,lat,value,error,pressure (hPa)\n0,0,13,1,1013",
                "not in metres or decibars",
            ),
            (
                "lon,lat,value,error,time\n0,0,13,1,01/02/2020",
                "the day or the month first",
            ),
            (
                "lon,lat,value,error,time\n0,0,13,1,5\n0,0,13,1,90",
                "line 2: ...no date",
            ),
        ],
    );
}

#[test]
fn depths_and_times_read_alike() {
    let files = [
        "lon,lat,depth,time,value,error\n1,2,500,2020-02-13T06:00:00Z,3,1",
        "lon,lat,z (km),date,time,value,error\n1,2,-0.5,13/02/2020,06:00,3,1",
        "lon,lat,depth_m,JULD,temperature,temperature_error\n1,2,500,25610.25,3,1",
        "lon,lat,depth,time (hours since 2020-02-13),value,error,qc\n1,2,500,6,3,1,1",
    ];
    assert_reads(
        &with(&[("temp", 3)], ""),
        &[("1 2 0/500m: 3 1 2020-02-13T06:00:00Z;", &files)],
    );
    assert_eq!(
        (time_of("1970-01-02T01:00:00+01:00"), seconds_of("1.5h")),
        (Ok(86_400.0), Ok(5400.0))
    );
}

/// TEOS-10 has 2.847 for the potential temperature of 3 degrees at 2,000 dbar.
#[test]
fn erddaps_argo_is_read_by_its_modes_and_flags() {
    let file = "platform_number,data_mode,latitude,longitude,position_qc,pres,pres_qc,pres_adjusted,temp,temp_qc,temp_adjusted,\
                temp_adjusted_qc,temp_adjusted_error,psal,psal_qc,doxy_qc\n\
                ,,degrees_north,degrees_east,,decibar,,decibar,degree_Celsius,,degree_Celsius,,degree_Celsius,PSU,,\n\
                7,D,2,1,1,2001,1,2000,9,3,3,1,0.004,35,4,4\n\
                7,R,2,1,4,0,1,NaN,20,1,NaN,,NaN,34,1,\n";
    let right = "1 2 0/2000dbar: 2.847 0.004;1 2 1/2000dbar: 35 0.05 bad;1 2 0/0dbar: 20 0.002 bad;1 2 1/0dbar: 34 0.05 bad;";
    assert_reads(
        &with(&[("thetao", 3), ("so", 3)], "salinity=0.05"),
        &[(right, &[file])],
    );
}

#[test]
fn damaged_files_get_an_answer() {
    assert_survives(
        &with(&[("", 1)], ""),
        &["lon,lat,value,error\n1,2,3,0.5\n4,5,nan,1\n", "1 2 3 0.5\n"],
    );
    assert_survives(
        &with(&[("temp", 2), ("salt", 3)], ""),
        &[
            "lon;lat;value;error;level;variable\n1;2;3,5;1;1;salt\n",
            "lon,lat,pres,time,temp,temp_qc,temp_adjusted\n1,2,5,2020-01-31,3,1,4\n",
        ],
    );
}
