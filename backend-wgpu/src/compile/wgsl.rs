//! CubeCL's WGSL, with what it lacks. It has one operation on a line, and every operand is a name.

use super::{Code, Image, given_as_source, pairs};
use cubecl::WgpuCompilationOptions;
use cubecl::ir::dialect::general::CommentOp;
use cubecl::ir::dialect::synchronization::{SyncOp, SyncScope};
use cubecl::ir::pliron::builtin::attributes::StringAttr;
use cubecl::ir::prelude::{Op, visit_all_ops_of_type};
use cubecl_runtime::kernel::{CubeKernel, KernelDefinition};
use cubecl_runtime::logging::ServerLogger;
use cubecl_runtime::server::LaunchError;
use cubecl_wgpu::WgslCompiler;
use gridstep_core::serving::{refusal, translate};

/// CubeCL waits for the whole block where a kernel waits for its plane. This comment tells those waits apart.
const OF_A_PLANE: &str = "of a plane";

pub(super) fn compile(
    kernel: &dyn CubeKernel,
    has_int64: bool,
    is_lockstep: bool,
    logger: &ServerLogger,
) -> Result<Image, LaunchError> {
    let options = WgpuCompilationOptions {
        supports_u64: has_int64,
        ..Default::default()
    };
    let (compiled, parameters) =
        translate(kernel, mark_plane_syncs, (WgslCompiler, &options), logger)?;
    let shader = compiled.repr.ok_or_else(given_as_source)?;
    let of_a_plane = if is_lockstep {
        ""
    } else {
        "subgroupBarrier();"
    };
    let lines = Vec::from_iter(compiled.source.lines().map(str::trim)).join("\n");
    let mut source = lines.replace(&format!("// {OF_A_PLANE}\nworkgroupBarrier();"), of_a_plane);
    if !has_int64 {
        source = pairs::lower(&source, &shader.ctx).map_err(refusal)?;
    }
    Ok(Image {
        code: Code::Wgsl(mended(&source)),
        entry: compiled.entrypoint_name,
        shared_bytes: shader.shared_memory_size,
        io: shader.io,
        parameters,
    })
}

fn mark_plane_syncs(kernel: &KernelDefinition) {
    let (scope, mut syncs) = (&kernel.body, Vec::new());
    let root = scope.state().entry_func.get_operation();
    visit_all_ops_of_type::<SyncOp, _>(scope.ctx(), &mut syncs, root, |_, syncs, own| {
        syncs.push(own)
    });
    for sync in syncs {
        if sync.scope(scope.ctx()).0 == SyncScope::Plane {
            let comment = CommentOp::new(scope.ctx_mut(), StringAttr::new(OF_A_PLANE.into()));
            (comment.get_operation()).insert_before(scope.ctx(), sync.get_operation());
        }
    }
}

fn mended(source: &str) -> String {
    let mend = |line: &str| {
        let (name, value) = line
            .strip_prefix("let ")?
            .strip_suffix(';')?
            .split_once(" = ")?;
        strong_swap(name, value).or_else(|| wrapped_index(name, value))
    };
    (source
        .lines()
        .map(|line| mend(line).unwrap_or_else(|| line.into()) + "\n"))
    .collect()
}

/// A weak compare-and-swap may fail and still return the expected value, and CubeCL drops the flag that tells.
fn strong_swap(name: &str, value: &str) -> Option<String> {
    let swap = value.strip_suffix(".old_value")?;
    let expected = swap
        .strip_prefix("atomicCompareExchangeWeak(")?
        .split(", ")
        .nth(1)?;
    Some(format!(
        "var {name}_seen = {expected};
loop {{
let swap = {swap};
{name}_seen = swap.old_value;
if swap.exchanged || swap.old_value != {expected} {{ break; }}
}}
let {name} = {name}_seen;"
    ))
}

/// CubeCL folds indices in 64 bits, and WGSL refuses a literal that has wrapped around there.
fn wrapped_index(name: &str, value: &str) -> Option<String> {
    let index: u64 = value
        .strip_prefix("u32(")?
        .strip_suffix(')')?
        .parse()
        .ok()?;
    Some(format!("let {name} = u32({});", index as u32))
}
