//! The numbers, the tile and the blocks of a list, as plain values.

use super::kernel::Tile;
use super::policy::POLICY;
use crate::knapsack::device::Device;
use crate::knapsack::item::{Item, total_profit, total_weight};
use cubecl::ir::ElemType;
use cubecl::prelude::Scalar;
use gridstep_blocks::Occupancy;
use gridstep_core::Limits;

/// The most segments of a list.
const SEGMENTS: usize = 1024;
/// Where the driver limits loops, the most tiles of a block in a step.
const SAFE_TILES: usize = 64;
/// A list that is full gets about so many times the room.
const GROWTH: usize = 4;
/// While its room is below this, it skips a size.
const SHORT_ROOM: usize = 1 << 18;

/// How the device holds a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Format {
    /// Of 32 bits: one, two or four.
    pub(super) words: usize,
    words_in_a_limb: usize,
}

impl Format {
    /// For any sum of these items.
    pub(super) fn of(items: &[Item], limits: &Limits) -> Self {
        // Profits count from one in each of two lists, and the greatest weight ends a tile.
        let bits = (total_weight(items).max(total_profit(items)) + 3).ilog2() + 1;
        let words = (bits.div_ceil(u32::BITS) as usize).next_power_of_two();
        Self {
            words,
            words_in_a_limb: words.min(if limits.has_native_int64() { 2 } else { 1 }),
        }
    }

    pub(super) fn limb(self) -> ElemType {
        match self.words_in_a_limb {
            1 => u32::elem_type_native(),
            _ => u64::elem_type_native(),
        }
    }

    pub(super) fn limbs(self) -> usize {
        self.words / self.words_in_a_limb
    }

    /// A weight, a profit and a tag.
    pub(super) fn state_bytes(self) -> u64 {
        8 * self.words as u64 + 8
    }

    pub(super) fn encode(self, numbers: &[u128]) -> Vec<u32> {
        let mut words = Vec::with_capacity(numbers.len() * self.words);
        for number in numbers {
            words.extend((0..self.words).map(|word| (number >> (32 * word)) as u32));
        }
        words
    }

    pub(super) fn decode(self, words: &[u32]) -> Vec<u128> {
        let join = |words: &[u32]| {
            (words.iter().rev()).fold(0, |high, &word| high << 32 | u128::from(word))
        };
        words.chunks(self.words).map(join).collect()
    }
}

/// The segments of a list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Layout {
    pub(super) blocks: usize,
    pub(super) stride: usize,
}

impl Layout {
    pub(super) fn room(self) -> usize {
        self.blocks * self.stride
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Plan {
    pub(super) format: Format,
    pub(super) tile: Tile,
    pub(super) at_once: usize,
    most_blocks: usize,
    first_room: usize,
    most_room: usize,
}

impl Plan {
    pub(super) fn new(device: &Device, items: &[Item]) -> Self {
        let (limits, policy) = (&device.limits, POLICY.of(&device.limits));
        let (format, occupancy) = (
            Format::of(items, limits),
            Occupancy::new(limits, &device.options.run),
        );
        let tile_of = |&(lanes, run): &(usize, usize)| Tile {
            lanes: occupancy.lanes(lanes),
            run,
            segments: SEGMENTS,
        };
        let local_bytes = |tile: &Tile| tile.local_bytes(4 * format.words);
        let mut tiles = policy.tiles.iter().map(tile_of);
        let tile = (tiles.find(|tile| local_bytes(tile) <= limits.local_bytes))
            .unwrap_or(tile_of(&(1, 1)));
        let at_once = (limits.local_bytes / local_bytes(&tile)).clamp(1, policy.at_once);
        let (most_blocks, safe_room) = match limits.loop_turns {
            Some(_) => (SEGMENTS, SEGMENTS * SAFE_TILES * tile.len() / 2),
            None => (occupancy.blocks(at_once, 0).min(SEGMENTS), usize::MAX),
        };

        // The largest lists are made while those of the size before are still there.
        let bytes = limits.memory_bytes as f64 * policy.memory_share / (1.0 + 1.0 / GROWTH as f64);
        let words = (limits.buffer_bytes / 4).min(u32::MAX.into());
        let most_room =
            (bytes as u64 / format.state_bytes()).min(words / format.words.max(2) as u64) / 2;
        Self {
            format,
            tile,
            at_once,
            most_blocks,
            first_room: policy.first_room,
            most_room: (most_room as usize).min(safe_room).max(2),
        }
    }

    pub(super) fn first_layout(&self) -> Layout {
        self.layout(self.first_room.min(self.most_room))
    }

    /// The next larger one. Sizes are counted down from the largest, so that it can be reached.
    pub(super) fn layout_after(&self, full: Layout) -> Option<Layout> {
        let least = full.room()
            * if full.room() < SHORT_ROOM {
                2 * GROWTH
            } else {
                2
            };
        let rooms = std::iter::successors(Some(self.most_room), |room| Some(room / GROWTH));
        let room = rooms.take_while(|&room| room >= least).last();
        Some(self.layout(room.unwrap_or(self.most_room))).filter(|next| next.room() > full.room())
    }

    /// The bytes of a list and of the next.
    pub(super) fn bytes(&self, layout: Layout) -> u64 {
        2 * layout.room() as u64 * self.format.state_bytes()
    }

    /// The blocks for work on so many states.
    pub(super) fn blocks(&self, states: usize) -> usize {
        match states <= self.first_room {
            true => 1,
            false => states.div_ceil(self.tile.len()).min(self.most_blocks),
        }
    }

    fn layout(&self, room: usize) -> Layout {
        let blocks = self.blocks(room);
        Layout {
            blocks,
            stride: room / blocks,
        }
    }
}
