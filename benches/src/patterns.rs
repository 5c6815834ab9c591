//! Inputs for top-K and sorting.

use rand::prelude::*;
use rayon::prelude::*;

/// Values that are made from one seed.
const CHUNK: usize = 1 << 16;

/// How the values of an input are spread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pattern {
    /// Floats from a normal distribution, or words of any bits.
    Random,
    /// Each row rises.
    Sorted,
    /// Each row falls.
    Reversed,
    /// One value.
    Constant,
    /// Four values.
    FewValued,
    /// Only the last twelve bits differ.
    SameLeadingBits,
}

impl Pattern {
    /// Every pattern.
    pub const ALL: [Self; 6] = [
        Self::Random,
        Self::Sorted,
        Self::Reversed,
        Self::Constant,
        Self::FewValued,
        Self::SameLeadingBits,
    ];

    /// What the scoreboard calls it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Random => "random",
            Self::Sorted => "sorted",
            Self::Reversed => "reversed",
            Self::Constant => "constant",
            Self::FewValued => "few-valued",
            Self::SameLeadingBits => "same-leading-bits",
        }
    }

    /// `rows` rows of `len` floats.
    pub fn floats(self, rows: usize, len: usize) -> Vec<f32> {
        let normal = |rng: &mut SmallRng| {
            let radius = (-2.0 * (1.0 - rng.random::<f64>()).ln()).sqrt();
            (radius * (std::f64::consts::TAU * rng.random::<f64>()).cos()) as f32
        };
        self.values(rows, len, normal, f32::from_bits)
    }

    /// A row of words.
    pub fn words(self, len: usize) -> Vec<u32> {
        self.values(1, len, |rng| rng.random(), |bits| bits)
    }

    fn values<T: Copy + Send + PartialOrd>(
        self,
        rows: usize,
        len: usize,
        random: fn(&mut SmallRng) -> T,
        from_bits: fn(u32) -> T,
    ) -> Vec<T> {
        let one = 1f32.to_bits();
        let mut values = vec![from_bits(one); rows * len];
        values
            .par_chunks_mut(CHUNK)
            .enumerate()
            .for_each(|(seed, chunk)| {
                let mut rng = SmallRng::seed_from_u64(seed as u64);
                chunk.fill_with(|| match self {
                    Self::Constant => from_bits(one),
                    Self::FewValued => from_bits(one + rng.random_range(0..4) * 0x0081_2345),
                    Self::SameLeadingBits => from_bits(one + rng.random_range(0..1 << 12)),
                    _ => random(&mut rng),
                });
            });
        if matches!(self, Self::Sorted | Self::Reversed) {
            values.par_chunks_mut(len).for_each(|row| {
                row.par_sort_unstable_by(|one, other| one.partial_cmp(other).expect("none is NaN"));
                if self == Self::Reversed {
                    row.reverse();
                }
            });
        }
        values
    }
}
