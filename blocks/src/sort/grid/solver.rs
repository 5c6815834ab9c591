//! A plan with its memory on the device, to be enqueued without allocating or waiting.

use super::kernel::bitonic::Bitonic;
use super::kernel::buckets::Buckets;
use super::kernel::network::Network;
use super::kernel::radix::{DIGITS, Radix};
use super::{BitonicPlan, BucketPlan, GridPlan, NetworkPlan, RadixPlan};
use crate::sort::{Arrays, EntryBuffers, GroupView, Tags};
use crate::{Bytes, Scratch};
use gridstep_core::{DeviceBuffer, Result, Runner};

/// Sorts each row of a group in one launch, and writes as much of it as the group keeps.
#[derive(Debug)]
pub struct GridSort {
    view: GroupView,
    method: Method,
}

#[derive(Debug)]
#[allow(clippy::large_enum_variant, reason = "a solver has only a few")]
enum Method {
    Bitonic {
        plan: BitonicPlan,
        entries: EntryBuffers,
        is_selected: bool,
    },
    Radix {
        plan: RadixPlan,
        bits: Bytes,
        tags: Bytes,
        counts: DeviceBuffer<u32>,
        band_counts: DeviceBuffer<u32>,
        tile_places: DeviceBuffer<u32>,
    },
    Buckets {
        plan: BucketPlan,
        bits: Bytes,
        tags: Bytes,
        counts: DeviceBuffer<u32>,
    },
    Network(NetworkPlan),
}

impl GridSort {
    /// Allocates what the plan needs.
    pub fn new(scratch: &mut Scratch, view: GroupView, plan: GridPlan) -> Result<Self> {
        let (format, rows, elements) = (view.format(), view.group().rows, view.group().elements());
        let tags = |values| values * usize::from(format.tags != Tags::None);
        let method = match plan {
            GridPlan::Bitonic(plan) => {
                let len = if plan.phases() > 1 { elements } else { 0 };
                Method::Bitonic {
                    plan,
                    entries: EntryBuffers::new(scratch, len, format)?,
                    is_selected: false,
                }
            }
            GridPlan::Radix(plan) => Method::Radix {
                plan,
                bits: scratch.allocate_kind(plan.held(format), 2 * elements)?,
                tags: scratch.allocate_kind(
                    format.tag.word,
                    if plan.joins_tags {
                        0
                    } else {
                        tags(2 * elements)
                    },
                )?,
                counts: scratch.allocate(rows * plan.spans * DIGITS)?,
                band_counts: scratch.allocate(2 * rows * plan.bands() * DIGITS)?,
                tile_places: scratch
                    .allocate(rows * plan.placed_tiles(view.group().len) * DIGITS)?,
            },
            GridPlan::Buckets(plan) => Method::Buckets {
                plan,
                bits: scratch.allocate_kind(format.value.word, 2 * plan.half)?,
                tags: scratch.allocate_kind(format.tag.word, tags(2 * plan.half))?,
                counts: scratch.allocate(rows * plan.counts())?,
            },
            GridPlan::Network(plan) => Method::Network(plan),
        };
        Ok(Self { view, method })
    }

    /// Sorts only the `keep` entries for each row that an earlier launch leaves in `entries`. The plan is for
    /// rows of that length.
    pub fn of_selected(view: GroupView, plan: BitonicPlan, entries: EntryBuffers) -> Self {
        let method = Method::Bitonic {
            plan,
            entries,
            is_selected: true,
        };
        Self { view, method }
    }

    /// The values that it sorts, if all rows were as long as the longest.
    pub fn elements(&self) -> usize {
        let group = self.view.group();
        match self.method {
            Method::Bitonic {
                is_selected: true, ..
            } => group.rows * group.keep,
            _ => group.elements(),
        }
    }

    /// Enqueues the sort, and returns.
    ///
    /// # Safety
    /// The kernels do not check their indices. The view's group must be as [`RowGroup::split`](crate::sort::RowGroup::split)
    /// gave it, and the plan and any entries must be for it and its format. `arrays` must have all that the format
    /// needs, each checked against those rows or their result, and of its type.
    pub unsafe fn enqueue(&mut self, runner: &mut Runner, arrays: &mut Arrays) -> Result<()> {
        let (elements, format) = (self.elements(), self.view.format());
        let view = self.view.host(arrays);
        match &mut self.method {
            Method::Bitonic {
                plan,
                entries,
                is_selected,
            } => runner.enqueue(&Bitonic {
                pitch: elements / view.rows,
                view,
                entries: entries.host(),
                row_log: plan.row_log,
                tiles: plan.tiles,
                is_selected: *is_selected,
                tile: plan.tile,
                shape: plan.shape(elements),
            }),
            Method::Radix {
                plan,
                bits,
                tags,
                counts,
                band_counts,
                tile_places,
            } => runner.enqueue(&Radix {
                view,
                held: plan.held(format).device_type(),
                bits,
                tags,
                counts,
                band_counts,
                tile_places,
                spans: plan.spans,
                bands: plan.bands(),
                span_len: plan.span_len,
                band_log: plan.band_log,
                tile: plan.tile,
                sector: plan.sector,
                by_tiles: plan.by_tiles,
                joins_tags: plan.joins_tags,
                shape: plan.shape(elements, format),
            }),
            Method::Buckets {
                plan,
                bits,
                tags,
                counts,
            } => runner.enqueue(&Buckets {
                view,
                bits,
                tags,
                half: plan.half,
                counts,
                buckets: plan.buckets,
                spans: plan.spans,
                shape: plan.shape(elements),
            }),
            Method::Network(plan) => runner.enqueue(&Network {
                view,
                size: plan.width,
                width: plan.width,
                shape: plan.shape(elements),
            }),
        }
    }
}
