//! Some values combined, or none. An operator need not have an identity, so a lane with none borrows a value.

use super::shuffle::shuffle_word;
use super::{Operator, Sum, block_reduce};
use crate::Grid;
use cubecl::prelude::*;
use std::any::TypeId;

/// A word of a slot has a part of the value, and room for marks.
const PART_BITS: u32 = 16;
const PART: u32 = (1 << PART_BITS) - 1;
const IS_SOME: u32 = 1 << PART_BITS;
pub(super) const FREE_MARK: u32 = IS_SOME << 1;

/// The words of a value of so many bytes.
pub(super) const fn words(bytes: usize) -> usize {
    8 * bytes / PART_BITS as usize
}

#[derive(CubeType)]
pub(super) struct Partial<T: Numeric> {
    pub(super) value: T,
    pub(super) is_some: bool,
}

/// The planes of a block, if one of them can combine the shares of all. Otherwise zero.
#[cube]
pub(super) fn by_planes<G: Grid>() -> comptime_type!(usize) {
    let (lanes, plane) = (G::lanes(), G::plane_lanes());
    comptime!(match (2..=32).contains(&plane) && lanes <= plane * plane {
        true => lanes / plane,
        false => 0,
    })
}

#[cube]
impl<T: Numeric> Partial<T> {
    pub(super) fn none() -> Partial<T> {
        Partial::<T> {
            value: T::from_int(0),
            is_some: false,
        }
    }

    pub(super) fn add<Op: Operator>(&mut self, value: T, counts: bool) {
        let combined = select(self.is_some, Op::combine::<T>(self.value, value), value);
        self.value = select(counts, combined, self.value);
        self.is_some = self.is_some || counts;
    }

    /// Those of all lanes of a plane.
    pub(super) fn of_plane<G: Grid, Op: Operator>(&self) -> Partial<T> {
        let lanes = G::plane_lanes();
        sync_plane();
        let members = plane_ballot(self.is_some).extract(0usize);
        let mut member = self.value;
        if comptime!(TypeId::of::<Op>() != TypeId::of::<Sum>()) {
            member = shuffled::<T>(self.value, max(u32::find_first_set(members), 1u32) - 1);
        }
        let mut value = select(self.is_some, self.value, Op::neutral::<T>(member));
        #[unroll]
        for level in 0..comptime!(lanes.ilog2() as usize) {
            let other = (G::lane() % lanes) as u32 ^ comptime!(1u32 << level);
            value = Op::combine::<T>(value, shuffled::<T>(value, other));
            // The operator may have a branch.
            sync_plane();
        }
        Partial::<T> {
            value,
            is_some: members != 0,
        }
    }

    /// Those of all lanes of a block.
    pub(super) fn of_block<G: Grid, Op: Operator>(&self) -> Partial<T> {
        let (mut flag, mut member) = (G::local::<u32>(1usize), G::local::<T>(1usize));
        G::block_sync();
        if G::lane() == 0 {
            flag[0] = 0u32;
        }
        G::block_sync();
        if self.is_some {
            flag[0] = 1u32;
            member[0] = self.value;
        }
        G::block_sync();
        let (is_some, mut value) = (flag[0] != 0, T::from_int(0));
        if is_some {
            let own = select(self.is_some, self.value, Op::neutral::<T>(member[0]));
            value = block_reduce::<G, T, Op>(own);
        }
        Partial::<T> { value, is_some }
    }

    /// The `nth` of its [`words`], with these further bits.
    pub(super) fn word(&self, #[comptime] nth: usize, marks: u32) -> u32 {
        let shift = comptime!(PART_BITS * nth as u32);
        let part = if comptime!(size_of::<T>() == 8) {
            u32::cast_from(u64::reinterpret(self.value) >> comptime!(u64::from(shift)))
        } else {
            u32::reinterpret(self.value) >> shift
        };
        part & PART | select(self.is_some, IS_SOME, 0u32) | marks
    }

    pub(super) fn of_words(words: &Sequence<u32>, #[comptime] first: usize) -> Partial<T> {
        let low = words[first] & PART | words[comptime!(first + 1)] << PART_BITS;
        let value = if comptime!(size_of::<T>() == 8) {
            joined::<T>(
                low,
                words[comptime!(first + 2)] & PART | words[comptime!(first + 3)] << PART_BITS,
            )
        } else {
            T::reinterpret(low)
        };
        Partial::<T> {
            value,
            is_some: words[first] & IS_SOME != 0,
        }
    }
}

/// Vulkan shuffles only single words for certain.
#[cube]
fn shuffled<T: Numeric>(value: T, lane: u32) -> T {
    if comptime!(size_of::<T>() == 8) {
        let bits = u64::reinterpret(value);
        let low = shuffle_word(u32::cast_from(bits), lane);
        joined::<T>(low, shuffle_word(u32::cast_from(bits >> 32), lane))
    } else {
        T::reinterpret(shuffle_word(u32::reinterpret(value), lane))
    }
}

#[cube]
fn joined<T: Numeric>(low: u32, high: u32) -> T {
    T::reinterpret(u64::cast_from(low) | (u64::cast_from(high) << 32))
}
