//! Ensembles by the CF conventions.

use gridstep_io::ocean::Ensemble;
use gridstep_io::{Input, Result};
use netcdf::{FileMut, NcTypeDescriptor, VariableMut};

/// Builds a file with two latitudes and one longitude, and reads its variable `t`.
fn read(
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
    let (mut ensemble, _) = Ensemble::read(
        Input::open(path)?,
        None,
        &["t".into()],
        &folder.path().join("scratch"),
    )?;
    let values = ensemble.take_values(|value| value)?;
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
        (ensemble.lons, ensemble.lats),
        (vec![5., 6.], vec![61., 62.])
    );
    assert!(
        with([61., 61.5, 62., 62.5])
            .err()
            .unwrap()
            .to_string()
            .contains("curvilinear")
    );
}
