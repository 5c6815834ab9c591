//! The calls on each of Burn's devices, against answers from the host.
//!
//! - `GRIDSTEP_REQUIRE=cpu,wgpu` makes a missing device a failure in place of a skip.
//! - `GRIDSTEP_FULL=1` adds the matrices of types and views.

mod fourier;
mod knapsack;
mod order;
mod tensors;
mod tridiagonal;

use burn_tensor::{Device, DeviceKind};
use gridstep::{Backend, BackendKind, Limits};
use libtest_mimic::{Arguments, Completion, Trial};

type Test = (&'static str, fn(&Device, &Limits));

macro_rules! tests {
    ($($(#[$only:meta])* $test:ident),* $(,)?) => {
        pub(crate) const TESTS: &[crate::Test] = &[$($(#[$only])* (concat!(module_path!(), "::", stringify!($test)), $test)),*];
    };
}
use tests;

fn open(name: &str) -> Result<(Device, Limits), String> {
    let kind = name.parse().unwrap_or(BackendKind::Cpu);
    let backend = kind.open().map_err(|error| error.to_string())?;
    let device = match name {
        #[cfg(feature = "cuda")]
        "cuda" => Device::cuda(0),
        #[cfg(feature = "cpu")]
        "cpu" => Device::cpu(),
        #[cfg(feature = "flex")]
        "flex" => Device::flex(),
        "wgpu" if backend.info().compiler == "wgsl" => {
            return Err("Burn would use SPIR-V, which this driver cannot run".into());
        }
        "wgpu" => Device::wgpu(DeviceKind::DefaultDevice),
        _ => return Err(format!("this build lacks the `{name}` feature")),
    };
    Ok((device, backend.info().limits))
}

fn is_full() -> bool {
    std::env::var_os("GRIDSTEP_FULL").is_some()
}

/// The matrices of types, and those of views for the calls whose gradients are tested too.
fn is_left_to_the_full_run(test: &str) -> bool {
    let matrices = [
        "every_type",
        "tridiagonal::every_view",
        "fourier::every_view",
    ];
    matrices.iter().any(|part| test.contains(part)) && !is_full()
}

fn main() -> std::process::ExitCode {
    let required = std::env::var("GRIDSTEP_REQUIRE").unwrap_or_default();
    let mut trials = Vec::new();
    for name in ["cuda", "wgpu", "cpu", "flex"] {
        let is_required = required.split(',').any(|own| own.trim() == name);
        for (test_name, test) in [
            order::TESTS,
            tridiagonal::TESTS,
            fourier::TESTS,
            knapsack::TESTS,
        ]
        .concat()
        {
            trials.push(Trial::ignorable_test(
                format!("{name}::once::{test_name}"),
                move || match open(name) {
                    Ok(_) if is_left_to_the_full_run(test_name) => {
                        Ok(Completion::ignored_with("it is left to the full run"))
                    }
                    Ok(_)
                        if test_name.contains("a_failed")
                            && (name == "flex" || cfg!(feature = "fusion")) =>
                    {
                        Ok(Completion::ignored_with(
                            "the tensor has no handle to share",
                        ))
                    }
                    Ok((device, limits)) => {
                        test(&device, &limits);
                        gridstep_burn::check(&device)?;
                        Ok(Completion::Completed)
                    }
                    Err(reason) if is_required && !reason.contains("SPIR-V") => Err(reason.into()),
                    Err(reason) => Ok(Completion::ignored_with(reason)),
                },
            ));
        }
    }
    let mut arguments = Arguments::from_args();
    // A persistent run wants the whole device.
    arguments.test_threads.get_or_insert(1);
    libtest_mimic::run(&arguments, trials).exit_code()
}
