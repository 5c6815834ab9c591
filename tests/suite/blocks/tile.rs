//! Loads, stores, scans, reductions and sorts by one block.

use crate::harness::{Case, Outcome, tests};
use gridstep::blocks::sort::{BlockSort, Entry};
use gridstep::blocks::tile::{BlockExchange, Tile, load_striped, store_striped};
use gridstep::collective::{Max, Min, block_prefix_sum, block_reduce, block_scan};
use gridstep::prelude::*;

tests! {
    every_way: [tiles_are_loaded_and_stored, lanes_are_scanned_and_reduced, a_block_sorts_stably],
    once: [],
}

const ITEMS: usize = 3;

fn scrambled(len: usize) -> Vec<u32> {
    (0..len as u32)
        .map(|index| index.wrapping_mul(2_654_435_761) >> 24)
        .collect()
}

/// Adds to each value below `len` its place among a lane's items, striped in phase 0 and blocked in phase 1.
#[program]
fn number_items<G: Grid>(values: &mut [u32], len: usize, #[comptime] tile: Tile, at: &Step) {
    let first = at.block as usize * comptime!(tile.len());
    if at.phase == 0 {
        let mut items = Array::<u32>::new(ITEMS);
        load_striped::<u32>(
            &*values,
            0usize,
            len,
            first + G::lane(),
            items.as_mut_slice(),
            tile,
        );
        for item in 0..ITEMS {
            items[item] += 1000 * item as u32;
        }
        store_striped::<u32>(
            values,
            0usize,
            len,
            first + G::lane(),
            items.as_slice(),
            tile,
        );
    } else {
        let mut exchange = BlockExchange::<u32>::new::<G>(tile);
        exchange.load_striped::<G>(&*values, first, len, 0u32);
        G::block_sync();
        for item in 0..ITEMS {
            exchange.set(item, exchange.get(item) + 10_000 * item as u32);
        }
        G::block_sync();
        exchange.store_striped::<G>(values, first, len);
    }
}

fn tiles_are_loaded_and_stored(case: &Case) -> Outcome {
    let (lanes, shape) = (
        case.lanes() as usize,
        Shape::new(case.blocks(), case.lanes(), 2),
    );
    let start = scrambled(shape.blocks as usize * lanes * ITEMS);
    let job = NumberItems {
        values: &mut case.backend.upload(&start)?,
        len: start.len() - 2,
        tile: Tile {
            lanes,
            items: ITEMS,
            unrolls: case.is_gpu(),
        },
        shape,
    };
    case.backend.run(&job, &case.options())?;
    let added = |index| {
        usize::from(index < job.len) * (1000 * (index / lanes % ITEMS) + 10_000 * (index % ITEMS))
    };
    let right = start
        .iter()
        .enumerate()
        .map(|(index, value)| value + added(index) as u32);
    assert_eq!(job.values.download()?, Vec::from_iter(right));
    Ok(())
}

#[program]
fn combine<G: Grid>(values: &[u32], results: &mut [u32], at: &Step) {
    let own = at.block as usize * G::lanes() + G::lane();
    let (before, all) = block_prefix_sum::<G, u32>(values[own]);
    results[4 * own] = before;
    results[4 * own + 1] = all;
    results[4 * own + 2] = block_scan::<G, u32, Max>(values[own]);
    results[4 * own + 3] = block_reduce::<G, u32, Min>(values[own]);
}

fn lanes_are_scanned_and_reduced(case: &Case) -> Outcome {
    for lanes in [case.lanes(), case.limits().max_lanes.min(64)] {
        let values = scrambled((case.blocks() * lanes) as usize);
        let job = Combine {
            values: &case.backend.upload(&values)?,
            results: &mut case.backend.allocate(4 * values.len())?,
            shape: Shape::new(case.blocks(), lanes, 2),
        };
        case.backend.run(&job, &case.options())?;
        let of_lane = |block: &[u32], lane: usize| {
            let (greatest, least) = (
                block[..=lane].iter().max().unwrap(),
                block.iter().min().unwrap(),
            );
            [
                block[..lane].iter().sum(),
                block.iter().sum(),
                *greatest,
                *least,
            ]
        };
        let right = (values.chunks(lanes as usize))
            .flat_map(|block| (0..block.len()).flat_map(move |lane| of_lane(block, lane)));
        assert_eq!(job.results.download()?, Vec::from_iter(right));
    }
    Ok(())
}

const SLOTS: usize = 128;

#[program]
fn order<G: Grid>(keys: &[u32], indices: &mut [u32], at: &Step) {
    let (mut sort, first) = (BlockSort::<u32>::new::<G>(SLOTS), at.block as usize * SLOTS);
    for slot in at.alone().share::<G>(SLOTS) {
        sort.set(slot, &Entry::<u32>::new(keys[first + slot], slot as u32));
    }
    sort.sort::<G>(SLOTS, 7usize, false);
    for slot in at.alone().share::<G>(SLOTS) {
        indices[first + slot] = sort.get(slot).index;
    }
    G::block_sync();
}

fn a_block_sorts_stably(case: &Case) -> Outcome {
    let keys = Vec::from_iter(
        scrambled(case.blocks() as usize * SLOTS)
            .into_iter()
            .map(|key| key / 8),
    );
    let job = Order {
        keys: &case.backend.upload(&keys)?,
        indices: &mut case.backend.allocate(keys.len())?,
        shape: Shape::new(case.blocks(), case.lanes(), 2),
    };
    case.backend.run(&job, &case.options())?;
    for (keys, found) in keys
        .chunks(SLOTS)
        .zip(job.indices.download()?.chunks(SLOTS))
    {
        let mut right = Vec::from_iter(0..SLOTS as u32);
        right.sort_by_key(|&slot| keys[slot as usize]);
        assert_eq!(found, right);
    }
    Ok(())
}
