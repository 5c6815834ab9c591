//! The sweep on the CPU: a block takes a few columns at a time down all segments of its strip.
//!
//! Each cell of a vector has a letter of its own, so the gains of those columns are gathered once for
//! each letter of the alphabet, and not for each row.

use super::PLANNED;
use super::inputs::{END, Inputs, code};
use super::layout::{Layout, TILE_COLUMNS, VECTOR_CELLS};
use super::segment::Segment;
use gridstep_core::Stored;
use gridstep_core::prelude::*;

type Cells<I> = Vector<I, Const<VECTOR_CELLS>>;

/// The segments of a strip, between tiles.
#[derive(CubeType)]
struct Strip<I: Int> {
    /// Those before the first that is padding.
    count: usize,
    /// Of each row.
    codes: Box<[u32]>,
    /// For each segment, whether it starts a sequence, and what it adds to the index of a key and to the key.
    is_first: Box<[u32]>,
    pairs: Box<[u32]>,
    tags: Box<[u32]>,
    cells: Box<[Cells<I>]>,
}

/// A few columns of all streams.
#[derive(CubeType)]
struct Tile<I: Int> {
    /// By column, and by the held letter.
    gains: Box<[Cells<I>]>,
    clearing: Box<[Cells<I>]>,
    /// What the last row so far passes down, in two words for each column.
    passed: Box<[Cells<I>]>,
    /// For each sequence that ends here: its stream, and what it adds to the index of a key and to the key.
    ends: Box<[u32]>,
    /// Where those of each column start.
    first_ends: Box<[u32]>,
    /// For each stream, the sequences that have ended.
    ended: Box<[u32]>,
}

#[program(bounds = PLANNED)]
pub(crate) fn tiles<G: Grid, I: Int + Stored>(
    inputs: &Inputs,
    /// For each column of each block, the two vectors that a strip passes down.
    #[scratch]
    edges: &mut [Vector<I, Const<VECTOR_CELLS>>],
    keys: &mut [Atomic<u32>],
    #[comptime] layout: Layout,
    at: &Step,
) {
    let mut segment = Segment::<I, Const<VECTOR_CELLS>>::new::<G>(
        inputs.floor(),
        inputs.open,
        inputs.extend,
        layout,
    );
    let mut strip = Strip::<I>::new::<G>(inputs, &segment, at, layout);
    let mut tile = Tile::<I>::new::<G>(layout);
    let columns = select(strip.count > 0, inputs.columns as usize, 0usize);
    for first in range_stepped(0usize, columns, TILE_COLUMNS) {
        tile.load::<G>(inputs, first as u32, at, layout);
        let edge = 2 * (at.block as usize * columns + first);
        if at.phase > 0 {
            for nth in 0..2 * TILE_COLUMNS {
                tile.passed[nth] = edges[edge + nth];
            }
        }
        for nth in 0..strip.count {
            strip.load(&mut segment, nth, layout);
            tile.sweep::<G>(&mut segment, &strip, nth, inputs, keys, layout);
            strip.store(&segment, nth, layout);
        }
        if at.phase + 1 < inputs.strips {
            for nth in 0..2 * TILE_COLUMNS {
                edges[edge + nth] = tile.passed[nth];
            }
        }
    }
}

#[cube]
impl<I: Int> Strip<I> {
    fn new<G: Grid>(
        inputs: &Inputs,
        fresh: &Segment<I, Const<VECTOR_CELLS>>,
        at: &Step,
        #[comptime] layout: Layout,
    ) -> Strip<I> {
        let mut strip = Strip::<I> {
            count: 0usize,
            codes: G::private::<u32>(comptime!(layout.segments * layout.rows)),
            is_first: G::private::<u32>(layout.segments),
            pairs: G::private::<u32>(layout.segments),
            tags: G::private::<u32>(layout.segments),
            cells: G::private::<Cells<I>>(comptime!(layout.segments * (2 * layout.rows + 2))),
        };
        for nth in 0..layout.segments {
            let rows = inputs.rows(nth, at, layout);
            if rows.len > 0 {
                strip.count = nth + 1;
                for row in 0..layout.rows {
                    strip.codes[nth * layout.rows + row] =
                        inputs.row_code(&rows, row as u32, layout);
                }
                strip.is_first[nth] = u32::cast_from(rows.segment == 0);
                strip.pairs[nth] = rows.pair;
                strip.tags[nth] = rows.tag;
                strip.store(fresh, nth, layout);
            }
        }
        strip
    }

    fn load(
        &self,
        segment: &mut Segment<I, Const<VECTOR_CELLS>>,
        nth: usize,
        #[comptime] layout: Layout,
    ) {
        let first = nth * comptime!(2 * layout.rows + 2);
        segment.corner = self.cells[first];
        segment.best = self.cells[first + 1];
        #[unroll]
        for row in 0..layout.rows {
            segment.opened[row] = self.cells[first + 2 * row + 2];
            segment.across[row] = self.cells[first + 2 * row + 3];
        }
    }

    fn store(
        &mut self,
        segment: &Segment<I, Const<VECTOR_CELLS>>,
        nth: usize,
        #[comptime] layout: Layout,
    ) {
        let first = nth * comptime!(2 * layout.rows + 2);
        self.cells[first] = segment.corner;
        self.cells[first + 1] = segment.best;
        #[unroll]
        for row in 0..layout.rows {
            self.cells[first + 2 * row + 2] = segment.opened[row];
            self.cells[first + 2 * row + 3] = segment.across[row];
        }
    }
}

#[cube]
impl<I: Int> Tile<I> {
    fn new<G: Grid>(#[comptime] layout: Layout) -> Tile<I> {
        let mut ended = G::private::<u32>(VECTOR_CELLS);
        for stream in 0..VECTOR_CELLS {
            ended[stream] = 0u32;
        }
        Tile::<I> {
            gains: G::private::<Cells<I>>(comptime!(TILE_COLUMNS * layout.codes)),
            clearing: G::private::<Cells<I>>(TILE_COLUMNS),
            passed: G::private::<Cells<I>>(comptime!(2 * TILE_COLUMNS)),
            ends: G::private::<u32>(comptime!(3 * TILE_COLUMNS * VECTOR_CELLS)),
            first_ends: G::private::<u32>(comptime!(TILE_COLUMNS + 1)),
            ended,
        }
    }

    fn load<G: Grid>(
        &mut self,
        inputs: &Inputs,
        first: u32,
        at: &Step,
        #[comptime] layout: Layout,
    ) {
        let mut codes = G::private::<I>(VECTOR_CELLS);
        let mut clearing = G::private::<I>(VECTOR_CELLS);
        let mut end = 0usize;
        self.first_ends[0] = 0u32;
        for column in 0..TILE_COLUMNS {
            for nth in 0..VECTOR_CELLS {
                let stream = inputs.stream(nth, at, layout);
                let letter = inputs.column_letter(&stream, first + column as u32);
                codes[nth] = I::cast_from(code(letter, layout));
                clearing[nth] = I::from_int(0);
                if letter == END {
                    clearing[nth] = I::from_int(comptime!(layout.clearing()));
                    self.ends[end] = nth as u32;
                    self.ends[end + 1] = stream.pair + self.ended[nth] * inputs.stride;
                    self.ends[end + 2] = stream.tag;
                    self.ended[nth] += 1;
                    end += 3;
                }
            }
            self.first_ends[column + 1] = end as u32;
            self.clearing[column] = vector_of::<I>(&clearing);
            self.gather::<G>(inputs, vector_of::<I>(&codes), column, layout);
        }
    }

    fn gather<G: Grid>(
        &mut self,
        inputs: &Inputs,
        codes: Cells<I>,
        column: usize,
        #[comptime] layout: Layout,
    ) {
        let mut gains = G::private::<Cells<I>>(layout.codes);
        #[unroll]
        for held in 0..layout.codes {
            gains[held] = Cells::<I>::new(I::from_int(0));
        }
        for streamed in 0..comptime!(layout.codes - 1) {
            let has_it = codes.equal(&Cells::<I>::new(I::cast_from(streamed)));
            #[unroll]
            for held in 0..comptime!(layout.codes - 1) {
                let gain = I::cast_from(inputs.gains[comptime!(held * layout.codes) + streamed]);
                gains[held] = select_many(has_it, Cells::<I>::new(gain), gains[held]);
            }
        }
        #[unroll]
        for held in 0..layout.codes {
            self.gains[column * layout.codes + held] = gains[held];
        }
    }

    fn sweep<G: Grid>(
        &mut self,
        segment: &mut Segment<I, Const<VECTOR_CELLS>>,
        strip: &Strip<I>,
        nth: usize,
        inputs: &Inputs,
        keys: &mut [Atomic<u32>],
        #[comptime] layout: Layout,
    ) {
        if strip.is_first[nth] != 0 {
            for column in 0..TILE_COLUMNS {
                self.passed[2 * column] = segment.border;
                self.passed[2 * column + 1] = segment.floor;
            }
        }
        let mut gains = G::private::<Cells<I>>(layout.rows);
        for column in 0..TILE_COLUMNS {
            #[unroll]
            for row in 0..layout.rows {
                gains[row] = self.gains
                    [column * layout.codes + strip.codes[nth * layout.rows + row] as usize];
            }
            let clearing = self.clearing[column];
            let (opened, down) = segment.advance(
                &gains,
                self.passed[2 * column],
                self.passed[2 * column + 1],
                clearing,
            );
            self.passed[2 * column] = opened;
            self.passed[2 * column + 1] = down;
            let (first, last) = (
                self.first_ends[column] as usize,
                self.first_ends[column + 1] as usize,
            );
            if first < last {
                for end in range_stepped(first, last, 3usize) {
                    let best =
                        i32::cast_from(segment.best.extract_dynamic(self.ends[end] as usize));
                    let (pair, tag) = (
                        strip.pairs[nth] + self.ends[end + 1],
                        strip.tags[nth] | self.ends[end + 2],
                    );
                    inputs.report(keys, pair, best, tag, layout);
                }
                segment.restart(clearing);
            }
        }
    }
}

#[cube]
fn vector_of<I: Int>(cells: &[I]) -> Cells<I> {
    let mut vector = Cells::<I>::new(cells[0]);
    #[unroll]
    for nth in 1..VECTOR_CELLS {
        vector.insert(nth, cells[nth]);
    }
    vector
}
