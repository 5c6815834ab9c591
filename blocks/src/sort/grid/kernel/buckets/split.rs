//! Splits a long row into buckets of about equal size.
//!
//! A sample gives the range of the keys, which is cut into many equal *bins*. Neighbouring bins make a bucket as soon as they hold
//! their share of the sample. Every span takes the same sample, and so needs no phase to learn of it.

use super::piece::Pieces;
use super::{Args, CHUNK, Task, log2, shift_for};
use crate::sort::{Key, Row, Tags, last_key};
use gridstep_core::order::unsigned;
use gridstep_core::prelude::*;

/// A core that writes to more places at once loses track of their pages.
pub(crate) const MAX_BUCKETS: usize = 1024;
const BINS_OF_BUCKET: usize = 64;
const SAMPLES_OF_BUCKET: usize = 8;
/// The range is what all of so many parts of the sample cover, which leaves rare outliers out.
const PARTS: usize = 4;

#[derive(CubeType)]
pub(super) struct Splitter {
    sample: Box<[Key]>,
    bucket_of_bin: Box<[u32]>,
    /// For each bucket, its values in all spans.
    totals: Box<[u32]>,
    /// Those in this span, or where its next one goes.
    places: Box<[u32]>,
    bits: Box<[Key]>,
    bins: Box<[u32]>,
}

#[cube]
impl Splitter {
    pub(super) fn new<G: Grid>() -> Splitter {
        Splitter {
            sample: G::private::<Key>(comptime!(MAX_BUCKETS * SAMPLES_OF_BUCKET)),
            bucket_of_bin: G::private::<u32>(comptime!(MAX_BUCKETS * BINS_OF_BUCKET)),
            totals: G::private::<u32>(MAX_BUCKETS),
            places: G::private::<u32>(MAX_BUCKETS),
            bits: G::private::<Key>(CHUNK),
            bins: G::private::<u32>(CHUNK),
        }
    }

    /// Counts a span's values for each bucket, or moves them to the row that starts at `home`.
    pub(super) fn count_or_move(&mut self, args: &mut Args, task: &Task, home: usize, moves: bool) {
        let (len, buckets) = (task.row.len, args.buckets);
        let (low, shift) = self.map_bins(&*args, &task.row);
        let last_bin = Key::cast_from(buckets * BINS_OF_BUCKET - 1);
        for bucket in 0..buckets {
            self.places[bucket] = 0u32;
        }
        if moves {
            self.add_counts(&*args, task);
            let mut start = 0u32;
            for bucket in 0..buckets {
                self.places[bucket] += start;
                start += self.totals[bucket];
            }
        }
        let span_len = (len - 1) / args.spans + 1;
        let end = min((task.span + 1) * span_len, len);
        for first in range_stepped(task.span * span_len, end, CHUNK) {
            let count = min(end - first, CHUNK);
            (args.view).copy_bits(&task.row, first, first + count, &mut self.bits, 0usize);
            for nth in 0..count {
                let key = args.view.key_of(self.bits[nth]);
                self.bins[nth] = u32::cast_from(bin_of(key, low, shift, last_bin));
            }
            if moves {
                for nth in 0..count {
                    let bucket = self.bucket_of_bin[self.bins[nth] as usize] as usize;
                    let place = self.places[bucket];
                    self.places[bucket] = place + 1;
                    let to = home + min(place as usize, len - 1);
                    args.bits[to] = self.bits[nth];
                    if comptime!(args.view.tags != Tags::None) {
                        args.tags[to] = args.view.tag(&task.row, first + nth);
                    }
                }
            } else {
                for nth in 0..count {
                    self.places[self.bucket_of_bin[self.bins[nth] as usize] as usize] += 1;
                }
            }
        }
        if !moves {
            let own = counts_of(&*args, task, task.span);
            for bucket in 0..buckets {
                args.counts[own + bucket] = self.places[bucket];
            }
        }
    }

    /// Makes a piece of each bucket that starts in this task's share of the result, and returns where the first does.
    pub(super) fn own_buckets(&mut self, args: &Args, task: &Task, pieces: &mut Pieces) -> usize {
        self.add_counts(args, task);
        let (len, share) = (task.row.len, (task.row.kept - 1) / args.spans + 1);
        let (mut start, mut first) = (0usize, len);
        for bucket in 0..args.buckets {
            let end = start + min(self.totals[bucket] as usize, len - start);
            if start < end && start / share == task.span {
                first = min(first, start);
                pieces.push(start, end);
            }
            start = end;
        }
        first
    }

    /// Finds the totals, and adds to the places what earlier spans have.
    fn add_counts(&mut self, args: &Args, task: &Task) {
        for bucket in 0..args.buckets {
            self.totals[bucket] = 0u32;
        }
        for span in 0..args.spans {
            let own = counts_of(args, task, span);
            for bucket in 0..args.buckets {
                let count = args.counts[own + bucket];
                self.totals[bucket] += count;
                self.places[bucket] += select(span < task.span, count, 0u32);
            }
        }
    }

    /// Gives each bin its bucket. Returns where the first bin starts, and the binary logarithm of their width.
    fn map_bins(&mut self, args: &Args, row: &Row) -> (Key, Key) {
        let (bins, samples) = (
            args.buckets * BINS_OF_BUCKET,
            args.buckets * SAMPLES_OF_BUCKET,
        );
        let gap = max(row.len / samples, 1usize);
        for nth in 0..samples {
            // Equal steps could fall in with a period of the data.
            let offset = ((nth as u32 * 0x9e37_79b9u32) >> 8) as usize % gap;
            self.sample[nth] = args.view.key(row, nth * gap + offset);
        }
        let (mut low, mut high) = (unsigned::<Key>(0u64), last_key::<Key>());
        for part in 0..PARTS {
            let (mut least, mut most) = (self.sample[part], self.sample[part]);
            for nth in range_stepped(part, samples, PARTS) {
                least = min(least, self.sample[nth]);
                most = max(most, self.sample[nth]);
            }
            low = max(low, least);
            high = min(high, most);
        }
        let shift = shift_for(max(high, low) - low, log2(bins));
        for bin in 0..bins {
            self.bucket_of_bin[bin] = 0u32;
        }
        for nth in 0..samples {
            let bin = bin_of(self.sample[nth], low, shift, Key::cast_from(bins - 1));
            self.bucket_of_bin[usize::cast_from(bin)] += 1;
        }
        let mut before = 0u32;
        for bin in 0..bins {
            let count = self.bucket_of_bin[bin];
            self.bucket_of_bin[bin] = min(before, samples as u32 - 1) / SAMPLES_OF_BUCKET as u32;
            before += count;
        }
        (low, shift)
    }
}

#[cube]
fn bin_of(key: Key, low: Key, shift: Key, last: Key) -> Key {
    min((max(key, low) - low) >> shift, last)
}

#[cube]
fn counts_of(args: &Args, task: &Task, span: usize) -> usize {
    (task.row.number * args.spans + span) * args.buckets
}
