//! The passes of a transform, and the table that they read.

use super::Plan;
use super::factors::{self, closely_padded, is_smooth, largest_prime, padded};
use super::tiling::Tiling;
use crate::fft::array::{Array, Axis};
use crate::fft::kernel::records::{COPY, MIRROR, TANGLE, UNTANGLE};
use crate::fft::kernel::records::{Columns, Fixed, Map, Pass, Stage};
use crate::fft::kernel::{INPUT_FACTORS, MAP_RUN, OUTPUT_FACTORS, RADICES};
use crate::fft::roots::root;
use bytemuck::Zeroable;
use gridstep_core::element::Kind;
use gridstep_core::{Error, Result, check_range};
use num_complex::Complex64;
use std::collections::HashMap;

/// The most points of any array on the way. It leaves the kernel's sums room in 32 bits.
const MOST_POINTS: u64 = (1 << 31) - (1 << 24);

/// Finds the spectrum of a filter, on the device.
pub(crate) type Spectrum<'a> = &'a dyn Fn(Vec<Complex64>) -> Result<Vec<Complex64>>;

/// A [`Plan`] in the making.
pub(super) struct PassList<'a> {
    passes: Vec<Pass>,
    table: Vec<Complex64>,
    tiling: Tiling<'a>,
    /// The points that each pass writes.
    sizes: Vec<usize>,
    most_tiles: usize,
    most_points: usize,
    /// Where the twiddles of a stage are, by its length, radix, power and order.
    twiddles: HashMap<(u64, usize, u64, Option<usize>), u32>,
    spectrum: Spectrum<'a>,
}

/// The stages of a pass that belong to one transform, after passes whose lengths multiply to `done`.
#[derive(Clone, Copy, Default)]
struct StageRange {
    done: usize,
    /// Where the spectrum is in the table that its results are multiplied by. Zero if there is none.
    filter: u32,
    /// Whether each column's points are adjacent, in the data and in the table.
    reads_rows: bool,
    /// Whether it stores its results where it loaded its points, so that the next range reads rows.
    keeps_order: bool,
}

impl StageRange {
    fn after(done: usize) -> Self {
        Self {
            done,
            ..Self::default()
        }
    }

    /// The order of a table that has so many entries for each earlier bin.
    fn entries(self, bins: usize) -> impl Iterator<Item = usize> {
        (0..bins * self.done).map(move |at| match self.reads_rows {
            true => at % bins * self.done + at / bins,
            false => at,
        })
    }
}

impl<'a> PassList<'a> {
    pub(super) fn new(tiling: Tiling<'a>, spectrum: Spectrum<'a>) -> Self {
        Self {
            passes: Vec::new(),
            table: vec![Complex64::new(1.0, 1.0); 2],
            tiling,
            sizes: Vec::new(),
            most_tiles: 1,
            most_points: 0,
            twiddles: HashMap::new(),
            spectrum,
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.passes.is_empty()
    }

    /// With a `batch`, the kernel is compiled for the passes of one of so many arrays.
    pub(super) fn into_plan(
        self,
        precision: Kind,
        lengths: [usize; 2],
        batch: Option<usize>,
    ) -> Plan {
        let of_one = |mut pass: Pass| {
            let batch = batch? as u32;
            pass.columns.count /= batch;
            pass.map.count /= batch;
            Some(pass)
        };

        // All passes but the last write the halves of the scratch in turn.
        let between = &self.sizes[..self.sizes.len().saturating_sub(1)];
        let most = |half| between.iter().copied().skip(half).step_by(2).max();
        Plan {
            precision,
            lengths,
            layout: self.tiling.layout,
            shape: (self.tiling).shape(self.passes.len(), self.most_tiles, self.most_points),
            fixed: Fixed(self.passes.iter().copied().filter_map(of_one).collect()),
            batch: batch.unwrap_or(1),
            passes: self.passes,
            table: self.table,
            halves: [0, 1].map(|half| most(half).unwrap_or(0)),
        }
    }

    /// Makes the whole an inverse of transforms of so many points.
    pub(super) fn invert(&mut self, points: usize) {
        self.table[INPUT_FACTORS].im = -1.0;
        self.table[OUTPUT_FACTORS] = Complex64::new(1.0, -1.0) / points as f64;
    }

    /// Fails unless an array fits. Called before the tables are made, which would take their time.
    pub(super) fn check_fit(&self, axis: Axis) -> Result<()> {
        let (points, available) = (axis.points(), self.tiling.occupancy.limits.buffer_bytes);
        let needed = points as u128 * self.tiling.point_bytes as u128;
        if needed > available.into() {
            return Err(Error::OutOfMemory {
                what: "the transform",
                needed,
                available,
            });
        }
        check_range("the points of a transform", points as u64, 0..=MOST_POINTS)
    }

    pub(super) fn transform_along(&mut self, array: &Array, axes: &[usize]) -> Result<()> {
        (axes.iter()).try_for_each(|&axis| self.transform(array.axis(axis)))
    }

    fn transform(&mut self, axis: Axis) -> Result<()> {
        self.check_fit(axis)?;
        let fits =
            |prime| self.tiling.is_large && prime <= self.tiling.longest(axis.len, axis.inner);
        if !is_smooth(axis.len) && !largest_prime(axis.len).is_some_and(fits) {
            return self.bluestein(axis);
        }
        self.plain_passes(axis, &self.lengths(axis), 1, false);
        Ok(())
    }

    /// From a real axis, which is taken as pairs if `is_paired`, to the first half of its spectrum.
    pub(super) fn transform_real(&mut self, axis: Axis, is_paired: bool) -> Result<()> {
        let taken = axis.resized(axis.len >> u32::from(is_paired));
        let bins = axis.len / 2 + 1;
        self.transform(taken)?;
        match is_paired {
            true => self.tangle(UNTANGLE, taken, bins),
            false if axis.len == 1 => self.copy(taken),
            false => self.cut(taken, bins, None),
        }
        Ok(())
    }

    /// The inverse of that, as a forward transform.
    pub(super) fn transform_to_real(&mut self, axis: Axis, is_paired: bool) -> Result<()> {
        let taken = axis.resized(axis.len >> u32::from(is_paired));
        let bins = axis.len / 2 + 1;
        self.check_fit(taken)?;
        match is_paired {
            true => self.tangle(TANGLE, axis.resized(bins), taken.len),
            false => self.map(MIRROR, axis.resized(bins), taken.len, 0),
        }
        self.transform(taken)
    }

    /// The first `kept` points of an axis convolved with a filter, around a circle of its length.
    pub(super) fn convolve(
        &mut self,
        axis: Axis,
        filter: Vec<Complex64>,
        kept: usize,
    ) -> Result<()> {
        let period = filter.len();
        let first = self.passes.len();
        self.filter(axis.resized(period), filter)?;
        if period > axis.len {
            self.pad(first, axis.len, 0);
        }
        self.cut(axis.resized(period), kept, None);
        self.table[OUTPUT_FACTORS].im = -1.0;
        Ok(())
    }

    /// Makes the pass that is the `first` along an axis take only `len` points of it, and zeros after them.
    fn pad(&mut self, first: usize, len: usize, chirp: u32) {
        let columns = &mut self.passes[first].columns;
        (columns.from_len, columns.from_chirp) = (len as u32, chirp);
        self.tiling.layout.resizes = true;
    }

    /// Makes the last pass, which ends a transform along the axis, keep only `len` points of it.
    fn cut(&mut self, axis: Axis, len: usize, chirp: Option<u32>) {
        let last = self.passes.last_mut().zip(self.sizes.last_mut());
        if let Some((Pass { columns, .. }, size)) = last.filter(|_| len < axis.len) {
            (columns.to_len, columns.to_chirp) = (len as u32, chirp.unwrap_or(columns.to_chirp));
            *size = axis.resized(len).points();
            self.tiling.layout.resizes = true;
        }
    }

    pub(super) fn copy(&mut self, axis: Axis) {
        self.map(COPY, axis, axis.len, 0);
    }

    /// A transform of any length is a convolution with a chirp, between two products with it.
    fn bluestein(&mut self, axis: Axis) -> Result<()> {
        let pad = if self.tiling.pads_closely {
            closely_padded
        } else {
            padded
        };
        let (len, long) = (axis.len as u64, axis.resized(pad(2 * axis.len - 1)));
        self.check_fit(long)?;
        let chirp: Vec<_> = (0..len).map(|nth| root(nth * nth, 2 * len)).collect();
        let mut filter = vec![Complex64::ZERO; long.len];
        for (nth, factor) in chirp.iter().enumerate() {
            filter[nth] = factor.conj();
            filter[(long.len - nth) % long.len] = factor.conj();
        }
        let (factors, first) = (self.append(chirp), self.passes.len());
        self.filter(long, filter)?;
        self.pad(first, axis.len, factors);
        self.cut(long, axis.len, Some(factors));
        Ok(())
    }

    /// Leaves the conjugate of a circular convolution. The last pass of the forward transform has the
    /// same columns as the first of the inverse, so the two are fused.
    fn filter(&mut self, axis: Axis, filter: Vec<Complex64>) -> Result<()> {
        let spectrum = (self.spectrum)(filter)?;
        let mut lengths = self.lengths(axis);
        let reads_rows = axis.inner == 1 && self.tiling.lengthen_last(&mut lengths);
        let middle = lengths.pop().unwrap_or(1);
        self.plain_passes(axis, &lengths, 1, reads_rows);
        let mut forward = StageRange {
            reads_rows,
            ..StageRange::after(axis.len / middle)
        };
        let scaled = |bin: usize| spectrum[bin] / axis.len as f64;
        forward.filter = self.append(forward.entries(middle).map(scaled));
        self.butterflies(axis, middle, &[forward, StageRange::after(1)]);
        self.plain_passes(axis, &lengths, middle, false);
        Ok(())
    }

    /// A pass for each of `lengths`, after passes whose lengths multiply to `done`.
    fn plain_passes(&mut self, axis: Axis, lengths: &[usize], mut done: usize, keeps_order: bool) {
        for &len in lengths {
            let range = StageRange {
                keeps_order,
                ..StageRange::after(done)
            };
            self.butterflies(axis, len, &[range]);
            done *= len;
        }
    }

    fn lengths(&self, axis: Axis) -> Vec<usize> {
        // A pass with too few columns would leave most of each packet idle.
        let filling = (axis.points() / self.tiling.layout.width).max(RADICES[0].pow(2));
        factors::passes(
            axis.len,
            self.tiling.longest(axis.len, axis.inner).min(filling),
        )
    }

    fn tangle(&mut self, kind: u32, axis: Axis, len: usize) {
        let half = axis.len.min(len) as u64;
        let factors =
            self.append((0..=half).map(|nth| (1.0 - Complex64::I * root(nth, 2 * half)) / 2.0));
        self.map(kind, axis, len, factors);
    }

    fn map(&mut self, kind: u32, axis: Axis, len: usize, factors: u32) {
        let count = axis.resized(len).points();
        let mut pass = Pass::zeroed();
        pass.map = Map {
            kind,
            count: count as u32,
            from_len: axis.len as u32,
            to_len: len as u32,
            inner: axis.inner as u32,
            factors,
        };
        self.push(pass, count, count.div_ceil(MAP_RUN as usize));
    }

    fn butterflies(&mut self, axis: Axis, len: usize, ranges: &[StageRange]) {
        let count = axis.points() / len;
        let (first, last) = (ranges[0], ranges[ranges.len() - 1]);
        let from = if first.reads_rows { 1 } else { axis.len / len };
        let to = if first.keeps_order { from } else { last.done };
        let strides = [from, to].map(|along| along * axis.inner);
        let (packets, pitch) = self.tiling.packets(len, count, strides != [1, 1]);
        let mut pass = Pass::zeroed();
        let stages: Vec<_> = ranges
            .iter()
            .flat_map(|&range| self.stages(len, range))
            .collect();
        for (nth, &stage) in stages.iter().enumerate() {
            let is_adjacent = strides[nth.min(1)] == 1;
            pass.stages[nth] = self.tiling.with_lanes(stage, packets, is_adjacent);
        }
        pass.columns = Columns {
            stages: stages.len() as u32,
            count: count as u32,
            len: len as u32,
            from_stride: strides[0] as u32,
            to_stride: strides[1] as u32,
            inner: axis.inner as u32,
            done: first.done as u32,
            packets: packets as u32,
            pitch: pitch as u32,
            ..Columns::default()
        };
        let tiles = count.div_ceil(packets * self.tiling.layout.width);
        self.push(pass, axis.points(), tiles);
    }

    fn stages(&mut self, len: usize, range: StageRange) -> Vec<Stage> {
        let mut done = 1;
        let stage = |radix: usize| {
            self.tiling.add_radix(radix);
            let (roots, fourths) = self.twiddles(range, done, radix);
            let [bin_step, root_step, filter_step] = match range.done {
                1 => [1, 0, 0],
                _ if range.reads_rows => [1, done, len],
                _ => [range.done, 1, 1],
            }
            .map(|step| step as u32);
            let stage = Stage {
                radix: radix as u32,
                count: (len / radix) as u32,
                done: done as u32,
                roots,
                fourths,
                filter: if done * radix == len { range.filter } else { 0 },
                bin_step,
                root_step,
                filter_step,
                ..Stage::default()
            };
            done *= radix;
            stage
        };
        factors::stages(len).into_iter().map(stage).collect()
    }

    /// A root for each bin so far, and its fourth power if the radix needs that.
    fn twiddles(&mut self, range: StageRange, done: usize, radix: usize) -> (u32, u32) {
        let len = (range.done * done * radix) as u64;
        let mut powers = |power: u64| {
            let key = (len, radix, power, range.reads_rows.then_some(done));
            let known = self.twiddles.get(&key).copied();
            let first = known.unwrap_or_else(|| {
                self.append(range.entries(done).map(|bin| root(power * bin as u64, len)))
            });
            self.twiddles.insert(key, first);
            first
        };
        match range.done * done {
            1 => (0, 0),
            _ => (powers(1), powers(if radix > 4 { 4 } else { 1 })),
        }
    }

    fn append(&mut self, entries: impl IntoIterator<Item = Complex64>) -> u32 {
        let first = self.table.len() as u32;
        self.table.extend(entries);
        first
    }

    fn push(&mut self, pass: Pass, points: usize, tiles: usize) {
        self.passes.push(pass);
        self.sizes.push(points);
        self.most_points = self.most_points.max(points);
        self.most_tiles = self.most_tiles.max(tiles);
    }
}
