//! Rewrites what some of CubeCL's compilers would get wrong.

mod casts;
mod flags;
mod loops;
mod ones;

use crate::grid::Setting;
use cubecl::ir::ContextExt;
use cubecl::prelude::*;

/// Repairs all of the kernel that has been expanded so far. `unknown` is any number that no compiler knows.
#[cube]
#[allow(unused_variables)]
pub(crate) fn repair(unknown: u32) {
    intrinsic!(|scope| {
        ones::set_apart(scope);
        casts::isolate_changes_of_sign(scope);
        flags::compare_as_integers(scope);
        loops::end_bodies_once(scope);
        if scope.ctx().aux_ty::<Setting>().is_spirv {
            loops::hide_carried_constants(scope, unknown);
        }
    })
}
