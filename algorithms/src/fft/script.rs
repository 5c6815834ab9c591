//! The passes of a transform, and the table that they read.

use super::factors::{self, is_smooth, padded};
use super::kernel::records::{
    CHIRP, Columns, MIRROR, Map, Pass, RESIZE, Stage, TANGLE, UNCHIRP, UNTANGLE,
};
use super::kernel::{INPUT_FACTORS, MAP_RUN, OUTPUT_FACTORS};
use super::roots::root;
use super::tiling::Tiling;
use gridstep_core::{Error, Result, Shape, check_range};
use num_complex::Complex64;
use std::collections::HashMap;

/// The most points of any array on the way. It leaves the kernel's sums room in 32 bits.
const MOST_POINTS: u64 = (1 << 31) - (1 << 24);

/// An axis of an array, with the products of those before and after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Axis {
    pub(super) outer: usize,
    pub(super) len: usize,
    pub(super) inner: usize,
}

impl Axis {
    pub(super) fn resized(self, len: usize) -> Self {
        Self { len, ..self }
    }

    pub(super) fn points(self) -> usize {
        self.outer
            .saturating_mul(self.len)
            .saturating_mul(self.inner)
    }
}

/// Finds the spectrum of a filter, on the device.
pub(super) type Spectrum<'a> = &'a dyn Fn(Vec<Complex64>) -> Result<Vec<Complex64>>;

pub(super) struct Script<'a> {
    pub(super) passes: Vec<Pass>,
    pub(super) table: Vec<Complex64>,
    pub(super) tiling: Tiling<'a>,
    /// The points that each pass writes.
    pub(super) sizes: Vec<usize>,
    most_tiles: usize,
    /// Where the twiddles of a stage are, by its length, radix, power and order.
    twiddles: HashMap<(u64, usize, u64, Option<usize>), u32>,
    spectrum: Spectrum<'a>,
    point_bytes: usize,
    buffer_bytes: u64,
}

/// The stages of a pass that belong to one transform, after passes whose lengths multiply to `done`.
#[derive(Clone, Copy)]
struct Leg {
    done: usize,
    filter: u32,
    /// Whether it finds each column's points adjacent, in the data and in the table, and whether it
    /// leaves its own where they were, so that the next finds that.
    reads_rows: bool,
    stays: bool,
}

impl Leg {
    fn after(done: usize) -> Self {
        Self {
            done,
            filter: 0,
            reads_rows: false,
            stays: false,
        }
    }

    /// The order of a table that has so many entries for each earlier bin.
    fn entries(self, bins: usize) -> impl Iterator<Item = usize> {
        (0..bins * self.done).map(move |at| {
            if self.reads_rows {
                at % bins * self.done + at / bins
            } else {
                at
            }
        })
    }
}

impl<'a> Script<'a> {
    pub(super) fn new(
        tiling: Tiling<'a>,
        spectrum: Spectrum<'a>,
        point_bytes: usize,
        buffer_bytes: u64,
    ) -> Self {
        let (passes, sizes, twiddles) = Default::default();
        let table = vec![Complex64::new(1.0, 1.0); 2];
        Self {
            passes,
            table,
            tiling,
            sizes,
            most_tiles: 1,
            twiddles,
            spectrum,
            point_bytes,
            buffer_bytes,
        }
    }

    pub(super) fn shape(&self) -> Shape {
        let points = self.sizes.iter().copied().max().unwrap_or(0);
        self.tiling
            .shape(self.passes.len(), self.most_tiles, points)
    }

    /// Makes the whole an inverse of transforms of so many points.
    pub(super) fn invert(&mut self, points: usize) {
        self.table[INPUT_FACTORS].im = -1.0;
        self.table[OUTPUT_FACTORS] = Complex64::new(1.0, -1.0) / points as f64;
    }

    /// Fails unless an array fits. Called before the tables are made, which would take their time.
    pub(super) fn admit(&self, axis: Axis) -> Result<()> {
        let needed = axis.points() as u128 * self.point_bytes as u128;
        if needed > self.buffer_bytes.into() {
            return Err(Error::OutOfMemory {
                what: "the transform",
                needed,
                available: self.buffer_bytes,
            });
        }
        check_range(
            "the points of a transform",
            axis.points() as u64,
            0..=MOST_POINTS,
        )
    }

    pub(super) fn transform(&mut self, axis: Axis) -> Result<()> {
        self.admit(axis)?;
        if !is_smooth(axis.len) {
            return self.bluestein(axis);
        }
        let mut done = 1;
        for len in self.lengths(axis) {
            self.butterflies(axis, len, &[Leg::after(done)]);
            done *= len;
        }
        Ok(())
    }

    /// From a real axis, which is taken as pairs if `is_paired`, to the first half of its spectrum.
    pub(super) fn transform_real(&mut self, axis: Axis, is_paired: bool) -> Result<()> {
        let (taken, bins) = (
            axis.resized(axis.len >> u32::from(is_paired)),
            axis.len / 2 + 1,
        );
        self.transform(taken)?;
        match is_paired {
            true => self.tangle(UNTANGLE, taken, bins),
            false => self.resize(taken, bins),
        }
        Ok(())
    }

    /// The way back, as a forward transform.
    pub(super) fn transform_to_real(&mut self, axis: Axis, is_paired: bool) -> Result<()> {
        let (taken, bins) = (
            axis.resized(axis.len >> u32::from(is_paired)),
            axis.len / 2 + 1,
        );
        self.admit(taken)?;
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
        if period > axis.len {
            self.resize(axis, period);
        }
        self.filter(axis.resized(period), filter)?;
        if period > kept {
            self.resize(axis.resized(period), kept);
        }
        self.table[OUTPUT_FACTORS].im = -1.0;
        Ok(())
    }

    pub(super) fn resize(&mut self, axis: Axis, len: usize) {
        self.map(RESIZE, axis, len, 0);
    }

    /// A transform of any length is a convolution with a chirp, between two products with it.
    fn bluestein(&mut self, axis: Axis) -> Result<()> {
        let (len, long) = (axis.len as u64, axis.resized(padded(2 * axis.len - 1)));
        self.admit(long)?;
        let chirp: Vec<_> = (0..len).map(|nth| root(nth * nth, 2 * len)).collect();
        let mut filter = vec![Complex64::ZERO; long.len];
        for (nth, factor) in chirp.iter().enumerate() {
            filter[nth] = factor.conj();
            filter[(long.len - nth) % long.len] = factor.conj();
        }
        let factors = self.append(chirp);
        self.map(CHIRP, axis, long.len, factors);
        self.filter(long, filter)?;
        self.map(UNCHIRP, long, axis.len, factors);
        Ok(())
    }

    /// Leaves the conjugate of a circular convolution. The last pass there has the same columns as
    /// the first pass back, so they are one.
    fn filter(&mut self, axis: Axis, filter: Vec<Complex64>) -> Result<()> {
        let spectrum = (self.spectrum)(filter)?;
        let mut lengths = self.lengths(axis);
        let reads_rows = axis.inner == 1 && self.tiling.lengthen_last(&mut lengths);
        let (middle, mut done) = (lengths.pop().unwrap_or(1), 1);
        for &len in &lengths {
            self.butterflies(
                axis,
                len,
                &[Leg {
                    stays: reads_rows,
                    ..Leg::after(done)
                }],
            );
            done *= len;
        }
        let there = Leg {
            reads_rows,
            ..Leg::after(done)
        };
        let filter = self.append(
            there
                .entries(middle)
                .map(|bin| spectrum[bin] / axis.len as f64),
        );
        self.butterflies(axis, middle, &[Leg { filter, ..there }, Leg::after(1)]);
        done = middle;
        for len in lengths {
            self.butterflies(axis, len, &[Leg::after(done)]);
            done *= len;
        }
        Ok(())
    }

    fn lengths(&self, axis: Axis) -> Vec<usize> {
        factors::passes(axis.len, self.tiling.longest(axis.len, axis.inner))
    }

    fn tangle(&mut self, kind: u32, axis: Axis, len: usize) {
        let half = axis.len.min(len) as u64;
        let factors =
            self.append((0..=half).map(|nth| (1.0 - Complex64::I * root(nth, 2 * half)) / 2.0));
        self.map(kind, axis, len, factors);
    }

    fn map(&mut self, kind: u32, axis: Axis, len: usize, factors: u32) {
        let count = axis.resized(len).points();
        let (from_len, to_len, inner) = (axis.len as u32, len as u32, axis.inner as u32);
        let map = Map {
            kind,
            count: count as u32,
            from_len,
            to_len,
            inner,
            factors,
        };
        self.push(
            Pass {
                map,
                ..Pass::default()
            },
            count,
            count.div_ceil(MAP_RUN as usize),
        );
    }

    fn butterflies(&mut self, axis: Axis, len: usize, legs: &[Leg]) {
        let count = axis.points() / len;
        let from = if legs[0].reads_rows {
            1
        } else {
            axis.len / len
        };
        let to = if legs[0].stays {
            from
        } else {
            legs[legs.len() - 1].done
        };
        let strides = [from, to].map(|along| along * axis.inner);
        let (packets, pitch) = self.tiling.packets(len, count, strides != [1, 1]);
        let mut pass = Pass::default();
        let stages: Vec<_> = legs.iter().flat_map(|&leg| self.stages(len, leg)).collect();
        for (nth, &stage) in stages.iter().enumerate() {
            pass.stages[nth] = self
                .tiling
                .with_lanes(stage, packets, strides[nth.min(1)] == 1);
        }
        pass.columns = Columns {
            stages: stages.len() as u32,
            count: count as u32,
            len: len as u32,
            from_stride: strides[0] as u32,
            to_stride: strides[1] as u32,
            inner: axis.inner as u32,
            done: legs[0].done as u32,
            packets: packets as u32,
            pitch: pitch as u32,
        };
        self.push(
            pass,
            axis.points(),
            count.div_ceil(packets * self.tiling.layout.width),
        );
    }

    fn stages(&mut self, len: usize, leg: Leg) -> Vec<Stage> {
        let mut done = 1;
        let stage = |radix: usize| {
            self.tiling.layout.is_mixed |= radix % 2 == 1;
            let (roots, fourths) = self.twiddles(leg, done, radix);
            let [bin_step, root_step, filter_step] = match leg.done {
                1 => [1, 0, 0],
                _ if leg.reads_rows => [1, done, len],
                _ => [leg.done, 1, 1],
            }
            .map(|step| step as u32);
            let stage = Stage {
                radix: radix as u32,
                count: (len / radix) as u32,
                done: done as u32,
                roots,
                fourths,
                filter: if done * radix == len { leg.filter } else { 0 },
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
    fn twiddles(&mut self, leg: Leg, done: usize, radix: usize) -> (u32, u32) {
        let len = (leg.done * done * radix) as u64;
        let mut powers = |power: u64| {
            let key = (len, radix, power, leg.reads_rows.then_some(done));
            let known = self.twiddles.get(&key).copied();
            let first = known.unwrap_or_else(|| {
                self.append(leg.entries(done).map(|bin| root(power * bin as u64, len)))
            });
            self.twiddles.insert(key, first);
            first
        };
        match leg.done * done {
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
        self.most_tiles = self.most_tiles.max(tiles);
    }
}
