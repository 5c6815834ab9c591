//! The search where no weight is negative. Without weights it is breadth first.
//!
//! Distances fall into buckets. Vertices up to the current bucket are *near*, and their arcs are relaxed phase
//! after phase until none improves. The others wait in the *far* frontier, which is then split at a later bucket.

use super::arcs::Arcs;
use super::passes::go_on;
use super::{Key, Length, constants};
use gridstep_blocks::frontier::Frontier;
use gridstep_core::prelude::*;
use gridstep_core::racy;

#[program]
pub(crate) fn near_far<G: Grid>(
    arcs: &Arcs,
    sources: &[u32],
    keys: &mut [Atomic<Key>],
    /// The last phase in which each vertex was pushed as near.
    stamps: &mut [Atomic<u32>],
    status: &mut [Atomic<u32>],
    scale: f32,
    phases: u32,
    #[resident] near: &mut Frontier,
    #[resident] far: &mut Frontier,
    #[state] bucket: &mut u32,
    /// The buckets that the last split went on by, if it found nothing near.
    #[state]
    stride: &mut u32,
    at: &mut Step,
) {
    let unit = arcs.constants[constants::UNIT];
    if at.phase == 0 || !near.is_empty() || !far.is_empty() {
        go_on(&*status, phases, at);
    }
    if at.phase == 0 {
        for nth in at.share::<G>(sources.len()) {
            if arcs.start_at(&*keys, &*status, sources[nth]) {
                let (first, end) = arcs.of(sources[nth]);
                near.push(sources[nth], first, end);
            }
        }
    } else if !near.is_empty() {
        *stride = 0u32;
        for (vertex, arc) in near.drain::<G>(at) {
            let target = arcs.targets[arc as usize];
            let length = arcs.length_of(racy::peek::<Key>(&*keys, vertex as usize))
                + arcs.weight(arc as usize);
            let (is_shorter, is_first) = arcs.relax(&*keys, &*status, target, length);
            if is_shorter {
                let (first, end) = arcs.of(target);
                if comptime!(!arcs.encoded.is_weighted) {
                    near.push(target, first, end);
                } else if bucket_of(length, unit, scale) <= *bucket {
                    if stamps[target as usize].fetch_max(at.phase) < at.phase {
                        near.push(target, first, end);
                    }
                } else if is_first && end > first {
                    far.push(target, 0u32, 1u32);
                }
            }
        }
    } else if comptime!(arcs.encoded.is_weighted) {
        // Doubling crosses a long gap in few phases.
        let done = *bucket;
        *stride = clamp(*stride * 2, 1u32, 1u32 << 30u32);
        *bucket = min(done + *stride, LAST_BUCKET);
        for (vertex, _item) in far.drain::<G>(at) {
            let (first, end) = arcs.of(vertex);
            let own = bucket_of(
                arcs.length_of(racy::peek::<Key>(&*keys, vertex as usize)),
                unit,
                scale,
            );
            if own > *bucket {
                far.push(vertex, 0u32, 1u32);
            } else if own > done {
                near.push(vertex, first, end);
            }
        }
    }
}

const LAST_BUCKET: u32 = 1 << 31;

#[cube]
fn bucket_of(length: Length, unit: Length, scale: f32) -> u32 {
    u32::cast_from(min(
        f32::cast_from(length * unit) * scale,
        LAST_BUCKET as f32,
    ))
}
