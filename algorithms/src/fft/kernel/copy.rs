//! Copies of a tile from and to device memory, for a core.
//!
//! A butterfly's points are a power of two apart, and so push each other out of the first cache. A copy goes through each column in order.

use super::layout::Layout;
use super::memory::Memory;
use super::packet::{Packet, Run};
use super::points::Part;
use super::records::Columns;
use gridstep_core::prelude::*;

/// To where the first stage reads, or from where the last one has written.
#[cube]
pub(super) fn tile<G: Grid>(
    memory: &mut Memory,
    tiles: &mut [Part],
    columns: &Columns,
    work: (u32, u32, u32),
    #[comptime] loads: bool,
    #[comptime] layout: Layout,
) {
    let (phase, first_column, packets) = work;
    let (room, width) = comptime!((layout.room() as u32, layout.width as u32));
    let stage = select(loads, 0u32, columns.stages - 1);
    for own in 0..packets {
        let packet = Packet::new(columns, stage, first_column + own * width, layout);
        let start = select(loads, 1u32, stage % 2) * room + own * columns.pitch;
        if packet.is_dense(loads) {
            column::<G>(memory, tiles, columns, &packet, (phase, start), loads, true);
        } else {
            column::<G>(
                memory,
                tiles,
                columns,
                &packet,
                (phase, start),
                loads,
                false,
            );
        }
    }
}

#[cube]
fn column<G: Grid>(
    memory: &mut Memory,
    tiles: &mut [Part],
    columns: &Columns,
    packet: &Packet,
    place: (u32, u32),
    #[comptime] loads: bool,
    #[comptime] is_dense: bool,
) {
    let (phase, start) = place;
    let mut parts = G::private::<Part>(2usize);
    for first in 0..columns.len {
        let run = Run {
            first,
            step: 0u32,
            len: 1usize,
        };
        let at = run.local(start, 0usize);
        if comptime!(loads) {
            packet.load(&*memory, columns, phase, &run, &mut parts, is_dense);
            tiles[at] = parts[0];
            tiles[at + 1] = parts[1];
        } else {
            parts[0] = tiles[at];
            parts[1] = tiles[at + 1];
            packet.store(memory, columns, phase, &run, &parts, is_dense);
        }
    }
}
