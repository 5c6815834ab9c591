//! The sweep on a GPU: a group has a lane for each segment, a column behind the lane above.
//!
//! All groups of a block share the strip's *profile*, which has the gains of its rows with each letter.
//! Lanes pass columns down through a *window*, a ring of two turns in local memory.

use super::PLANNED;
use super::inputs::{END, Inputs, Span, code};
use super::layout::{Layout, QUAD};
use super::segment::Segment;
use gridstep_blocks::plane::LaneGroup;
use gridstep_core::halves;
use gridstep_core::prelude::*;

type Word = Vector<i32, Const<1>>;
type Quad = Vector<u32, Const<QUAD>>;

/// With two, the compiler need not move each row to the register that the next step reads.
const STEPS_AT_ONCE: usize = 2;

// The fields of a column in the window. The first has a place in the profile for each half of a word.
const LETTERS: usize = 0;
const OPENED: usize = 1;
const DOWN: usize = 2;
const CLEARING: usize = 3;

#[program(bounds = PLANNED)]
pub(crate) fn wave<G: Grid>(
    inputs: &Inputs,
    /// For each column of each group, the two words that a strip passes down.
    #[scratch]
    edges: &mut [u32],
    keys: &mut [Atomic<u32>],
    #[comptime] layout: Layout,
    at: &Step,
) {
    let (lanes, cells) = comptime!((layout.segments, layout.cells()));
    let group = LaneGroup::new::<G>(lanes);
    let rows = inputs.rows(group.lane, at, layout);
    let mut profile = G::local::<Quad>(comptime!(layout.codes * layout.quads() * lanes));
    let mut window = G::local::<Quad>(comptime!(2 * layout.lanes));
    G::block_sync();
    fill(&mut profile, inputs, &rows, &group, layout);

    let mut streams = Sequence::<Span>::new();
    let mut pairs = G::private::<u32>(cells);
    let mut tags = G::private::<u32>(cells);
    #[unroll]
    for cell in 0..cells {
        let stream = inputs.stream(group.index * cells + cell, at, layout);
        pairs[cell] = rows.pair + stream.pair;
        tags[cell] = stream.tag;
        streams.push(stream);
    }
    let mut segment =
        Segment::<i32, Const<1>>::new::<G>(inputs.floor(), inputs.open, inputs.extend, layout);
    let (border, floor) = (bits(segment.border), bits(segment.floor));
    let (ring, turns) = (2 * lanes * group.index, inputs.columns as usize / lanes);
    let edge = 2 * group.index_in_grid(at) * inputs.columns as usize;
    window[ring + lanes + group.lane] =
        column_of(inputs, &streams, inputs.columns, border, floor, layout);
    G::block_sync();

    // The last lane ends a turn after the first, and its columns leave the window in the turn after that.
    for turn in 0..turns + 2 {
        let (own, column) = (
            ring + turn % 2 * lanes + group.lane,
            turn * lanes + group.lane,
        );
        if turn >= 2 && at.phase + 1 < inputs.strips {
            let (done, place) = (window[own], edge + 2 * (column - 2 * lanes));
            edges[place] = done.extract(OPENED);
            edges[place + 1] = done.extract(DOWN);
        }
        let mut opened = border;
        let mut down = floor;
        if turn < turns && at.phase > 0 {
            opened = edges[edge + 2 * column];
            down = edges[edge + 2 * column + 1];
        }
        window[own] = column_of(inputs, &streams, column as u32, opened, down, layout);
        group.sync::<G>();
        for first in range_stepped(0usize, select(turn <= turns, lanes, 0usize), STEPS_AT_ONCE) {
            #[unroll]
            for nth in 0..STEPS_AT_ONCE {
                let step = first + nth;
                let place = ring + (turn * lanes + step + 2 * lanes - group.lane) % (2 * lanes);
                let mut passed = window[place];
                let clearing = word(passed.extract(CLEARING));
                let (opened, down) = segment.advance(
                    &gains_of::<G>(&profile, passed.extract(LETTERS), group.lane, layout),
                    word(select(rows.segment == 0, border, passed.extract(OPENED))),
                    word(select(rows.segment == 0, floor, passed.extract(DOWN))),
                    clearing,
                );
                passed.insert(OPENED, bits(opened));
                passed.insert(DOWN, bits(down));
                window[place] = passed;
                if bits(clearing) != 0 {
                    #[unroll]
                    for cell in 0..cells {
                        if half(bits(clearing), cell, layout) != 0 {
                            let best = half(bits(segment.best), cell, layout) as i32;
                            inputs.report(keys, pairs[cell], best, rows.tag | tags[cell], layout);
                            pairs[cell] += inputs.stride;
                        }
                    }
                    segment.restart(clearing);
                }
                group.sync::<G>();
            }
        }
    }
}

/// Neighbouring lanes have neighbouring quads, so their loads share no bank whatever their letters are.
#[cube]
fn fill(
    profile: &mut [Quad],
    inputs: &Inputs,
    rows: &Span,
    group: &LaneGroup,
    #[comptime] layout: Layout,
) {
    let (quads, cells) = comptime!((layout.quads(), layout.cells()));
    for nth in range_stepped(
        group.index,
        comptime!(layout.codes * quads),
        comptime!(layout.groups()),
    ) {
        let mut quad = Quad::new(0);
        #[unroll]
        for part in 0..QUAD {
            let mut gains = 0u32;
            #[unroll]
            for cell in 0..cells {
                let row = (nth % quads * QUAD + part) * cells + cell;
                let held = inputs.row_code(rows, row as u32, layout) as usize;
                let gain = inputs.gains[held * comptime!(layout.codes) + nth / quads];
                gains |= half(gain as u32, 0usize, layout) << comptime!(16 * cell as u32);
            }
            quad.insert(part, gains);
        }
        profile[nth * comptime!(layout.segments) + group.lane] = quad;
    }
}

#[cube]
fn column_of(
    inputs: &Inputs,
    streams: &Sequence<Span>,
    column: u32,
    opened: u32,
    down: u32,
    #[comptime] layout: Layout,
) -> Quad {
    let mut letters = 0u32;
    let mut clearing = 0u32;
    #[unroll]
    for cell in 0..comptime!(layout.cells()) {
        let letter = inputs.column_letter(&streams[cell], column);
        let shift = comptime!(16 * cell as u32);
        letters |=
            (code(letter, layout) * comptime!((layout.quads() * layout.segments) as u32)) << shift;
        let clears = half(
            comptime!(layout.clearing() as u32).runtime(),
            0usize,
            layout,
        );
        clearing |= select(letter == END, clears << shift, 0u32);
    }
    let mut fields = Quad::new(letters);
    fields.insert(OPENED, opened);
    fields.insert(DOWN, down);
    fields.insert(CLEARING, clearing);
    fields
}

/// The gains of a lane's rows in a column.
#[cube]
fn gains_of<G: Grid>(
    profile: &[Quad],
    letters: u32,
    lane: usize,
    #[comptime] layout: Layout,
) -> Box<[Word]> {
    let mut gains = G::private::<Word>(layout.rows);
    let low = half(letters, 0usize, layout) as usize + lane;
    let high = (letters >> 16) as usize + lane;
    #[unroll]
    for quad in 0..comptime!(layout.quads()) {
        let offset = comptime!(quad * layout.segments);
        let ones = profile[low + offset];
        if comptime!(layout.packs()) {
            let others = profile[high + offset];
            #[unroll]
            for part in 0..QUAD {
                let (one, other) = (ones.extract(part), others.extract(part));
                gains[comptime!(2 * (quad * QUAD + part))] = word(halves::lows(one, other));
                gains[comptime!(2 * (quad * QUAD + part) + 1)] = word(halves::highs(one, other));
            }
        } else {
            #[unroll]
            for part in 0..QUAD {
                gains[comptime!(quad * QUAD + part)] = word(ones.extract(part));
            }
        }
    }
    gains
}

/// A cell of a word, without a sign.
#[cube]
fn half(word: u32, #[comptime] cell: usize, #[comptime] layout: Layout) -> u32 {
    if comptime!(layout.packs()) {
        (word >> comptime!(16 * cell as u32)) & 0xffff
    } else {
        word
    }
}

#[cube]
fn word(bits: u32) -> Word {
    Word::new(bits as i32)
}

#[cube]
fn bits(word: Word) -> u32 {
    word.extract(0usize) as u32
}
