//! Where in a box a lane is. It divides once, and then carries from one coordinate to the next.

#![allow(dead_code, reason = "the loops call the expansions of device code")]

use crate::Rule;
use crate::grid::AnyGrid;
use crate::prelude::*;

/// The rows of a strip: the cells of one column that a GPU's lane takes together.
pub(super) const STRIP: usize = 4;
/// Columns that neighbouring lanes take together. In a wide box they start at a multiple of this, so that
/// their accesses do not straddle lines of the cache.
const ALIGNMENT: usize = 32;
const WIDE: usize = 8 * ALIGNMENT;

pub(crate) const BOX_FITS: Rule =
    Rule::new("`share_2d` and `share_3d` take up to 3e9 cells: divide the box among several loops");
const MOST_CELLS: f32 = 3e9;

#[derive(CubeType, Clone, Copy)]
#[expand(derive(Clone, Copy))]
pub(super) struct Extent {
    pub(super) start: usize,
    pub(super) end: usize,
    len: usize,
}

#[cube]
impl Extent {
    pub(super) fn new(start: usize, end: usize) -> Extent {
        Extent {
            start,
            end,
            len: max(end, start) - start,
        }
    }
}

/// The product of three sizes, or none if that breaks the rule.
#[cube]
fn volume(at: &Step, layers: usize, rows: usize, columns: usize, cells: f32) -> usize {
    if cells > MOST_CELLS {
        at.fail(BOX_FITS);
    }
    select(cells > MOST_CELLS, 0usize, layers * rows * columns)
}

#[cube]
fn cells(layers: &Extent, rows: &Extent, columns: &Extent) -> f32 {
    layers.len as f32 * rows.len as f32 * columns.len as f32
}

#[derive(CubeType)]
pub(super) struct Place {
    layer: usize,
    strip: usize,
    column: usize,
}

/// A GPU's block has a range of the strips, in the order of layers, rows and columns.
#[derive(CubeType)]
pub(super) struct Strips {
    pub(super) first: usize,
    pub(super) end: usize,
    #[cube(comptime)]
    pub(super) lanes: usize,
    corner: Place,
    columns: Extent,
    /// The strips in a column of a layer, and in a row with its padding.
    down: usize,
    across: usize,
    #[cube(comptime)]
    has_layers: bool,
}

#[cube]
impl Strips {
    pub(super) fn new(
        at: &Step,
        layers: &Extent,
        rows: &Extent,
        columns: &Extent,
        #[comptime] has_layers: bool,
    ) -> Strips {
        let is_wide = columns.len >= WIDE;
        let left = columns.start - select(is_wide, columns.start % ALIGNMENT, 0usize);
        let padded = (columns.end - left).div_ceil(ALIGNMENT) * ALIGNMENT;
        let (down, across) = (
            rows.len.div_ceil(STRIP),
            select(is_wide, padded, columns.len),
        );
        let all = volume(at, layers.len, down, across, cells(layers, rows, columns));
        let (start, end) = at.block_range(all.div_ceil(ALIGNMENT));
        let lanes = AnyGrid::lanes();
        Strips {
            first: start * ALIGNMENT + AnyGrid::lane(),
            end: min(end * ALIGNMENT, all),
            lanes,
            corner: Place {
                layer: layers.start,
                strip: rows.start,
                column: left,
            },
            columns: Extent::new(columns.start, columns.end),
            down: max(down, 1usize),
            across: max(across, 1usize),
            has_layers,
        }
    }

    pub(super) fn start(&self) -> Place {
        self.place_of(self.first)
    }

    /// The top cell of the strip at `place`, and whether it is in the box. Then it goes on to the lane's next.
    pub(super) fn next(&self, place: &mut Place) -> (usize, usize, usize, bool) {
        let layer = self.corner.layer + place.layer;
        let row = self.corner.strip + place.strip * STRIP;
        let column = self.corner.column + place.column;

        let step = self.place_of(comptime!(self.lanes).runtime());
        let wraps = place.column + step.column >= self.across;
        place.column += step.column - select(wraps, self.across, 0usize);
        place.strip += step.strip + usize::cast_from(wraps);
        if comptime!(self.has_layers) {
            let wraps = place.strip >= self.down;
            place.strip -= select(wraps, self.down, 0usize);
            place.layer += step.layer + usize::cast_from(wraps);
        }
        (
            layer,
            row,
            column,
            column - self.columns.start < self.columns.len,
        )
    }

    fn place_of(&self, nth: usize) -> Place {
        let (line, column) = (nth / self.across, nth % self.across);
        if comptime!(self.has_layers) {
            Place {
                layer: line / self.down,
                strip: line % self.down,
                column,
            }
        } else {
            Place {
                layer: 0usize,
                strip: line,
                column,
            }
        }
    }
}

/// A CPU's block has a range of the cells, which starts and ends anywhere in a row.
#[derive(CubeType)]
pub(super) struct Rows {
    pub(super) count: usize,
    cells_left: usize,
    layer: usize,
    row: usize,
    column: usize,
    rows: Extent,
    columns: Extent,
}

#[cube]
impl Rows {
    pub(super) fn new(at: &Step, layers: &Extent, rows: &Extent, columns: &Extent) -> Rows {
        let all = volume(
            at,
            layers.len,
            rows.len,
            columns.len,
            cells(layers, rows, columns),
        );
        let (start, end) = at.block_range(all);
        let (down, across) = (max(rows.len, 1usize), max(columns.len, 1usize));
        let line = start / across;
        Rows {
            count: select(end > start, end.div_ceil(across) - line, 0usize),
            cells_left: end - start,
            layer: layers.start + line / down,
            row: rows.start + line % down,
            column: columns.start + start % across,
            rows: Extent::new(rows.start, rows.end),
            columns: Extent::new(columns.start, columns.end),
        }
    }

    /// A layer, a row, and the start and the end of the block's columns in it.
    pub(super) fn next(&mut self) -> (usize, usize, usize, usize) {
        let (layer, row, start) = (self.layer, self.row, self.column);
        let len = min(self.columns.end - start, self.cells_left);
        let wraps = row + 1 == self.rows.end;
        self.cells_left -= len;
        self.column = self.columns.start;
        self.row = select(wraps, self.rows.start, row + 1);
        self.layer += usize::cast_from(wraps);
        (layer, row, start, start + len)
    }
}
