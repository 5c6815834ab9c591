//! Shuffles by all lanes of a plane.
//!
//! On CUDA, CubeCL's cover only the lanes that happen to be together. Lanes that have parted, in the caller's loop or in an
//! operator's branch, need not meet again by themselves.

use crate::math::Shortcuts;
use cubecl::ir::ContextExt;
use cubecl::prelude::*;

/// The word of another lane of the plane. All of the plane's lanes must call it, which lets it be faster than `plane_shuffle`.
///
/// After a branch or a loop in which they may have parted, call `sync_plane` first.
#[cube]
#[allow(unused_variables)]
pub fn shuffle_word(word: u32, lane: u32) -> u32 {
    intrinsic!(|scope| {
        let own = scope.ctx().aux_ty::<Shortcuts>().shuffle;
        // Assembly would take a variable's address for its value.
        let [word, lane] = [word, lane].map(|own| own.read_value(scope).into());
        own.unwrap_or(plane_shuffle::expand::<u32>)(scope, word, lane)
    })
}

/// Waits for the plane, and gives the word of the lane so far below. Without one, the word is unspecified.
#[cube]
#[allow(unused_variables)]
pub(super) fn shuffle_word_up(word: u32, distance: u32) -> u32 {
    intrinsic!(|scope| {
        let own = scope.ctx().aux_ty::<Shortcuts>().shuffle_up;
        let [word, distance] = [word, distance].map(|own| own.read_value(scope).into());
        own.unwrap_or(synced_shuffle_up::expand)(scope, word, distance)
    })
}

#[cube]
fn synced_shuffle_up(word: u32, distance: u32) -> u32 {
    sync_plane();
    plane_shuffle_up(word, distance)
}
