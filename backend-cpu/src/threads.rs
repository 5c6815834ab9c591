//! Whether CubeCL's threads can start. It panics on a thread of its own if one cannot.

use cubecl_cpu::compute::affinity::get_active_cores;
use cubecl_cpu::compute::threadpool::Threadpool;
use cubecl_cpu::compute::threadpool::scheduler::{DEFAULT_STACK_SIZE, MAX_STACK_SIZE};
use std::sync::{Mutex, PoisonError, RwLock};
use std::thread;

/// For CubeCL's server thread and the compiler, which start next.
const OTHER_BYTES: usize = 32 << 20;

/// Starts the threads, or says why that would fail.
pub(crate) fn start() -> Result<(), String> {
    static HAVE_STARTED: Mutex<bool> = Mutex::new(false);
    let mut have_started = HAVE_STARTED.lock().unwrap_or_else(PoisonError::into_inner);
    if !*have_started {
        let (cores, stack) = (get_active_cores().count(), stack_bytes());
        // The server has such a stack too.
        try_threads(std::iter::repeat_n(stack, cores + 1).chain([OTHER_BYTES])).map_err(|error| {
            format!(
                "{cores} threads with stacks of {} MiB could not start ({error}); raise the limits of \
                 `ulimit -d`, `-v` and `-u`, set CUBECL_CPU_STACK_MB=16, or use fewer cores with `taskset`",
                stack >> 20
            )
        })?;
        Threadpool::get();
        *have_started = true;
    }
    Ok(())
}

/// By CubeCL's rule.
pub(crate) fn stack_bytes() -> usize {
    let asked = |name: &str| std::env::var(name).ok()?.parse::<usize>().ok();
    let in_mebibytes = || Some(asked("CUBECL_CPU_STACK_MB")?.saturating_mul(1 << 20));
    let bytes = asked("CUBECL_CPU_STACK_SIZE").or_else(in_mebibytes);
    bytes.map_or(DEFAULT_STACK_SIZE, |bytes| bytes.max(MAX_STACK_SIZE))
}

/// Has threads with these stacks alive all at once.
fn try_threads(stacks: impl Iterator<Item = usize>) -> std::io::Result<()> {
    let release = RwLock::new(());
    thread::scope(|scope| {
        let held = release.write();
        let spawn = |bytes| {
            let builder = thread::Builder::new().stack_size(bytes);
            builder.spawn_scoped(scope, || drop(release.read()))
        };
        let threads: std::io::Result<Vec<_>> = stacks.map(spawn).collect();
        drop(held);
        // Only a join gives a stack back.
        threads?.into_iter().for_each(|thread| _ = thread.join());
        Ok(())
    })
}
