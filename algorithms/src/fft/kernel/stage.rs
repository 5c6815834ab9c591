//! Passes of butterflies, in Stockham's order.

use super::butterfly::{transform, twiddled};
use super::copy;
use super::layout::{Layout, RADICES};
use super::memory::Memory;
use super::packet::{Packet, Run};
use super::points::{Part, Points};
use super::records::{Columns, FIRST_STAGE, STAGE_WORDS, Stage};
use gridstep_core::prelude::*;

/// A stage of a tile.
#[derive(CubeType)]
struct Work {
    phase: u32,
    /// The stage's place in its pass.
    nth: u32,
    first_column: u32,
    packets: u32,
    #[cube(comptime)]
    layout: Layout,
}

/// On a GPU, the first stage of a tile reads device memory and the last writes it. The others stay on chip.
#[cube]
pub(super) fn run<G: Grid>(
    memory: &mut Memory,
    record: &[u32],
    columns: &Columns,
    at: &Step,
    #[comptime] layout: Layout,
) {
    let mut tiles = G::local::<Part>(comptime!(4 * layout.room()));
    let width = comptime!(layout.width as u32);
    let tile = columns.packets * width;
    for first_column in range_stepped(at.block * tile, columns.count, at.blocks * tile) {
        let packets = min(
            columns.packets,
            (columns.count - first_column + width - 1) / width,
        );
        let own = (at.phase, first_column, packets);
        if comptime!(layout.copies()) {
            copy::tile::<G>(memory, &mut tiles, columns, own, true, layout);
        }
        for nth in 0..columns.stages {
            let stage = Stage::read(record, FIRST_STAGE + nth as usize * STAGE_WORDS);
            let work = Work {
                phase: at.phase,
                nth,
                first_column,
                packets,
                layout,
            };
            #[unroll]
            for choice in 0..comptime!(layout.radices) {
                let radix = comptime!(RADICES[choice]);
                if stage.radix == comptime!(radix as u32) {
                    run_stage::<G>(memory, &mut tiles, columns, &stage, &work, radix);
                }
            }
            G::block_sync();
        }
        if comptime!(layout.copies()) {
            copy::tile::<G>(memory, &mut tiles, columns, own, false, layout);
        }
    }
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
    let layout = comptime!(work.layout);
    let (room, width) = comptime!((layout.room() as u32, layout.width as u32));
    let mut parts = G::private::<Part>(comptime!(2 * radix));
    let mut filter = G::private::<Part>(comptime!(2 * radix));
    let lane = G::lane() as u32;
    let first_packet = (lane >> stage.packet_shift) & (stage.packet_lanes - 1);
    let first_butterfly = (lane >> stage.butterfly_shift) & (stage.butterfly_lanes - 1);
    for own in range_stepped(first_packet, work.packets, stage.packet_lanes) {
        let packet = Packet::new(columns, work.nth, work.first_column + own * width, layout);
        let source = (work.nth + 1) % 2 * room + own * columns.pitch;
        let destination = work.nth % 2 * room + own * columns.pitch;
        for butterfly in range_stepped(first_butterfly, stage.count, stage.butterfly_lanes) {
            let bin = butterfly % stage.done;
            let from = Run {
                first: butterfly,
                step: stage.count,
                len: radix,
            };
            let to = Run {
                first: (butterfly - bin) * radix as u32 + bin,
                step: stage.done,
                len: radix,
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
                packet.load(&*memory, columns, work.phase, &from, &mut parts, false);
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
                packet.store(memory, columns, work.phase, &to, &parts, false);
            } else {
                store_local(tiles, destination, &to, &parts);
            }
        }
    }
}

#[cube]
fn load_local(tiles: &[Part], start: u32, run: &Run, parts: &mut [Part]) {
    #[unroll]
    for nth in 0..comptime!(run.len) {
        let at = run.local(start, nth);
        parts[2 * nth] = tiles[at];
        parts[2 * nth + 1] = tiles[at + 1];
    }
}

#[cube]
fn store_local(tiles: &mut [Part], start: u32, run: &Run, parts: &[Part]) {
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

#[cube]
fn set_points(parts: &mut [Part], nth: usize, points: &Points) {
    parts[2 * nth] = points.re;
    parts[2 * nth + 1] = points.im;
}

#[cube]
fn points(parts: &[Part], nth: usize) -> Points {
    Points {
        re: parts[2 * nth],
        im: parts[2 * nth + 1],
    }
}
