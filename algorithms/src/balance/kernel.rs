//! The dynamic programme of a split, with a phase for each part.
//!
//! The least time in which parts up to `q` take the first `i` costs is the least, over `j`, of the
//! greater of two: that of the parts before for `j` costs, and that of part `q` for the rest. The first
//! grows with `j` and the second falls, so a binary search finds where they cross.

use gridstep_core::prelude::*;

/// Integers in words from the lowest, since not every device has 64 bits.
type Long = Vector<u32, Const<2>>;
type Time = Vector<u32, Const<4>>;

#[program(job = Parts)]
pub(super) struct Args {
    #[host(u64)]
    sums: &[Long],
    #[host(u64)]
    slownesses: &[Long],
    /// The first and the last place at which each part may end.
    bands: &[u32],
    /// The rows of even and of odd parts. Each starts at the first place of its part's band.
    #[host(u128)]
    times: &mut [Time],
    row_len: usize,
}

#[cube]
impl Stateless for Args {
    type Args = Args;

    fn step<G: Grid>(args: &mut Args, at: &mut Step) {
        let (lanes, part) = (G::lanes(), at.phase as usize);
        let (first, last) = (
            args.bands[2 * part] as usize,
            args.bands[2 * part + 1] as usize,
        );
        let own = first + at.block as usize * lanes + G::lane();
        for end in range_stepped(own, last + 1, at.blocks as usize * lanes) {
            let mut time = time_of(&*args, part, 0usize, end);
            if part > 0 {
                time = least_time(&*args, part, end);
            }
            let place = part % 2 * args.row_len + end - first;
            args.times[place] = time;
        }
    }
}

#[cube]
fn least_time(args: &Args, part: usize, end: usize) -> Time {
    let first = args.bands[2 * part - 2] as usize;
    let row = (part + 1) % 2 * args.row_len;
    let mut low = args.bands[2 * part - 2] as usize;
    let mut high = min(args.bands[2 * part - 1] as usize, end) + 1;
    let mut least = Time::new(u32::MAX);
    // The search visits both sides of the crossing.
    while low < high {
        let start = (low + high) / 2;
        let (before, own) = (
            args.times[row + start - first],
            time_of(args, part, start, end),
        );
        let is_early = is_less(before, own);
        let greater = select(is_early, own, before);
        least = select(is_less(greater, least), greater, least);
        low = select(is_early, start + 1, low);
        high = select(is_early, high, start);
    }
    least
}

#[cube]
fn time_of(args: &Args, part: usize, start: usize, end: usize) -> Time {
    let (before, through) = (args.sums[start], args.sums[end]);
    let mut load = through - before;
    let borrow = u32::cast_from(through.extract(0usize) < before.extract(0usize));
    load.insert(1usize, load.extract(1usize) - borrow);
    product(load, args.slownesses[part])
}

#[cube]
fn product(one: Long, other: Long) -> Time {
    let mut total = Time::new(0);
    #[unroll]
    for row in 0..2usize {
        let mut carry = 0u32;
        #[unroll]
        for column in 0..2usize {
            let (a, b) = (one.extract(row), other.extract(column));
            let with_carry = a * b + carry;
            let sum = with_carry + total.extract(comptime!(row + column));
            carry = high_word(a, b)
                + u32::cast_from(with_carry < carry)
                + u32::cast_from(sum < with_carry);
            total.insert(comptime!(row + column), sum);
        }
        total.insert(comptime!(row + 2), carry);
    }
    total
}

/// The upper 32 bits of a product.
#[cube]
fn high_word(a: u32, b: u32) -> u32 {
    let upper = (a >> 16) * (b & 0xffff) + (((a & 0xffff) * (b & 0xffff)) >> 16);
    let lower = (a & 0xffff) * (b >> 16) + (upper & 0xffff);
    (a >> 16) * (b >> 16) + (upper >> 16) + (lower >> 16)
}

#[cube]
fn is_less(one: Time, other: Time) -> bool {
    let mut is_less = false;
    #[unroll]
    for word in 0..4usize {
        let (a, b) = (one.extract(word), other.extract(word));
        is_less = a < b || (a == b && is_less);
    }
    is_less
}
