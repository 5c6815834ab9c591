//! Reductions and prefix sums, over a block and over the grid.
//!
//! Values are combined in an order that depends only on the device and the numbers of lanes and
//! blocks, so a floating-point sum is the same in every run of the same shape. Integers wrap. With a
//! NaN among the values, [`Min`] and [`Max`] may or may not return it.

#![allow(missing_docs, reason = "`#[cube]` adds items without docs")]

mod block;
mod counters;
mod partial;
mod reduction;
mod shares;
mod shuffle;
pub(crate) mod slots;
pub mod tally;

pub use block::{block_prefix_sum, block_reduce, block_scan};
pub use counters::{Counters, CountersExpand};
pub use reduction::{Reduction, ReductionExpand};
pub use shuffle::shuffle_word;

use cubecl::prelude::*;

/// An associative and commutative way to combine two numbers.
#[cube]
pub trait Operator: Send + Sync + 'static {
    /// Combines two values.
    fn combine<T: Numeric>(left: T, right: T) -> T;

    /// A value that changes nothing when it joins values that include `member`.
    fn neutral<T: Numeric>(member: T) -> T;
}

/// Addition.
#[derive(Debug)]
pub struct Sum;

/// The lesser of two. Over flags of 0 and 1, "all".
#[derive(Debug)]
pub struct Min;

/// The greater of two. Over flags of 0 and 1, "any".
#[derive(Debug)]
pub struct Max;

#[cube]
impl Operator for Sum {
    fn combine<T: Numeric>(left: T, right: T) -> T {
        left + right
    }
    fn neutral<T: Numeric>(_member: T) -> T {
        T::from_int(0)
    }
}

#[cube]
impl Operator for Min {
    fn combine<T: Numeric>(left: T, right: T) -> T {
        min(left, right)
    }
    fn neutral<T: Numeric>(member: T) -> T {
        member
    }
}

#[cube]
impl Operator for Max {
    fn combine<T: Numeric>(left: T, right: T) -> T {
        max(left, right)
    }
    fn neutral<T: Numeric>(member: T) -> T {
        member
    }
}
