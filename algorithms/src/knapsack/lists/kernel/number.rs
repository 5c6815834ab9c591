//! Unsigned integers of one or more limbs, from the lowest.

use gridstep_core::collective::block_reduce;
use gridstep_core::prelude::*;

define_scalar!(pub(crate) Limb);
define_size!(pub(crate) Limbs);

pub(super) type Number = Vector<Limb, Limbs>;

#[cube]
pub(super) fn zero() -> Number {
    Number::new(Limb::from_int(0))
}

#[cube]
pub(super) fn one() -> Number {
    let mut one = zero();
    one.insert(0usize, Limb::from_int(1));
    one
}

#[cube]
pub(super) fn plus(left: Number, right: Number) -> Number {
    let (mut sum, mut carries) = (left + right, false);
    #[unroll]
    for limb in 1..left.vector_size() {
        let below = comptime!(limb - 1);
        let (after, before) = (sum.extract(below), left.extract(below));
        carries = after < before || (carries && after == before);
        sum.insert(limb, sum.extract(limb) + Limb::cast_from(carries));
    }
    sum
}

#[cube]
pub(super) fn minus(left: Number, right: Number) -> Number {
    let (mut difference, mut borrows) = (left - right, false);
    #[unroll]
    for limb in 1..left.vector_size() {
        let below = comptime!(limb - 1);
        let (own, taken) = (left.extract(below), right.extract(below));
        borrows = own < taken || (borrows && own == taken);
        difference.insert(limb, difference.extract(limb) - Limb::cast_from(borrows));
    }
    difference
}

#[cube]
pub(super) fn less(left: Number, right: Number) -> bool {
    let mut is_less = left.extract(0usize) < right.extract(0usize);
    #[unroll]
    for limb in 1..left.vector_size() {
        let (own, other) = (left.extract(limb), right.extract(limb));
        is_less = select(own == other, is_less, own < other);
    }
    is_less
}

#[cube]
pub(super) fn same(left: Number, right: Number) -> bool {
    let mut is_same = left.extract(0usize) == right.extract(0usize);
    #[unroll]
    for limb in 1..left.vector_size() {
        is_same = select(left.extract(limb) == right.extract(limb), is_same, false);
    }
    is_same
}

#[cube]
pub(super) fn greater(left: Number, right: Number) -> Number {
    select(less(left, right), right, left)
}

/// Whether `a * b < c * d`, exactly.
#[cube]
pub(super) fn is_product_less(a: Number, b: Number, c: Number, d: Number) -> bool {
    let (left_low, left_high) = product(a, b);
    let (right_low, right_high) = product(c, d);
    select(
        same(left_high, right_high),
        less(left_low, right_low),
        less(left_high, right_high),
    )
}

/// Its low and its high half.
#[cube]
fn product(left: Number, right: Number) -> (Number, Number) {
    let limbs = left.vector_size();
    let (mut low, mut high) = (zero(), zero());
    #[unroll]
    for row in 0..limbs {
        let mut carry = Limb::from_int(0);
        #[unroll]
        for limb in 0..limbs {
            let (own, other) = (left.extract(limb), right.extract(row));
            let part = own * other;
            let with_high = part + high.extract(limb);
            let sum = with_high + carry;
            carry = high_half(own, other)
                + Limb::cast_from(with_high < part)
                + Limb::cast_from(sum < with_high);
            if comptime!(limb == 0) {
                low.insert(row, sum);
            } else {
                high.insert(comptime!(limb - 1), sum);
            }
        }
        high.insert(comptime!(limbs - 1), carry);
    }
    (low, high)
}

#[cube]
fn high_half(left: Limb, right: Limb) -> Limb {
    let bytes = Limb::size().comptime();
    if comptime!(bytes == 8) {
        Limb::cast_from(u64::cast_from(left).mul_hi(u64::cast_from(right)))
    } else {
        Limb::cast_from(u32::cast_from(left).mul_hi(u32::cast_from(right)))
    }
}

/// The greatest of all lanes' values.
#[cube]
pub(super) fn block_greatest<G: Grid>(value: Number) -> Number {
    let limbs = value.vector_size();
    let (mut greatest, mut is_leading) = (zero(), true);
    #[unroll]
    for done in 0..limbs {
        let limb = comptime!(limbs - 1 - done);
        let own = value.extract(limb);
        let leading = block_reduce::<G, Limb, Max>(select(is_leading, own, Limb::from_int(0)));
        is_leading = is_leading && own == leading;
        greatest.insert(limb, leading);
    }
    greatest
}

/// Whether this is the first lane that has the greatest value.
#[cube]
pub(super) fn has_greatest<G: Grid>(value: Number) -> bool {
    let lane = G::lane() as u32;
    let is_greatest = same(value, block_greatest::<G>(value));
    block_reduce::<G, u32, Min>(select(is_greatest, lane, u32::MAX)) == lane
}
