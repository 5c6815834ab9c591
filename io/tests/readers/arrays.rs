//! NumPy's files.

use gridstep_io::{Array, Input, Options, Result, Values, signal};

pub(crate) fn npy(dtype: &str, is_fortran: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    with_header(
        &format!("{{'descr': {dtype}, 'fortran_order': {is_fortran}, 'shape': {shape}, }}\n"),
        data,
    )
}

pub(crate) fn doubles(shape: &str, values: &[f64]) -> Input {
    Input::from_bytes(npy(
        "'<f8'",
        "False",
        shape,
        &Vec::from_iter(values.iter().flat_map(|own| own.to_le_bytes())),
    ))
}

fn with_header(header: &str, data: &[u8]) -> Vec<u8> {
    [
        b"\x93NUMPY\x01\x00",
        &(header.len() as u16).to_le_bytes()[..],
        header.as_bytes(),
        data,
    ]
    .concat()
}

fn read(bytes: impl Into<Vec<u8>>) -> Result<Array> {
    Ok(signal::read(Input::from_bytes(bytes), &Options::default())?
        .0
        .array)
}

#[test]
fn every_order_of_bytes_and_axes_reads_alike() {
    let right = Ok(Array {
        shape: vec![2, 3],
        values: Values::F64(vec![1., 2., 3., 4., 5., -6.]),
        is_complex: false,
    });
    let big = [1., 2., 3., 4., 5., -6.].map(f64::to_be_bytes);
    assert_eq!(
        read(npy("'>f8'", "False", "(2, 3)", big.as_flattened())),
        right
    );
    let columns = [1., 4., 2., 5., 3., -6.].map(f64::to_le_bytes);
    assert_eq!(
        read(npy("'<f8'", "True", "(2, 3)", columns.as_flattened())),
        right
    );
}

#[test]
fn complex_numbers_keep_their_parts_together() {
    let columns = [1., -1., 3., -3., 2., -2., 4., -4.].map(f32::to_be_bytes);
    let array = read(npy("'>c8'", "True", "(2, 2)", columns.as_flattened())).unwrap();
    assert_eq!(
        array.values,
        Values::F32(vec![1., -1., 2., -2., 3., -3., 4., -4.])
    );
    assert!(array.is_complex);
}

#[test]
fn a_header_is_not_believed() {
    for (dtype, shape, cause) in [
        (
            "'<f8'",
            "(4, 1000000)",
            "announces 32000000 bytes of <f8, and the file holds 16",
        ),
        ("'<f8'", "(1,)", "the file holds more"),
        ("'<f8'", "(4, 1000000000000)", "over the limit"),
        ("'<f8'", "(4294967296, 4294967296, 0)", "over the limit"),
        ("'<f16'", "(1,)", "not numbers of up to 64 bits"),
        ("[('a', '<f8')]", "(2,)", "records"),
        ("'<f8'", &"(".repeat(500), "not that of a plain array"),
        ("'<f8'", "(-1,)", "cannot be read"),
    ] {
        let message = read(npy(dtype, "False", shape, &[0; 16]))
            .unwrap_err()
            .to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn damaged_files_get_an_answer() {
    let seeds = [
        npy("'<f4'", "True", "(2, 2)", &[7; 16]),
        npy("'>c8'", "False", "(2,)", &[7; 16]),
    ];
    crate::fuzz::bytes(&[&seeds[0], &seeds[1]], |bytes| read(bytes).is_ok());
    // Damage inside a header, whose length then still holds.
    let seed = "{'descr': '<i2', 'fortran_order': True, 'shape': (2, 1, 4), }\n";
    crate::fuzz::texts(&[seed], |header| {
        read(with_header(header, &[7; 16])).is_ok()
    });
}
