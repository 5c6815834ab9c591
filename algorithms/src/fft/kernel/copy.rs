//! Copies of a tile from and to device memory, for a core.
//!
//! A butterfly's points are a power of two apart, and so push each other out of the first cache. A copy goes through each column in order.

use super::memory::Memory;
use super::packet::{Packet, Run, Work};
use super::points::Part;
use super::records::Columns;
use super::stage::{load_local, store_local};
use gridstep_core::prelude::*;

/// To where the first stage reads, or from where the last one has written.
#[cube]
pub(super) fn tile<G: Grid>(
    memory: &mut Memory,
    tiles: &mut [Part],
    columns: &Columns,
    work: &Work,
    #[comptime] loads: bool,
) {
    for place in 0..work.packets {
        let packet = Packet::new(columns, work, place);
        if packet.is_dense(loads) {
            column::<G>(memory, tiles, columns, work, &packet, loads, true);
        } else {
            column::<G>(memory, tiles, columns, work, &packet, loads, false);
        }
    }
}

#[cube]
fn column<G: Grid>(
    memory: &mut Memory,
    tiles: &mut [Part],
    columns: &Columns,
    work: &Work,
    packet: &Packet,
    #[comptime] loads: bool,
    #[comptime] is_dense: bool,
) {
    let start = packet.local_start(work.nth + comptime!(u32::from(loads)));
    let mut parts = G::private::<Part>(2usize);
    for first in 0..columns.len {
        let run = Run {
            first,
            step: 0u32,
            len: 1usize,
            is_even: false,
        };
        if comptime!(loads) {
            packet.load(&*memory, work.phase, &run, &mut parts, is_dense);
            store_local(tiles, start, &run, &parts);
        } else {
            load_local(&*tiles, start, &run, &mut parts);
            packet.store(memory, work.phase, &run, &mut parts, is_dense);
        }
    }
}
