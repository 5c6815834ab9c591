//! The layout of a batch: how many rows there are, how long, and where they lie in an array.

use gridstep_core::{Error, Result, check_range};
use std::sync::Arc;

/// So many rows of one length.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    /// The number of rows: the arrays to sort, the systems to solve, or the signals to transform.
    pub count: usize,
    /// The elements of each.
    pub len: usize,
}

/// The distances in an array between the elements of some rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Strides {
    /// From a row to the next.
    pub row: usize,
    /// From an element of a row to the next.
    pub element: usize,
}

/// Where the problems of a batch lie in an array. Each is a *row*, wherever its elements are.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Rows {
    /// Rows come in planes of equally many.
    planes: usize,
    plane_stride: usize,
    in_plane: Extent,
    strides: Strides,
    /// Whether the array may have elements that are in no row.
    is_view: bool,
    elements: usize,
    /// The length of each, if they differ.
    lens: Option<Arc<[usize]>>,
    axis: usize,
}

impl Rows {
    /// One row.
    pub fn single(len: usize) -> Self {
        Self::uniform(Extent { count: 1, len })
    }

    /// Rows of one length, one after another.
    pub fn uniform(extent: Extent) -> Self {
        Self::along([1, extent.count, extent.len], 2)
    }

    /// The first element of every row, then the second of every row, and so on.
    pub fn interleaved(extent: Extent) -> Self {
        Self::along([1, extent.len, extent.count], 1)
    }

    /// The lines along axis 0, 1 or 2 of an array whose last axis is the fastest in memory. They are
    /// numbered by the other two axes, the later of which counts faster.
    pub fn along(shape: [usize; 3], axis: usize) -> Self {
        let steps = [shape[1].saturating_mul(shape[2]), shape[2], 1];
        let [outer, inner, own] = match axis {
            0 => [1, 2, 0],
            1 => [0, 2, 1],
            _ => [0, 1, 2],
        };
        Self {
            planes: shape[outer],
            plane_stride: steps[outer],
            in_plane: Extent {
                count: shape[inner],
                len: shape[own],
            },
            strides: Strides {
                row: steps[inner],
                element: steps[own],
            },
            is_view: false,
            elements: shape.into_iter().fold(1, usize::saturating_mul),
            lens: None,
            axis,
        }
    }

    /// The rows of a view: element `i` of row `r` is at `r * strides.row + i * strides.element`.
    pub fn strided(extent: Extent, strides: Strides) -> Self {
        Self {
            strides,
            is_view: true,
            ..Self::uniform(extent)
        }
    }

    /// Rows of these lengths, one after another.
    pub fn ragged(lens: &[usize]) -> Self {
        Self {
            elements: lens.iter().copied().fold(0, usize::saturating_add),
            lens: Some(lens.into()),
            ..Self::uniform(Extent {
                count: lens.len(),
                len: lens.iter().copied().max().unwrap_or(0),
            })
        }
    }

    /// The number of rows.
    pub fn count(&self) -> usize {
        self.planes.saturating_mul(self.in_plane.count)
    }

    /// The length of the longest row.
    pub fn longest(&self) -> usize {
        self.in_plane.len
    }

    /// The elements of all rows together.
    pub fn elements(&self) -> usize {
        self.elements
    }

    /// The length of each row.
    pub fn lens(&self) -> impl ExactSizeIterator<Item = usize> {
        (0..self.count()).map(|row| self.lens.as_ref().map_or(self.longest(), |lens| lens[row]))
    }

    /// Where each row starts in the array.
    pub fn starts(&self) -> impl Iterator<Item = usize> {
        let in_plane = self.in_plane.count;
        (self.lens().enumerate()).scan(0, move |end, (row, len)| {
            let start = match self.lens {
                Some(_) => *end,
                None => row / in_plane * self.plane_stride + row % in_plane * self.strides.row,
            };
            *end = start + len;
            Some(start)
        })
    }

    /// The length of each row, if they were given one by one.
    pub fn ragged_lens(&self) -> Option<&[usize]> {
        self.lens.as_deref()
    }

    /// The axis of a three-dimensional array along which the rows run, as in [`along`](Self::along).
    pub fn axis(&self) -> usize {
        self.axis
    }

    /// Whether it was made by [`strided`](Self::strided).
    pub fn is_view(&self) -> bool {
        self.is_view
    }

    /// The distances within a plane: the rows that differ only in the faster of the two axes that number them.
    pub fn strides(&self) -> Strides {
        self.strides
    }

    /// The rows of a plane, and the distance from a plane to the next.
    pub fn plane(&self) -> (usize, usize) {
        (self.in_plane.count, self.plane_stride)
    }

    /// The distances between all rows, if each starts equally far from the one before.
    pub fn even_strides(&self) -> Option<Strides> {
        let (rows, Strides { row, element }) = (self.in_plane.count, self.strides);
        let row = match self.lens {
            Some(_) => return None,
            None if self.planes <= 1 || self.plane_stride == rows.saturating_mul(row) => row,
            None if rows == 1 => self.plane_stride,
            None => return None,
        };
        Some(Strides { row, element })
    }

    /// The rows of a result that has up to `keep` elements of each, one row after another.
    pub fn truncated(&self, keep: usize) -> Self {
        match self.lens {
            Some(_) if keep >= self.longest() => self.clone(),
            Some(_) => Self::ragged(&Vec::from_iter(self.lens().map(|len| len.min(keep)))),
            None => Self::uniform(Extent {
                count: self.count(),
                len: self.longest().min(keep),
            }),
        }
    }

    /// Fails if there are more than `most` rows or elements, or if a kernel could not index them.
    pub fn check(&self, most: u64) -> Result<()> {
        check_range("the axis", self.axis as u64, 0..=2)?;
        check_range("the number of rows", self.count() as u64, 0..=most)?;
        check_range("the number of values", self.elements as u64, 0..=most)?;
        let reach = self.reach() as u64;
        check_range(
            "the elements that the strides span",
            reach,
            0..=u32::MAX.into(),
        )
    }

    /// Fails unless an array of `len` elements is these rows, or holds them if they are a view.
    pub fn check_array(&self, array: &'static str, len: usize) -> Result<()> {
        let needed = self.reach();
        match len == needed || (len > needed && self.is_view) {
            true => Ok(()),
            false => Err(Error::WrongLength { array, len, needed }),
        }
    }

    fn reach(&self) -> usize {
        let Extent { count, len } = self.in_plane;
        match self.is_view && self.elements > 0 {
            true => ((count - 1).saturating_mul(self.strides.row))
                .saturating_add((len - 1).saturating_mul(self.strides.element))
                .saturating_add(1),
            false => self.elements,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn layout(rows: &Rows) -> (Vec<usize>, usize, Option<usize>) {
        let even = rows.even_strides().map(|strides| strides.row);
        (rows.starts().collect(), rows.strides().element, even)
    }

    #[test]
    fn rows_start_where_their_axis_puts_them() {
        let along = |axis| layout(&Rows::along([2, 3, 2], axis));
        assert_eq!(along(0), (vec![0, 1, 2, 3, 4, 5], 6, Some(1)));
        assert_eq!(along(1), (vec![0, 1, 6, 7], 2, None));
        assert_eq!(along(2), (vec![0, 2, 4, 6, 8, 10], 1, Some(2)));
        assert_eq!(layout(&Rows::along([2, 3, 1], 1)), (vec![0, 3], 1, Some(3)));
        assert_eq!(layout(&Rows::ragged(&[2, 0, 3])), (vec![0, 2, 2], 1, None));
        assert!(Rows::along([2, 3, 2], 3).check(100).is_err());
    }
}
