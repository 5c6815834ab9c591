//! A block's rows of a sparse matrix.

use super::padded::Padded;
use super::part::{Part, claim, rounded};
use crate::Scratch;
use gridstep_core::element::Number;
use gridstep_core::loops::Overlapped;
use gridstep_core::prelude::*;
use gridstep_core::{
    ArgsOf, Argument, DeviceKind, Error, Resident, Result, Supplied, check_length, check_range,
};

/// The most entries of a row whose loads overlap, and how many do where rows are longer.
const LONGEST_GROUP: usize = 9;
const GROUP: usize = 4;

/// A matrix in compressed sparse rows (CSR), on the device.
#[derive(Clone, Debug)]
pub struct SparseMatrix<T> {
    offsets: DeviceBuffer<u32>,
    columns: DeviceBuffer<u32>,
    values: DeviceBuffer<T>,
    /// They tell how much room a block's rows take.
    host_offsets: Vec<u32>,
    last_column: u32,
    grouping: Grouping,
}

#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Grouping {
    width: usize,
    /// Whether no row is longer than that, and whether none is empty either.
    is_short: bool,
    is_one_group: bool,
}

impl<T: Number> SparseMatrix<T> {
    /// Copies a matrix to the device. The entries of row `i` are `offsets[i]..offsets[i + 1]`, in any order.
    pub fn new(
        backend: &impl Backend,
        offsets: &[u32],
        columns: &[u32],
        values: &[T],
    ) -> Result<Self> {
        check_range(
            "the number of offsets",
            offsets.len() as u64,
            1..=u32::MAX.into(),
        )?;
        check_length("array of values", values.len(), columns.len())?;
        let (entries, last) = (columns.len(), offsets.len() - 1);
        let is_bad = |&nth: &usize| {
            let (before, own) = (offsets[nth.max(1) - 1], offsets[nth]);
            own < before || (nth == 0 && own != 0) || (nth == last && own as usize != entries)
        };
        if let Some(nth) = (0..=last).find(is_bad) {
            let text = format!(
                "offset {nth} of the matrix is out of order: offsets must start at 0, never fall, and end at {entries}"
            );
            return Err(Error::Misuse(text));
        }

        let lens = offsets.windows(2).map(|row| (row[1] - row[0]) as usize);
        let (shortest, longest) = (lens.clone().min().unwrap_or(0), lens.max().unwrap_or(0));
        let mut scratch = Scratch::new(backend);
        Ok(Self {
            offsets: scratch.upload(offsets)?,
            columns: scratch.upload(columns)?,
            values: scratch.upload(values)?,
            host_offsets: offsets.to_vec(),
            last_column: columns.iter().copied().max().unwrap_or(0),
            grouping: Grouping {
                width: if longest <= LONGEST_GROUP {
                    longest
                } else {
                    GROUP
                },
                is_short: (1..=LONGEST_GROUP).contains(&longest),
                is_one_group: shortest > 0 && longest <= LONGEST_GROUP,
            },
        })
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.host_offsets.len() - 1
    }

    fn most_entries(&self, blocks: usize) -> usize {
        let (each, rest) = (self.rows() / blocks, self.rows() % blocks);
        let offset = |block: usize| self.host_offsets[block * each + block.min(rest)] as usize;
        let blocks = 0..blocks.min(self.rows());
        (blocks.map(|block| offset(block + 1) - offset(block)).max()).unwrap_or(0)
    }
}

#[doc(hidden)]
#[arguments]
pub struct RowsMemory<T: Numeric> {
    offsets: &[u32],
    columns: &[u32],
    values: &[T],
    last_column: usize,
    /// Of those three arrays.
    #[comptime]
    capacities: [usize; 3],
    /// The room for padded rows, which then stand for the columns and the values.
    #[comptime]
    padded_rows: usize,
    #[comptime]
    grouping: Grouping,
}

/// A [`SparseMatrix`] of which each block reads only its own rows. One lane takes a whole row.
#[derive(CubeType)]
pub struct OwnRows<T: Numeric> {
    offsets: Part<u32>,
    columns: Part<u32>,
    values: Part<T>,
    padded: Padded<T>,
    #[allow(dead_code, reason = "a row's loop reads its expansion")]
    last_column: usize,
    #[cube(comptime)]
    #[allow(dead_code, reason = "a row's loop reads its expansion")]
    grouping: Grouping,
}

#[cube]
impl<T: Numeric> OwnRows<T> {
    /// The number of rows of the whole matrix.
    pub fn rows(&self) -> usize {
        self.offsets.whole.len() - 1
    }
}

impl<T: Numeric> OwnRows<T> {
    /// The entries of a row in their order, for a loop `for (column, value) in`.
    pub fn row(&self, _row: usize) -> impl Iterator<Item = (usize, T)> + use<T> {
        std::iter::empty()
    }
}

#[doc(hidden)]
pub struct Row<T: Numeric>(OwnRowsExpand<T>, NativeExpand<usize>);

#[doc(hidden)]
impl<T: Numeric> OwnRowsExpand<T> {
    pub fn __expand_row_method(&self, _: &Scope, row: NativeExpand<usize>) -> Row<T> {
        Row(self.clone_unchecked(), row)
    }
}

impl<T: Numeric> Iterable for Row<T> {
    type Item = (NativeExpand<usize>, NativeExpand<T>);

    fn expand(self, scope: &Scope, code: &mut dyn FnMut(&Scope, Self::Item)) {
        let (rows, row) = (
            self.0,
            NativeExpand::<usize>::from(self.1.read_value(scope)),
        );
        let [start, end] = [row, row.__expand_add_method(scope, 1usize.into())]
            .map(|row| usize::__expand_cast_from(scope, *rows.offsets.element(scope, row)));
        let (
            Grouping {
                width,
                is_one_group,
                ..
            },
            is_padded,
        ) = (rows.grouping, rows.padded.rows > 0);
        let (start, end) = match is_padded {
            true => (0usize.into(), padded_len::expand(scope, start, end, width)),
            false => (start, end),
        };
        let entries = Overlapped {
            start,
            end,
            width,
            is_one_group,
            is_padded,
        };
        entries.expand(scope, &mut |scope, entry| {
            let (column, value) = match is_padded {
                true => rows.padded.__expand_entry_method(scope, row, entry),
                false => (
                    usize::__expand_cast_from(
                        scope,
                        rows.columns.__expand_clamped_method(scope, entry),
                    ),
                    rows.values.__expand_clamped_method(scope, entry),
                ),
            };
            // This changes no column, and lets the loop over the rows test their range once.
            code(scope, (min::expand(scope, column, rows.last_column), value));
        });
    }

    fn expand_unroll(self, scope: &Scope, code: &mut dyn FnMut(&Scope, Self::Item)) {
        self.expand(scope, code);
    }
}

/// The offsets of another block's row are arbitrary.
#[cube]
#[allow(dead_code, reason = "a row's loop calls its expansion")]
fn padded_len(start: usize, end: usize, #[comptime] width: usize) -> usize {
    min(end - start, width)
}

impl<T: Number> Supplied for OwnRows<T> {
    type Args = RowsMemory<T>;
    type Host<'a> = &'a SparseMatrix<T>;

    fn bind(matrix: &&SparseMatrix<T>, bind: &mut Binder) -> ArgsOf<RowsMemory<T>> {
        let blocks = bind.shape().blocks as usize;
        let (rows, entries) = (matrix.rows().div_ceil(blocks), matrix.most_entries(blocks));
        let mut capacities = [claim::<u32>(bind, rows + 1), 0, 0];
        // The CPU has no turns in lockstep to gain from padding.
        let pads = matrix.grouping.is_short && bind.info().limits.kind != DeviceKind::Cpu;
        let pads = pads
            && bind.claim_local(
                rounded(rows) * matrix.grouping.width * (size_of::<u32>() + size_of::<T>()),
            );
        if !pads {
            capacities = [
                capacities[0],
                claim::<u32>(bind, entries),
                claim::<T>(bind, entries),
            ];
        }
        let memory = HostRowsMemory {
            offsets: &matrix.offsets,
            columns: &matrix.columns,
            values: &matrix.values,
            last_column: matrix.last_column as usize,
            capacities,
            padded_rows: usize::from(pads) * rounded(rows),
            grouping: matrix.grouping,
        };
        RowsMemory::bind(&memory, bind)
    }
}

#[cube]
impl<T: Number> Resident for OwnRows<T> {
    fn declare<G: Grid>(args: &RowsMemory<T>, #[comptime] _nth: usize) -> OwnRows<T> {
        OwnRows::<T> {
            offsets: Part::<u32>::new::<G>(args.offsets, comptime!(args.capacities[0])),
            columns: Part::<u32>::new::<G>(args.columns, comptime!(args.capacities[1])),
            values: Part::<T>::new::<G>(args.values, comptime!(args.capacities[2])),
            padded: Padded::<T>::new::<G>(
                comptime!(args.padded_rows),
                comptime!(args.grouping.width),
            ),
            last_column: args.last_column,
            grouping: comptime!(args.grouping),
        }
    }

    fn load<G: Grid>(this: &mut OwnRows<T>, at: &Step) {
        let (start, end) = at.block_range(this.rows());
        let (first, last) = (
            this.offsets.whole[start] as usize,
            this.offsets.whole[end] as usize,
        );
        this.offsets.load::<G>(start, end + 1, at);
        this.columns.load::<G>(first, last, at);
        this.values.load::<G>(first, last, at);
        if comptime!(this.padded.rows > 0) {
            this.padded.load::<G>(
                &this.offsets.whole,
                &this.columns.whole,
                &this.values.whole,
                at,
            );
        }
    }

    fn open<G: Grid>(_this: &mut OwnRows<T>, _at: &Step) {}
    fn begin<G: Grid>(_this: &mut OwnRows<T>, _at: &Step) {}
    fn end<G: Grid>(_this: &mut OwnRows<T>, _at: &Step) {}
    fn close<G: Grid>(_this: &mut OwnRows<T>, _at: &mut Step) {}
    fn save<G: Grid>(_this: &OwnRows<T>, _args: &mut RowsMemory<T>, _at: &Step) {}
}
