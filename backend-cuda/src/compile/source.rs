//! What CubeCL's C++ cannot say, added to its text.

/// The branch is never taken. Without it, the compiler may move a load of a read-only buffer above the wait.
const WAIT: &str = r#"
{ unsigned ended; asm volatile("griddepcontrol.wait; mov.u32 %0, 1;" : "=r"(ended) :: "memory"); if (!ended) return; }
"#;

/// A kernel that wants a multiprocessor to itself asks for one more warp than it has, since CubeCL has no other word
/// for it. That costs it registers, and the assembler may still spill some to fit a second block.
pub(super) fn with_exact_bounds(source: &str, lanes: u32) -> String {
    let [widened, exact] = [format!("{}", lanes + 32), format!("{lanes}, 1")]
        .map(|bounds| format!("__launch_bounds__({bounds})"));
    source.replacen(&widened, &exact, 1)
}

/// The kernel first waits for the one before it in its stream, so that it may be launched before that has ended.
pub(super) fn with_wait(source: &str) -> Option<String> {
    let kernel = source.find("__global__")?;
    let (head, body) = source.split_at(kernel + source[kernel..].find('{')? + 1);
    Some([head, WAIT, body].concat())
}
