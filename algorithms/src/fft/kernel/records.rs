//! What the host tells the kernel of each pass. Sizes are data, so one kernel serves all lengths, unless they are [`Fixed`].

use bytemuck::{Pod, Zeroable, bytes_of, cast_slice};
use gridstep_core::prelude::*;
use std::hash::{Hash, Hasher};
use std::mem::offset_of;
use std::sync::Arc;

/// The most stages of a pass: those of a tile of threes, forward and back.
pub(crate) const MOST_STAGES: usize = 16;

macro_rules! records {
    ($($(#[$about:meta])* $name:ident { $($(#[$meaning:meta])* $field:ident,)* })*) => {$(
        $(#[$about])*
        #[derive(CubeType, Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
        #[repr(C)]
        pub(crate) struct $name {
            $($(#[$meaning])* pub(crate) $field: u32,)*
        }

        #[cube]
        impl $name {
            pub(super) fn read(words: &[u32], at: usize) -> $name {
                $name { $($field: words[at + comptime!(offset_of!($name, $field) / 4)],)* }
            }

            pub(super) fn constant(#[comptime] own: $name) -> $name {
                $name { $($field: comptime!(own.$field).runtime(),)* }
            }
        }
    )*};
}

records! {
    /// A pass of butterflies. It transforms *columns* of points that lie a stride apart, and a tile
    /// is a few neighbouring columns.
    Columns {
        stages,
        count,
        len,
        from_stride,
        to_stride,
        /// The product of the later axes, and that of the earlier passes' lengths.
        inner,
        done,
        /// The packets of columns in a tile, and the points from each to the next in local memory.
        packets,
        pitch,
        /// The length of the axis in the source, if zeros are added to it, and in the destination, if it is cut. Else zero.
        from_len,
        to_len,
        /// Where the factors of the points that it loads are in the table, and those of the conjugates that it stores. Zero if there are none.
        from_chirp,
        to_chirp,
    }

    /// One level of butterflies.
    Stage {
        radix,
        /// The butterflies of a column.
        count,
        /// The length of the transforms that it combines, within the pass.
        done,
        /// Where its roots and their fourth powers are in the table. Zero if they are all one.
        roots,
        fourths,
        /// The same for a spectrum that its results are multiplied by.
        filter,
        /// The steps through the table: for a bin of this pass, and for one of the earlier passes,
        /// among the roots and in the filter.
        bin_step,
        root_step,
        filter_step,
        /// Lanes form a rectangle of packets by butterflies. These are its sides, and for each the
        /// shift that finds a lane's place.
        packet_lanes,
        packet_shift,
        butterfly_lanes,
        butterfly_shift,
    }

    /// A pass that makes each point from one or two others, and may change the length of an axis.
    Map {
        kind,
        count,
        from_len,
        to_len,
        inner,
        factors,
    }
}

// The kinds of a map.
/// Copies an axis of one point.
pub(crate) const COPY: u32 = 0;
/// Completes the spectrum of a real signal from its first half.
pub(crate) const MIRROR: u32 = 1;
/// From the spectrum of a real signal that was taken as pairs to its own, and back.
pub(crate) const UNTANGLE: u32 = 2;
pub(crate) const TANGLE: u32 = 3;

/// A map if it has no stages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Pass {
    pub(crate) columns: Columns,
    pub(crate) stages: [Stage; MOST_STAGES],
    pub(crate) map: Map,
}

/// The passes that a kernel is compiled for, if any. Their counts are those of one array of a batch.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Fixed(pub(crate) Arc<[Pass]>);

// Every launch hashes it, so the stages that a pass lacks are left out.
impl Hash for Fixed {
    fn hash<H: Hasher>(&self, state: &mut H) {
        for pass in &*self.0 {
            state.write(bytes_of(&pass.columns));
            state.write(cast_slice(&pass.stages[..pass.columns.stages as usize]));
            state.write(bytes_of(&pass.map));
        }
    }
}

pub(super) const PASS_WORDS: usize = size_of::<Pass>() / 4;
/// Its room in local memory. The tiles after it stay aligned, so that a point is one access.
pub(super) const RECORD_WORDS: usize = PASS_WORDS.next_multiple_of(4);
pub(super) const STAGE_WORDS: usize = size_of::<Stage>() / 4;
pub(super) const FIRST_STAGE: usize = offset_of!(Pass, stages) / 4;
pub(super) const MAP: usize = offset_of!(Pass, map) / 4;
