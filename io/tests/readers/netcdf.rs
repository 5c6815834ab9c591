//! Ensembles by the CF conventions.

use gridstep_io::ocean::{Choice, Ensemble, time_of};
use gridstep_io::{Input, Options, Result};
use netcdf::{FileMut, NcTypeDescriptor, VariableMut};

fn read(
    dimensions: &[(&str, usize)],
    build: impl FnOnce(&mut FileMut),
) -> Result<(Ensemble, String)> {
    read_with(Choice::default(), dimensions, build)
}

/// Builds a file with two latitudes and one longitude, and reads its variable `t`.
fn read_with(
    choice: Choice,
    dimensions: &[(&str, usize)],
    build: impl FnOnce(&mut FileMut),
) -> Result<(Ensemble, String)> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("ensemble.nc");
    let mut file = netcdf::create(&path).unwrap();
    for &(name, len) in dimensions.iter().chain(&[("lat", 2), ("lon", 1)]) {
        file.add_dimension(name, len).unwrap();
    }
    add(&mut file, "lat", &["lat"], &[10.0, 20.0]);
    add(&mut file, "lon", &["lon"], &[30.0]);
    build(&mut file);
    file.close().unwrap();
    let choice = Choice {
        variables: vec!["t".into()],
        ..choice
    };
    let (ensemble, _) = Ensemble::open(Input::open(path)?, &choice, &mut || {
        Ok(folder.path().join("scratch"))
    })?;
    let member = |nth| ensemble.member(nth, 0..ensemble.grid.rows, |value| value);
    let values = (0..ensemble.members())
        .map(member)
        .collect::<Result<Vec<_>>>()?
        .concat();
    Ok((ensemble, format!("{values:?}")))
}

fn add<'a, T: NcTypeDescriptor + Copy>(
    file: &'a mut FileMut,
    name: &str,
    dimensions: &[&str],
    values: &[T],
) -> VariableMut<'a> {
    let mut variable = file.add_variable::<T>(name, dimensions).unwrap();
    variable.put_values(values, ..).unwrap();
    variable
}

const PLAIN: &[&str] = &["member", "lat", "lon"];

#[test]
fn land_is_masked_however_it_is_marked() {
    let marked = |name, numbers: &[f32]| {
        read(&[("member", 2)], |file| {
            _ = add(file, "t", PLAIN, &[1f32, -999., 3., -999.])
                .put_attribute(name, numbers.to_vec())
                .unwrap()
        })
    };
    let packed = read(&[("member", 2)], |file| {
        _ = add(file, "t", PLAIN, &[2i16, -32767, 6, -32767])
            .put_attribute("scale_factor", 0.5)
            .unwrap()
    });
    for found in [
        marked("valid_range", &[-5., 40.]),
        marked("valid_min", &[-5.]),
        marked("missing_value", &[-1., -999.]),
        packed,
    ] {
        assert_eq!(found.unwrap().1, "[1.0, NaN, 3.0, NaN]");
    }
}

#[test]
fn axes_are_what_they_say_in_any_order() {
    let (_, values) = read(&[("time", 1), ("member", 2)], |file| {
        _ = add(
            file,
            "t",
            &["time", "lon", "lat", "member"],
            &[1., 3., 2., 4.],
        )
    })
    .unwrap();
    assert_eq!(values, "[1.0, 2.0, 3.0, 4.0]");
    let refusal = |dimensions: &[(&str, usize)], len: usize| {
        let names = Vec::from_iter(dimensions.iter().map(|own| own.0).chain(["lat", "lon"]));
        read(dimensions, |file| {
            _ = add(file, "t", &names, &vec![1.0; len])
        })
        .err()
        .unwrap()
        .to_string()
    };
    assert!(refusal(&[("member", 2), ("time", 3)], 12).contains("has 3 times"));
    assert!(refusal(&[("depth", 3)], 6).contains("none is one of members"));
}

#[test]
fn named_coordinates_come_before_nominal_ones() {
    let with = |lats: [f64; 4]| {
        read(&[("member", 1), ("x", 2)], |file| {
            add(file, "tlat", &["lat", "x"], &lats)
                .put_attribute("units", "degrees_north")
                .unwrap();
            add(file, "tlon", &["lat", "x"], &[5., 6., 5., 6.])
                .put_attribute("units", "degrees_east")
                .unwrap();
            add(file, "t", &["member", "lat", "x"], &[0.0; 4])
                .put_attribute("coordinates", "tlon tlat")
                .unwrap();
        })
    };
    let (ensemble, _) = with([61., 61., 62., 62.]).unwrap();
    assert_eq!(
        (ensemble.grid.lons, ensemble.grid.lats),
        (vec![5., 6.], vec![61., 62.])
    );
    let (ensemble, _) = with([61., 61.5, 62., 62.5]).unwrap();
    assert_eq!(
        (ensemble.grid.lons, ensemble.grid.lats),
        (vec![5., 6., 5., 6.], vec![61., 61.5, 62., 62.5])
    );
}

fn describe(mut variable: VariableMut, attributes: &[(&str, &str)]) {
    attributes
        .iter()
        .for_each(|&(name, text)| _ = variable.put_attribute(name, text).unwrap());
}

#[test]
fn depths_point_down_in_metres() {
    let depths = |numbers: [f64; 2], attributes: &[(&str, &str)]| {
        let found = read(&[("member", 1), ("z", 2)], |file| {
            describe(add(file, "z", &["z"], &numbers), attributes);
            add(file, "t", &["member", "z", "lat", "lon"], &[0.0; 4]);
        });
        found.unwrap().0.variables.remove(0).depths
    };
    assert_eq!(
        depths([-50., -5.], &[("positive", "up"), ("units", "m")]),
        [50., 5.]
    );
    assert_eq!(
        depths([500., 5000.], &[("units", "centimeters")]),
        [5., 50.]
    );
    assert_eq!(depths([1., 2.], &[]), [0.0; 0]);
    assert_eq!(
        depths([1026., 1028.], &[("positive", "down"), ("units", "kg m-3")]),
        [0.0; 0]
    );
}

#[test]
fn a_member_of_roms_has_its_mask_and_follows_the_terrain() {
    let choice = Choice {
        is_one_of_several: true,
        ..Choice::default()
    };
    let found = read_with(choice, &[("s_rho", 2)], |file| {
        describe(
            add(file, "s_rho", &["s_rho"], &[-0.75, -0.25]),
            &[("standard_name", "ocean_s_coordinate_g2")],
        );
        add(file, "Cs_r", &["s_rho"], &[-0.5, -0.125]);
        add(file, "hc", &[], &[100.0]);
        add(file, "h", &["lat", "lon"], &[100.0, 300.0]);
        add(file, "mask_rho", &["lat", "lon"], &[0.0, 1.0]);
        add(file, "t", &["s_rho", "lat", "lon"], &[0., 4., 0., 9.]);
    });
    let (ensemble, values) = found.unwrap();
    assert_eq!(
        (&ensemble.variables[0].depths[..], &values[..]),
        (&[62.5, 168.75, 18.75, 46.875][..], "[NaN, 4.0, NaN, 9.0]")
    );
}

#[test]
fn a_time_picks_its_record_in_any_calendar() {
    let at = |date: &str, calendar| {
        let choice = Choice {
            window: Some([time_of(date).unwrap(), 86_400.0]),
            ..Choice::default()
        };
        let found = read_with(choice, &[("member", 1), ("time", 2)], |file| {
            describe(
                add(file, "time", &["time"], &[0., 425.]),
                &[
                    ("units", "days since 2000-01-01 00:00:00"),
                    ("calendar", calendar),
                ],
            );
            add(
                file,
                "t",
                &["time", "member", "lat", "lon"],
                &[1., 2., 3., 4.],
            );
        });
        found.map_or_else(|error| error.to_string(), |own| own.1)
    };
    for (date, calendar) in [
        ("2001-03-01", "standard"),
        ("2001-03-02", "noleap"),
        ("2001-03-06", "360_day"),
    ] {
        assert_eq!(at(date, calendar), "[3.0, 4.0]");
    }
    assert!(at("2000-06-01", "standard").contains("none is in the --window"));
}

#[derive(Clone, Copy)]
#[repr(transparent)]
struct Letter(u8);

// SAFETY: it has the layout of NetCDF's `char`.
unsafe impl NcTypeDescriptor for Letter {
    fn type_descriptor() -> netcdf::types::NcVariableType {
        netcdf::types::NcVariableType::Char
    }
}

#[test]
fn argos_profiles_have_their_modes_and_flags() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("profiles.nc");
    let (mut file, both) = (netcdf::create(&path).unwrap(), ["N_PROF", "N_LEVELS"]);
    both.iter()
        .for_each(|name| _ = file.add_dimension(name, 2).unwrap());
    add(&mut file, "LONGITUDE", &both[..1], &[1., 5.]);
    add(&mut file, "LATITUDE", &both[..1], &[2., 6.]);
    add(&mut file, "PRES", &both, &[10f32, 20., 30., 99999.]);
    add(&mut file, "PSAL", &both, &[31f32, 32., 33., 99999.]);
    add(
        &mut file,
        "PSAL_ADJUSTED",
        &both,
        &[34f32, 99999., 99999., 99999.],
    );
    for (name, dimensions, letters) in [
        ("DATA_MODE", &both[..1], "DR"),
        ("PSAL_QC", &both, "113 "),
        ("PSAL_ADJUSTED_QC", &both, "14  "),
    ] {
        add(
            &mut file,
            name,
            dimensions,
            &Vec::from_iter(letters.bytes().map(Letter)),
        );
    }
    file.close().unwrap();
    let found = crate::observations::with(&[("salt", 2)], "")(
        Input::open(path).unwrap(),
        &Options::default(),
    );
    assert_eq!(
        found.unwrap(),
        "1 2 0/10dbar: 34 0.01;1 2 0/20dbar: NaN 0.01 bad;5 6 0/30dbar: 33 0.01 bad;"
    );
}
