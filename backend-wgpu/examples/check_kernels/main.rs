//! Checks the kernels in a folder that `GRIDSTEP_DUMP` has named, for devices that are not at hand.

#[cfg(not(target_vendor = "apple"))]
mod spirv;
mod wgsl;

use std::collections::BTreeMap;
use std::error::Error;
use std::path::Path;
use std::process::ExitCode;

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

fn main() -> Outcome<ExitCode> {
    let folder = std::env::args_os()
        .nth(1)
        .ok_or("usage: check_kernels FOLDER")?;
    let (mut passed, mut failures) = (BTreeMap::new(), 0);
    for entry in std::fs::read_dir(folder)? {
        let path = entry?.path();
        match check(&path) {
            Ok(what) => *passed.entry(what).or_insert(0) += 1,
            Err(error) => {
                eprintln!("{}: {error}", path.display());
                failures += 1;
            }
        }
    }
    (passed.iter()).for_each(|(what, count)| println!("{count} kernels {what}"));
    Ok(ExitCode::from(u8::from(failures > 0 || passed.is_empty())))
}

fn check(path: &Path) -> Outcome<&'static str> {
    match path.extension().and_then(|own| own.to_str()) {
        Some("wgsl") => wgsl::check(&std::fs::read_to_string(path)?)
            .map(|()| "in WGSL translate to MSL and HLSL"),
        #[cfg(not(target_vendor = "apple"))]
        Some("spv") => {
            spirv::check(&std::fs::read(path)?).map(|()| "in SPIR-V keep to Vulkan's memory model")
        }
        _ => Err("this is not a kernel that can be checked here".into()),
    }
}
