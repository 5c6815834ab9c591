//! Passes of butterflies, in Stockham's order.

use super::butterfly::{transform, twiddled};
use super::copy;
use super::layout::Layout;
use super::memory::Memory;
use super::packet::{Packet, Run, Work};
use super::points::{Part, Points, points, set_points};
use super::records::{Columns, FIRST_STAGE, Pass, STAGE_WORDS, Stage};
use gridstep_blocks::tile::lane_with;
use gridstep_core::prelude::*;

/// On a GPU, the first stage of a tile reads device memory and the last writes it. The others stay on chip.
#[cube]
pub(super) fn run<G: Grid>(
    memory: &mut Memory,
    tiles: &mut [Part],
    record: &[u32],
    columns: &Columns,
    at: &Step,
    #[comptime] layout: Layout,
) {
    let width = comptime!(layout.width as u32);
    let tile = columns.packets * width;
    for first_column in range_stepped(at.block * tile, columns.count, at.blocks * tile) {
        let packets = min(
            columns.packets,
            (columns.count - first_column + width - 1) / width,
        );
        let mut work = Work {
            phase: at.phase,
            nth: 0u32,
            first_column,
            packets,
            layout,
        };
        if comptime!(layout.copies()) {
            copy::tile::<G>(memory, tiles, columns, &work, true);
        }
        for nth in 0..columns.stages {
            let stage = Stage::read(record, FIRST_STAGE + nth as usize * STAGE_WORDS);
            work.nth = nth;
            #[unroll]
            for choice in 0..comptime!(layout.all_radices().len()) {
                let radix = comptime!(layout.all_radices()[choice]);
                if stage.radix == comptime!(radix as u32) {
                    run_stage::<G>(memory, tiles, columns, &stage, &work, radix);
                }
            }
            G::block_sync();
        }
        if comptime!(layout.copies()) {
            copy::tile::<G>(memory, tiles, columns, &work, false);
        }
    }
}

/// The same with constants for all sizes. Loops over a lane's butterflies unroll, so their loads overlap.
#[cube]
pub(super) fn run_fixed<G: Grid>(
    memory: &mut Memory,
    tiles: &mut [Part],
    batch: u32,
    at: &Step,
    #[comptime] pass: Pass,
    #[comptime] layout: Layout,
) {
    let mut columns = Columns::constant(comptime!(pass.columns));
    columns.count *= batch;
    let packets = comptime!(pass.columns.packets);
    for first_column in range_stepped(at.block * packets, columns.count, at.blocks * packets) {
        #[unroll]
        for nth in 0..comptime!(pass.columns.stages as usize) {
            let own = comptime!(pass.stages[nth]);
            let stage = Stage::constant(own);
            let work = Work {
                phase: at.phase,
                nth: comptime!(nth as u32).runtime(),
                first_column,
                packets: packets.runtime(),
                layout,
            };
            let lane = lane_with::<G>(first_column);
            let (first_packet, first_butterfly) = corner(&stage, lane as u32);
            #[unroll]
            for across in 0..comptime!(packets.div_ceil(own.packet_lanes)) {
                let place = first_packet + across * stage.packet_lanes;
                let packet = Packet::new(&columns, &work, place);
                #[unroll]
                for down in 0..comptime!(own.count.div_ceil(own.butterfly_lanes)) {
                    let number = first_butterfly + down * stage.butterfly_lanes;
                    if place < packets && number < stage.count {
                        let radix = comptime!(own.radix as usize);
                        butterfly::<G>(
                            memory, tiles, &columns, &stage, &work, &packet, number, radix,
                        );
                    }
                }
            }
            G::block_sync();
        }
    }
}

/// The first packet and the first butterfly of this lane.
#[cube]
fn corner(stage: &Stage, lane: u32) -> (u32, u32) {
    (
        (lane >> stage.packet_shift) & (stage.packet_lanes - 1),
        (lane >> stage.butterfly_shift) & (stage.butterfly_lanes - 1),
    )
}

#[cube]
fn run_stage<G: Grid>(
    memory: &mut Memory,
    tiles: &mut [Part],
    columns: &Columns,
    stage: &Stage,
    work: &Work,
    #[comptime] radix: usize,
) {
    let (first_packet, first_butterfly) = corner(stage, G::lane() as u32);
    for place in range_stepped(first_packet, work.packets, stage.packet_lanes) {
        let packet = Packet::new(columns, work, place);
        for number in range_stepped(first_butterfly, stage.count, stage.butterfly_lanes) {
            butterfly::<G>(memory, tiles, columns, stage, work, &packet, number, radix);
        }
    }
}

#[cube]
#[allow(clippy::too_many_arguments, reason = "one is fixed at compile time")]
fn butterfly<G: Grid>(
    memory: &mut Memory,
    tiles: &mut [Part],
    columns: &Columns,
    stage: &Stage,
    work: &Work,
    packet: &Packet,
    number: u32,
    #[comptime] radix: usize,
) {
    let layout = comptime!(work.layout);
    let mut parts = G::private::<Part>(comptime!(2 * radix));
    let mut filter = G::private::<Part>(comptime!(2 * radix));
    let (source, destination) = (
        packet.local_start(work.nth + 1),
        packet.local_start(work.nth),
    );
    let bin = number % stage.done;
    let from = Run {
        first: number,
        step: stage.count,
        len: radix,
        is_even: comptime!(layout.is_even()),
    };
    let to = Run {
        first: (number - bin) * radix as u32 + bin,
        step: stage.done,
        len: radix,
        is_even: comptime!(layout.is_even()),
    };
    // The twiddles are loaded before the points, so that the latencies overlap.
    let entry = bin * stage.bin_step;
    let root = packet.look_up(&*memory, stage.roots + entry, stage.root_step);
    let fourth = packet.look_up(&*memory, stage.fourths + entry, stage.root_step);
    if stage.filter > 0 {
        #[unroll(layout.unrolls)]
        for nth in 0..radix {
            let first = stage.filter + (to.first + nth as u32 * to.step) * stage.bin_step;
            let factor = packet.look_up(&*memory, first, stage.filter_step);
            set_points(&mut filter, nth, &factor);
        }
    }
    if comptime!(layout.copies()) {
        load_local(&*tiles, source, &from, &mut parts);
    } else if work.nth == 0 {
        packet.load(&*memory, work.phase, &from, &mut parts, false);
    } else {
        load_local(&*tiles, source, &from, &mut parts);
    }
    if stage.roots > 0 {
        let products = twiddled(&all_points(&parts, radix), &root, &fourth);
        set_all_points(&mut parts, &products);
    }
    let bins = transform(&all_points(&parts, radix));
    set_all_points(&mut parts, &bins);
    if stage.filter > 0 {
        #[unroll(layout.unrolls)]
        for nth in 0..radix {
            let product = points(&parts, nth).times(&points(&filter, nth));
            // The forward stages that follow then make an inverse.
            parts[2 * nth] = product.re;
            parts[2 * nth + 1] = -product.im;
        }
    }
    if comptime!(layout.copies()) {
        store_local(tiles, destination, &to, &parts);
    } else if work.nth + 1 == columns.stages {
        packet.store(memory, work.phase, &to, &mut parts, false);
    } else {
        store_local(tiles, destination, &to, &parts);
    }
}

#[cube]
pub(super) fn load_local(tiles: &[Part], start: u32, run: &Run, parts: &mut [Part]) {
    #[unroll]
    for nth in 0..comptime!(run.len) {
        let at = run.local(start, nth);
        parts[2 * nth] = tiles[at];
        parts[2 * nth + 1] = tiles[at + 1];
    }
}

#[cube]
pub(super) fn store_local(tiles: &mut [Part], start: u32, run: &Run, parts: &[Part]) {
    #[unroll]
    for nth in 0..comptime!(run.len) {
        let at = run.local(start, nth);
        tiles[at] = parts[2 * nth];
        tiles[at + 1] = parts[2 * nth + 1];
    }
}

#[cube]
fn all_points(parts: &[Part], #[comptime] radix: usize) -> Sequence<Points> {
    let mut all = Sequence::<Points>::new();
    #[unroll]
    for nth in 0..radix {
        all.push(points(parts, nth));
    }
    all
}

#[cube]
fn set_all_points(parts: &mut [Part], all: &Sequence<Points>) {
    #[unroll]
    for nth in 0..all.len() {
        set_points(parts, nth, &all[nth]);
    }
}
