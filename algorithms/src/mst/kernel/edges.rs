//! The caller's graph, and the order of its edges: by weight, and then by number.

use gridstep_core::order::{Encoding, key_of_bits};
use gridstep_core::prelude::*;

/// In CSR, the source of one in this many edges is stored, which leaves a short search for the others.
pub(crate) const MARK_EDGES: usize = 32;

/// A listed edge: the roots at its ends, the high word of its key, and its number.
pub(super) type Entry = Vector<u32, Const<4>>;
pub(super) const FROM: usize = 0;
pub(super) const TO: usize = 1;
pub(super) const HIGH: usize = 2;
pub(super) const EDGE: usize = 3;

const SIGN: u32 = 0x8000_0000;
/// The high word of `f64`'s infinity.
const INFINITY: u32 = 0x7ff0_0000;

#[arguments]
pub(crate) struct Edges {
    pub(super) starts: &[u32],
    pub(super) targets: &[u32],
    /// As words, so that no device needs a type of 64 bits.
    #[host(u8)]
    weights: &[u32],
    pub(super) marks: &mut [u32],
    pub(super) vertices: u32,
    pub(super) count: u32,
    pub(super) is_csr: bool,
    #[comptime]
    encoding: Encoding,
}

/// A number that sorts as a weight does. That of a weight of one word has no low word.
#[derive(CubeType)]
pub(super) struct Key {
    pub(super) high: u32,
    pub(super) low: u32,
    pub(super) is_nan: bool,
}

#[cube]
impl Key {
    /// Whether `edge`, which has this key, comes no later than `other_edge`.
    pub(super) fn precedes(&self, edge: u32, other: &Key, other_edge: u32) -> bool {
        let by_low = select(
            self.low == other.low,
            edge <= other_edge,
            self.low < other.low,
        );
        select(self.high == other.high, by_low, self.high < other.high)
    }
}

#[cube]
impl Edges {
    pub(super) fn key(&self, edge: u32) -> Key {
        let (encoding, at) = (comptime!(self.encoding), edge as usize);
        if comptime!(encoding == Encoding::F64) {
            key_of_double(self.weights[2 * at + 1], self.weights[2 * at])
        } else if comptime!(encoding == Encoding::I64) {
            Key {
                high: self.weights[2 * at + 1] ^ SIGN,
                low: self.weights[2 * at],
                is_nan: false,
            }
        } else {
            let high = key_of_bits::<u32>(self.weights[at], encoding);
            Key {
                high,
                low: 0u32,
                is_nan: high == u32::MAX && comptime!(encoding == Encoding::F32),
            }
        }
    }

    /// The source of an edge in CSR.
    pub(super) fn row(&self, edge: u32) -> u32 {
        let mark = edge as usize / MARK_EDGES;
        self.row_between(edge, self.marks[mark], self.marks[mark + 1])
    }

    /// The same, searching from `first` to `last`. The result is in that range even if the offsets are bad.
    pub(super) fn row_between(&self, edge: u32, first: u32, last: u32) -> u32 {
        let mut low = first;
        let mut high = last;
        while low < high {
            let middle = (low + high + 1) / 2;
            let has_begun = self.starts[middle as usize] <= edge;
            low = select(has_begun, middle, low);
            high = select(has_begun, high, middle - 1);
        }
        low
    }
}

#[cube]
fn key_of_double(high: u32, low: u32) -> Key {
    let magnitude = high & comptime!(SIGN - 1);
    let is_negative = high >= SIGN && (magnitude | low) != 0;
    Key {
        high: select(is_negative, !high, high | SIGN),
        low: select(is_negative, !low, low),
        is_nan: magnitude + min(low, 1u32) > INFINITY,
    }
}
