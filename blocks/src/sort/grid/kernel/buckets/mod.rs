//! A stable radix sort from the highest bits down, for blocks of one lane.
//!
//! A core moves values fastest inside its cache, and should move them few times. So the blocks first [split] a long row
//! into buckets that fit the cache, in two phases: each *span* of the row counts, and then moves its values. In a third, one block
//! sorts each bucket as a [piece]. A shorter row is a piece from the start, and takes one phase.

mod piece;
mod rank;
mod split;

pub(crate) use split::MAX_BUCKETS;

use super::PLANNED;
use crate::sort::{Key, Row, Tag, Tags, View, key_bits};
use gridstep_core::prelude::*;
use piece::{Homes, Pieces};
use split::Splitter;

/// The values whose digits are found at a time, so that vectors can do it.
const CHUNK: usize = 256;

#[program(job = Buckets, bounds = PLANNED)]
pub(crate) struct Args {
    view: View,
    /// Values and their tags, which move between two halves. Each has room for a row of every block, or for all rows if they are split.
    bits: &mut [Key],
    tags: &mut [Tag],
    half: usize,
    /// How many values each span has for each bucket.
    counts: &mut [u32],
    /// Of each row. With one bucket it is not split.
    buckets: usize,
    spans: usize,
}

/// A row, or a span of one.
#[derive(CubeType)]
struct Task {
    row: Row,
    span: usize,
}

#[cube]
impl Stateless for Args {
    type Args = Args;

    fn step<G: Grid>(args: &mut Args, at: &mut Step) {
        let (mut splitter, mut pieces) = (Splitter::new::<G>(), Pieces::new::<G>());
        let (tasks, blocks) = (args.view.rows * args.spans, at.blocks as usize);
        // Neighbouring rows may share a line of the cache.
        let each = (tasks - 1) / blocks + 1;
        let first = at.block as usize * each;
        for number in first..min(first + each, tasks) {
            let task = Task {
                row: args.view.row(number / args.spans),
                span: number % args.spans,
            };
            let mut home = task.row.number * args.view.len;
            if args.buckets > 1 && at.phase < 2 {
                splitter.count_or_move(args, &task, home, at.phase == 1);
            } else {
                let mut start = 0usize;
                if args.buckets == 1 {
                    home = at.block as usize * args.view.len;
                    copy_row(args, &task.row, home);
                    pieces.push(start, task.row.len);
                } else {
                    start = splitter.own_buckets(&*args, &task, &mut pieces);
                }
                let homes = Homes {
                    first: home,
                    second: args.half + home + start,
                };
                pieces.sort(args, &task.row, &homes);
            }
        }
    }
}

#[cube]
fn copy_row(args: &mut Args, row: &Row, home: usize) {
    args.view
        .copy_bits(row, 0usize, row.len, &mut args.bits, home);
    if comptime!(args.view.tags != Tags::None) {
        for index in 0..row.len {
            args.tags[home + index] = args.view.tag(row, index);
        }
    }
}

/// By how many bits to shift numbers up to `most`, so that they keep only `bits`.
#[cube]
fn shift_for(most: Key, bits: u32) -> Key {
    let all = key_bits::<Key>();
    let used = all - most.leading_zeros();
    Key::cast_from(used - min(used, bits))
}

#[cube]
fn log2(count: usize) -> u32 {
    31 - (count as u32).leading_zeros()
}
