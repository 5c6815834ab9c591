//! What sorting and selection are built from.
//!
//! Every kernel puts *entries* in ascending order: a value's key, reversed for a descending sort,
//! and then its index. No two are equal, so the result is the same however it is reached.
//!
//! | on the device | on the host | |
//! |---|---|---|
//! | [`Entry`], [`Entries`] | [`EntryBuffers`] | keys with their indices |
//! | [`View`] | [`GroupView`], [`Arrays`] | a [`RowGroup`] as keys of some [`Format`], and its result |
//! | [`BlockSort`] | | a sort by one block |
//! | | [`GridSort`] | a sort by the whole grid |

#![allow(missing_docs, reason = "`#[cube]` adds items without docs")]
#![allow(
    clippy::needless_range_loop,
    reason = "device code has no iterators that unroll"
)]

mod along;
mod block;
mod entry;
mod format;
mod grid;
mod group;
mod view;

pub use block::{BlockSort, BlockSortExpand, ITEMS, padded_len};
pub use entry::{Entries, EntriesExpand, Entry, EntryBuffers, EntryExpand, HostEntries};
pub use entry::{key_bits, last_key};
pub use format::{Format, Storage, Tags};
pub use grid::{BitonicPlan, BucketPlan, GridPlan, GridSort, NetworkPlan, RadixPlan};
pub use group::{Arrays, GroupView, RowGroup};
pub use view::{HostView, Key, Row, RowExpand, Tag, View, ViewExpand};
