//! `gridstep balance` and `gridstep assimilate`.

use crate::TestOfBackend;
use crate::process::{Finished, npy, program, spawn, start};
use serde_json::{Value, json};
use std::process::Command;
use tempfile::TempDir;

pub(crate) const TESTS: &[(&str, TestOfBackend)] = &[
    ("ocean::costs_are_split", costs_are_split),
    ("ocean::an_array_is_analysed", an_array_is_analysed),
    (
        "ocean::member_files_take_a_profile",
        member_files_take_a_profile,
    ),
    (
        "ocean::a_foreign_launcher_may_start_one_rank",
        a_foreign_launcher_may_start_one_rank,
    ),
    #[cfg(feature = "netcdf")]
    ("ocean::netcdf_keeps_its_form", netcdf_keeps_its_form),
    #[cfg(feature = "mpi")]
    (
        "ocean::ranks_agree_and_fail_together",
        ranks_agree_and_fail_together,
    ),
];

/// Members, levels, latitudes and longitudes.
const SHAPE: [usize; 4] = [8, 2, 9, 18];
const CELLS: usize = SHAPE[2] * SHAPE[3];
const OBSERVATIONS: &str =
    "lon,lat,value,error,level\n365,41,12,0.5,0\n-179,45,9,0.5,1\n20,80,11,1,0\n5,5,,1,0\n";

/// A folder with `members.npy` and `observations.csv`.
pub(crate) struct Folder(TempDir);

/// Every seventh cell is land.
fn members() -> Vec<f32> {
    let value = |at: usize| {
        if at % CELLS % 7 == 0 {
            f32::NAN
        } else {
            8.0 + (at * at % 41) as f32 / 8.0
        }
    };
    (0..SHAPE.iter().product()).map(value).collect()
}

impl Folder {
    pub(crate) fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        std::fs::write(
            folder.path("members.npy"),
            npy(&SHAPE.map(|len| len as u64), &members()),
        )
        .unwrap();
        std::fs::write(folder.path("observations.csv"), OBSERVATIONS).unwrap();
        folder
    }

    fn path(&self, name: &str) -> String {
        self.0.path().join(name).to_str().unwrap().into()
    }

    /// A word that starts with `@` is a file in the folder.
    fn arguments(&self, backend: &str, more: &str) -> Vec<String> {
        let line = format!("assimilate --json --backend {backend} --radius-km 3000 {more}");
        line.split(' ')
            .map(|word| {
                word.strip_prefix('@')
                    .map_or(word.into(), |name| self.path(name))
            })
            .collect()
    }

    fn run(&self, backend: &str, more: &str, input: &str) -> Finished {
        start(
            &self
                .arguments(backend, more)
                .iter()
                .map(String::as_str)
                .collect::<Vec<_>>(),
            input.as_bytes(),
        )
        .finish()
    }

    pub(crate) fn under_mpirun(&self, backend: &str, ranks: usize, more: &str) -> Command {
        let mut command = Command::new("mpirun");
        // Containers run as root, and have few cores.
        command.args(["--allow-run-as-root", "--oversubscribe", "--timeout", "200"]);
        command.args(["-n", &ranks.to_string(), &program()]);
        command.args(self.arguments(backend, more));
        command
    }

    fn text(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    fn array(&self, name: &str) -> Vec<f32> {
        npyz::NpyFile::new(std::fs::File::open(self.path(name)).unwrap())
            .unwrap()
            .into_vec()
            .unwrap()
    }
}

pub(crate) const ARRAY: &str =
    "--ensemble @members.npy --grid global --observations @observations.csv";

fn costs_are_split(backend: &str) {
    let run = |more: &[&str], input: &str| {
        start(
            &[&["balance", "-", "--json", "--backend", backend], more].concat(),
            input.as_bytes(),
        )
        .finish()
    };
    let answer = |finished: Finished| {
        json!([
            finished.records()[0]["bounds"],
            finished.records()[0]["max_load"]
        ])
    };
    assert_eq!(
        answer(run(&["--parts", "2"], "4\n1\n1\n2.5\n")),
        json!([[0, 1, 4], 4.5])
    );
    assert_eq!(
        answer(run(&["--speeds", "3,1"], "name,Cost\na,4\nb,1\nc,1\nd,2\n")),
        json!([[0, 3, 4], 2.0])
    );
    run(&["--parts", "2"], "1\n-2\n").assert_fails(1, "line 2: the cost -2 is negative");
    run(&["--parts", "2"], "1 2\n3 4\n").assert_fails(1, "several columns");
    run(&["--parts", "0"], "1\n").assert_fails(2, "--parts");
    run(&["--parts", "3", "--speeds", "1,2"], "1\n").assert_fails(2, "2 speeds for 3 parts");
}

fn an_array_is_analysed(backend: &str) {
    let folder = Folder::new();
    let record = &folder
        .run(backend, &format!("{ARRAY} --output @out.npy"), "")
        .records()[0];
    let counts: Value = [
        "points",
        "observations_used",
        "observations_skipped",
        "imbalance",
    ]
    .map(|name| record[name].clone())
    .into();
    assert_eq!(counts, json!([CELLS - CELLS.div_ceil(7), 3, 1, 1.0]));
    assert!(
        record["rms_after"].as_f64().unwrap() < 0.7 * record["rms_before"].as_f64().unwrap(),
        "{record}"
    );
    let (before, after) = (members(), folder.array("out.npy"));
    let changed: Vec<_> = (0..before.len())
        .filter(|&at| before[at].to_bits() != after[at].to_bits())
        .collect();
    // Only in the wet north, where the observations are.
    assert!(
        changed.len() > 500
            && changed
                .iter()
                .all(|&at| at % CELLS >= CELLS / 2 && before[at].is_finite())
    );

    let piped = "--ensemble @members.npy --observations - --grid -170,-80,20,20";
    assert_eq!(
        folder.run(backend, piped, OBSERVATIONS).records()[0]["rms_after"],
        record["rms_after"]
    );
    assert_eq!(
        folder
            .run(backend, piped, "lon,lat,value,error\n")
            .records()[0]["rms_after"],
        Value::Null
    );
    folder
        .run(backend, piped, "0 0 1 1\n0 95 1 1\n")
        .assert_fails(1, "line 2: the observation is not on the sphere");
    folder
        .run(backend, piped, "10 40 10 1e-9\n")
        .assert_fails(1, "cannot solve");
    folder
        .run(backend, "--ensemble @members.npy --observations -", "")
        .assert_fails(2, "needs --grid");
    folder
        .run(
            backend,
            "--ensemble - --observations @observations.csv",
            "1 2\n",
        )
        .assert_fails(1, "neither");
}

fn member_files_take_a_profile(backend: &str) {
    let folder = Folder::new();
    for (name, values) in [("a", [14f32, 4.0]), ("b", [16.0, 6.0])] {
        std::fs::create_dir(folder.path(name)).unwrap();
        std::fs::write(
            folder.path(&format!("{name}/x.npy")),
            npy(&[2, 1, 1], &values),
        )
        .unwrap();
    }
    let table = "lon,lat,depth,time,value,error\n0,0,500,2024-05-01,12,1\n0,0,2000,2024-05-01,3,1\n0,0,0,2024-05-01,99,1\n0,0,0,2025-01-01,15,1\n";
    let run = |more: &str| {
        folder.run(
            backend,
            &format!("--ensemble @a/x.npy @b/x.npy --grid 0,0,1,1 --observations - {more}"),
            table,
        )
    };
    let given = "--levels 0,1000 --time 2024-05-02 --window 3d";
    run("--time 2024-05-02").assert_fails(1, "--levels");
    run("--ensemble @b/../a/x.npy").assert_fails(2, "given twice");
    run("--levels 0,1000").assert_fails(1, "--time and --window");
    run(&format!("{given} --output-members @")).assert_fails(1, "this is an input");
    run(&format!("{given} --in-place --output-map @missing/map.png")).assert_fails(1, "map.png");
    assert_eq!(folder.array("a/x.npy"), [14.0, 4.0]);

    let outputs = "--output-members @out --output-observations @all.csv --output-statistics @fit.csv --output-map @map.png";
    let record = &run(&format!("{given} {outputs}")).records()[0];
    let fates = ["used", "outside_levels", "gross_error", "outside_window"];
    assert!(
        fates.iter().all(|own| record["fates"][own] == 1)
            && record["warning"].as_str().unwrap().contains("2 of 3"),
        "{record}"
    );
    assert!(
        folder
            .text("all.csv")
            .lines()
            .skip(1)
            .map(|line| line.rsplit(',').next().unwrap())
            .eq(fates)
    );
    assert!(
        folder
            .text("fit.csv")
            .contains("\nvalue,500.0,700.0,NaN,1,2.0,0.66666")
    );
    assert!(
        std::fs::read(folder.path("map.png"))
            .unwrap()
            .starts_with(b"\x89PNG")
    );
    let [first, second] = ["out/a/x.npy", "out/b/x.npy"].map(|name| folder.array(name));
    assert!([15.0, 5.0].iter().enumerate().all(|(level, mean)| {
        ((first[level] + second[level]) / 2.0 - mean - 4.0 / 3.0).abs() < 1e-5
    }));
    run(&format!("{given} --in-place")).records();
    assert_eq!(folder.array("b/x.npy"), second);
}

#[cfg(feature = "netcdf")]
fn netcdf_keeps_its_form(backend: &str) {
    let folder = Folder::new();
    folder
        .run(backend, &format!("{ARRAY} --output @out.npy"), "")
        .records();
    let right = folder.array("out.npy");
    let assert_near = |found: Vec<f32>, tolerance: f32| {
        assert_eq!(found.len(), right.len());
        assert!(
            found
                .iter()
                .zip(&right)
                .all(|(found, right)| (found - right).abs() <= tolerance
                    || (found.is_nan() && right.is_nan()))
        );
    };
    folder
        .run(backend, &format!("{ARRAY} --output @new.nc"), "")
        .records();
    assert_near(
        netcdf::open(folder.path("new.nc"))
            .unwrap()
            .variable("analysis")
            .unwrap()
            .get_values(..)
            .unwrap(),
        0.0,
    );

    // A classic file, packed, with a time, and with axes known by their units.
    let mut file = netcdf::create_with(folder.path("in.nc"), netcdf::Options::empty()).unwrap();
    let dimensions = ["time", "ens", "depth", "y", "x"];
    for (name, len) in dimensions.iter().zip([1].into_iter().chain(SHAPE)) {
        file.add_dimension(name, len).unwrap();
    }
    for (name, units) in [("y", "degrees_north"), ("x", "degrees_east")] {
        file.add_variable::<f32>(name, &[name])
            .unwrap()
            .put_attribute("units", units)
            .unwrap();
    }
    let mut temp = file.add_variable::<i16>("temp", &dimensions).unwrap();
    temp.set_fill_value(-999i16).unwrap();
    temp.put_attribute("scale_factor", 1.0 / 1024.0).unwrap();
    temp.put_attribute("add_offset", 8.0).unwrap();
    file.add_attribute("title", "kept").unwrap();
    file.enddef().unwrap();
    for (name, first, len) in [("y", -80, 9), ("x", -170, 18)] {
        file.variable_mut(name)
            .unwrap()
            .put_values(
                &(0..len).map(|nth| first + 20 * nth).collect::<Vec<i32>>(),
                ..,
            )
            .unwrap();
    }
    let packed: Vec<_> = members()
        .iter()
        .map(|value| {
            if value.is_nan() {
                -999
            } else {
                ((value - 8.0) * 1024.0) as i16
            }
        })
        .collect();
    file.variable_mut("temp")
        .unwrap()
        .put_values(&packed, ..)
        .unwrap();
    file.close().unwrap();

    let given = "--ensemble @in.nc --observations @observations.csv --precision f32";
    folder
        .run(
            backend,
            &format!("{given} --output @out.nc --output-fields @fields.nc"),
            "",
        )
        .records();
    let increment: Vec<f32> = netcdf::open(folder.path("fields.nc"))
        .unwrap()
        .variable("temp_increment")
        .unwrap()
        .get_values(..)
        .unwrap();
    let (before, at) = (members(), 6 * SHAPE[3] + 9);
    let moved: f32 = (at..right.len())
        .step_by(2 * CELLS)
        .map(|at| right[at] - before[at])
        .sum();
    assert!(
        moved.abs() > 1.0 && (increment[at] - moved / 8.0).abs() < 1e-4 && increment[0].is_nan()
    );
    let file = netcdf::open(folder.path("out.nc")).unwrap();
    assert_eq!(
        file.attribute("title").unwrap().value().unwrap(),
        "kept".into()
    );
    let stored: Vec<i16> = file.variable("temp").unwrap().get_values(..).unwrap();
    assert_near(
        stored
            .iter()
            .map(|&stored| {
                if stored == -999 {
                    f32::NAN
                } else {
                    8.0 + f32::from(stored) / 1024.0
                }
            })
            .collect(),
        5e-4,
    );
    folder
        .run(
            backend,
            "--ensemble @new.nc --observations @observations.csv",
            "",
        )
        .records();

    folder
        .run(backend, &format!("{given} --variable salt"), "")
        .assert_fails(1, "there is no variable \"salt\"");
    folder
        .run(backend, &format!("{given} --variable x"), "")
        .assert_fails(1, "must have member");
    let bytes = std::fs::read(folder.path("in.nc")).unwrap();
    std::fs::write(folder.path("in.nc"), &bytes[..bytes.len() - 8]).unwrap();
    folder
        .run(backend, given, "")
        .assert_fails(1, "the header announces");
}

/// As under `srun` or MPICH's `mpiexec`, whose ranks Open MPI does not join.
fn a_foreign_launcher_may_start_one_rank(backend: &str) {
    let folder = Folder::new();
    let run = |rank, size| {
        let mut command = Command::new(program());
        command.args(folder.arguments(backend, &format!("{ARRAY} --output @out.npy")));
        command.envs([("PMI_RANK", rank), ("PMI_SIZE", size)]);
        spawn(command, b"").finish()
    };
    for rank in ["0", "1"] {
        run(rank, "2").assert_fails(2, "this was started as one of");
        assert!(!std::fs::exists(folder.path("out.npy")).unwrap());
    }
    assert_eq!(run("0", "1").records()[0]["ranks"], 1);
}

#[cfg(feature = "mpi")]
fn ranks_agree_and_fail_together(backend: &str) {
    let folder = Folder::new();
    let mpirun = |ranks, more: &str| spawn(folder.under_mpirun(backend, ranks, more), b"").finish();
    let given = format!("{ARRAY} --levels 0,100 --vertical-radius-m 300 --relaxation 0.5");
    let alone = &folder
        .run(
            backend,
            &format!("{given} --output @1.npy --output-observations @1.csv"),
            "",
        )
        .records()[0];
    for ranks in [2, 3] {
        let records = mpirun(
            ranks,
            &format!("{given} --output @shared.npy --output-observations @shared.csv"),
        )
        .records();
        assert_eq!(folder.text("shared.csv"), folder.text("1.csv"));
        assert_eq!(
            (
                records.len(),
                &records[0]["ranks"],
                &records[0]["rms_after"]
            ),
            (1, &json!(ranks), &alone["rms_after"])
        );
        assert!((1.0..1.2).contains(&records[0]["imbalance"].as_f64().unwrap()));
        assert_eq!(
            std::fs::read(folder.path("shared.npy")).unwrap(),
            std::fs::read(folder.path("1.npy")).unwrap()
        );
    }
    // Only the last part is near this one, and the first rank waits for that.
    std::fs::write(
        folder.path("observations.csv"),
        "10 -70 10 1\n10 -50 10 1\n10 -20 10 1\n10 50 10 1e-9\n",
    )
    .unwrap();
    mpirun(2, ARRAY).assert_fails(1, "rank 1: the observations near point");
}
