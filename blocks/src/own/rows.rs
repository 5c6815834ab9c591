//! A block's rows of a sparse matrix.

use super::part::{Part, claim};
use crate::Scratch;
use gridstep_core::element::Number;
use gridstep_core::loops::Overlapped;
use gridstep_core::prelude::*;
use gridstep_core::{ArgsOf, Argument, Resident, Result, Supplied, check_length, check_range};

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
    grouping: Grouping,
}

#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Grouping {
    width: usize,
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
        let entries = columns.len() as u64;
        check_range("the first offset", offsets[0].into(), 0..=0)?;
        for row in offsets.windows(2) {
            check_range(
                "an offset, which may not fall,",
                row[1].into(),
                row[0].into()..=entries,
            )?;
        }
        check_range(
            "the last offset",
            offsets[offsets.len() - 1].into(),
            entries..=entries,
        )?;

        let lens = offsets.windows(2).map(|row| (row[1] - row[0]) as usize);
        let (shortest, longest) = (lens.clone().min().unwrap_or(0), lens.max().unwrap_or(0));
        let mut scratch = Scratch::new(backend);
        Ok(Self {
            offsets: scratch.upload(offsets)?,
            columns: scratch.upload(columns)?,
            values: scratch.upload(values)?,
            host_offsets: offsets.to_vec(),
            grouping: Grouping {
                width: if longest <= LONGEST_GROUP {
                    longest
                } else {
                    GROUP
                },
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
    /// Of those three.
    #[comptime]
    capacities: [usize; 3],
    #[comptime]
    grouping: Grouping,
}

/// A [`SparseMatrix`] of which each block reads only its own rows. One lane takes a whole row.
#[derive(CubeType)]
pub struct OwnRows<T: Numeric> {
    offsets: Part<u32>,
    columns: Part<u32>,
    values: Part<T>,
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
pub struct Row<T: Numeric>(OwnRowsExpand<T>, Overlapped);

#[doc(hidden)]
impl<T: Numeric> OwnRowsExpand<T> {
    pub fn __expand_row_method(&self, scope: &Scope, row: NativeExpand<usize>) -> Row<T> {
        let [start, end] = [row, row.__expand_add_method(scope, 1usize.into())]
            .map(|row| usize::__expand_cast_from(scope, *self.offsets.element(scope, row)));
        let entries = Overlapped {
            start,
            end,
            width: self.grouping.width,
            is_one_group: self.grouping.is_one_group,
        };
        Row(self.clone_unchecked(), entries)
    }
}

impl<T: Numeric> Iterable for Row<T> {
    type Item = (NativeExpand<usize>, NativeExpand<T>);

    fn expand(self, scope: &Scope, code: &mut dyn FnMut(&Scope, Self::Item)) {
        let Self(rows, entries) = self;
        entries.expand(scope, &mut |scope, entry| {
            let column = usize::__expand_cast_from(
                scope,
                rows.columns.__expand_clamped_method(scope, entry),
            );
            code(
                scope,
                (column, rows.values.__expand_clamped_method(scope, entry)),
            );
        });
    }

    fn expand_unroll(self, scope: &Scope, code: &mut dyn FnMut(&Scope, Self::Item)) {
        self.expand(scope, code);
    }
}

impl<T: Number> Supplied for OwnRows<T> {
    type Args = RowsMemory<T>;
    type Host<'a> = &'a SparseMatrix<T>;

    fn bind(matrix: &&SparseMatrix<T>, bind: &mut Binder) -> ArgsOf<RowsMemory<T>> {
        let blocks = bind.shape().blocks as usize;
        let entries = matrix.most_entries(blocks);
        let memory = HostRowsMemory {
            offsets: &matrix.offsets,
            columns: &matrix.columns,
            values: &matrix.values,
            capacities: [
                claim::<u32>(bind, matrix.rows().div_ceil(blocks) + 1),
                claim::<u32>(bind, entries),
                claim::<T>(bind, entries),
            ],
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
    }

    fn open<G: Grid>(_this: &mut OwnRows<T>, _at: &Step) {}
    fn begin<G: Grid>(_this: &mut OwnRows<T>, _at: &Step) {}
    fn end<G: Grid>(_this: &mut OwnRows<T>, _at: &Step) {}
    fn close<G: Grid>(_this: &mut OwnRows<T>, _at: &mut Step) {}
    fn save<G: Grid>(_this: &OwnRows<T>, _args: &mut RowsMemory<T>, _at: &Step) {}
}
