//! Rewrites what some of CubeCL's compilers would get wrong.

mod casts;
mod flags;
mod loops;
mod ones;
pub(crate) mod planes;

use crate::grid::Setting;
use cubecl::ir::ContextExt;
use cubecl::prelude::*;

/// Repairs all of the kernel that has been expanded so far. `unknown` is any number that no compiler knows.
#[cube]
#[allow(unused_variables)]
pub(crate) fn repair(unknown: u32) {
    intrinsic!(|scope| {
        let setting = *scope.ctx().aux_ty::<Setting>();
        if setting.planes_are_parts && setting.plane_lanes > 1 {
            planes::keep_apart(scope, setting.plane_lanes as u32);
        }
        ones::set_apart(scope);
        casts::isolate_changes_of_sign(scope);
        flags::compare_as_integers(scope);
        loops::end_bodies_once(scope);
        if setting.is_spirv {
            loops::hide_carried_constants(scope, unknown);
        }
    })
}
