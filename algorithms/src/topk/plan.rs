//! From a group of rows and a device's limits to a plain value: which method, with which tiles.

use super::kernel::air::{BINS, BUCKET_ENTRIES, Finish};
use super::kernel::shortlist::slots_for;
use super::kernel::stretch_of;
use super::{Error, Method, Options};
use crate::occupancy::{Occupancy, largest_fitting};
use crate::sort::binding::Format;
use crate::sort::kernel::Tile;
use crate::sort::kernel::network::bench_len;
use crate::sort::plan::{self as sort, BitonicScheme};
use crate::sort::rows::Group;
use crate::topk::Reason;
use gridstep_core::DeviceKind;

/// Up to this length, a GPU sorts a row sooner than it selects from it.
const SHORT_LEN: usize = 1024;
/// The same for a core.
const CORE_SHORT_LEN: usize = 32;
/// The most that GridSelect is asked for, and the most for which it is chosen.
const MAX_SHORTLIST: usize = 2048;
const SMALL_K: usize = 256;
/// The comparisons that a multiprocessor makes in the time of another launch.
const RANK_BUDGET: usize = 300_000;
/// A block's buffer holds at least this part of its share.
const BUFFER_PART: usize = 32;
/// The least that a block ranks against at a time.
const MIN_RIVALS: usize = 64;
/// What a row's histograms cost a block, in values.
const ROW_OVERHEAD: usize = 8 * BINS;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Scheme {
    Air(AirScheme),
    Stream(StreamScheme),
    Sort(sort::Scheme),
}

impl Scheme {
    pub(super) fn new(
        group: &Group,
        format: &Format,
        options: &Options,
        occupancy: Occupancy,
    ) -> Result<Self, Error> {
        let method = (options.method).unwrap_or_else(|| choose(group, format, options, occupancy));
        Ok(match method {
            Method::Air => Self::Air(AirScheme::new(group, format, options, occupancy)),
            Method::GridSelect => Self::Stream(StreamScheme::new(group, format, occupancy)?),
            Method::Sort => Self::Sort(sort::Scheme::new(None, group, format, occupancy)),
        })
    }

    pub(super) fn method(&self) -> Method {
        match self {
            Self::Air(_) => Method::Air,
            Self::Stream(_) => Method::GridSelect,
            Self::Sort(_) => Method::Sort,
        }
    }
}

fn choose(group: &Group, format: &Format, options: &Options, occupancy: Occupancy) -> Method {
    let (len, k, limits) = (group.len, group.keep, occupancy.limits);
    let is_cpu = limits.kind == DeviceKind::Cpu;
    let is_short = len <= if is_cpu { CORE_SHORT_LEN } else { SHORT_LEN };
    let can_sort = group.elements() as u64 <= crate::sort::MAX_VALUES;
    let sorts_most = !options.unsorted && k > len / 8 && can_sort;
    // With a few rows, the lists of all their blocks would take long to merge.
    let has_few_lists = is_cpu || 16 * group.rows > limits.multiprocessors as usize;
    if is_short || sorts_most {
        Method::Sort
    } else if k <= SMALL_K.min(most_listed(format, occupancy)) && has_few_lists {
        Method::GridSelect
    } else {
        Method::Air
    }
}

/// On a GPU, a lane has `lane_bytes` of keys. A core needs a loop that is worth vectorising.
fn tile_of(lanes: usize, lane_bytes: usize, format: &Format, occupancy: Occupancy) -> Tile {
    let items = match occupancy.limits.kind {
        DeviceKind::Gpu => lane_bytes / format.key_bytes(),
        DeviceKind::Cpu => 32,
        _ => 4,
    };
    Tile {
        lanes: occupancy.lanes(lanes),
        items,
    }
}

fn most_listed(format: &Format, occupancy: Occupancy) -> usize {
    let fits = |k| bench_len(2 * k) * format.entry_bytes() + 64 <= occupancy.limits.local_bytes;
    largest_fitting(1, MAX_SHORTLIST, fits)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct StreamScheme {
    pub(super) tile: Tile,
    pub(super) slots: usize,
    /// The slots that are compiled. They are the same for every small k, so that one kernel serves them all.
    pub(super) room: usize,
    pub(super) spans: usize,
    pub(super) span_len: usize,
    pub(super) blocks: usize,
}

impl StreamScheme {
    fn new(group: &Group, format: &Format, occupancy: Occupancy) -> Result<Self, Error> {
        let (k, most) = (group.keep, most_listed(format, occupancy));
        if k > most {
            let method = Method::GridSelect.name();
            return Err(Reason::Unsuited { method, k, most }.into());
        }
        let is_plentiful = group.rows >= 8 * occupancy.limits.multiprocessors as usize;
        let tile = tile_of(if is_plentiful { 128 } else { 512 }, 64, format, occupancy);
        // Sorting the list takes many loop turns.
        let elements = group.rows * (group.len + 256 * k + 1024);
        let spans = (occupancy.blocks(1, elements) / group.rows).max(1);
        let span_len = (group.len.div_ceil(spans).max(4 * k)).next_multiple_of(stretch_of(tile));
        let spans = group.len.div_ceil(span_len);
        Ok(Self {
            tile,
            slots: slots_for(k, tile.lanes).min(2 * most),
            room: slots_for(k.max(SMALL_K), tile.lanes).min(2 * most),
            spans,
            span_len,
            blocks: match spans {
                1 => occupancy.free_blocks(group.rows, elements),
                _ => group.rows * spans,
            },
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct AirScheme {
    pub(super) tile: Tile,
    pub(super) spans: usize,
    pub(super) blocks: usize,
    pub(super) at_once: usize,
    pub(super) room: usize,
    pub(super) capacity: usize,
    pub(super) samples: usize,
    pub(super) sample_len: usize,
    pub(super) deals: bool,
    pub(super) rivals: usize,
    pub(super) places: usize,
    pub(super) finish: Finish,
    /// What sorts the selection, if it is left to another launch.
    pub(super) sort: Option<BitonicScheme>,
}

impl AirScheme {
    fn new(group: &Group, format: &Format, options: &Options, occupancy: Occupancy) -> Self {
        let (rows, len, k, limits) = (group.rows, group.len, group.keep, occupancy.limits);
        // Small tiles spread a small input over the device, and large ones keep more loads under way.
        let multiprocessors = limits.multiprocessors as usize;
        let (lanes, lane_bytes, at_once) = match group.elements() / multiprocessors {
            _ if rows >= 4 * multiprocessors => (256, 64, 4),
            ..4096 => (512, 16, 1),
            4096..262_144 => (512, 64, 1),
            _ => (1024, 64, 1),
        };
        let tile = tile_of(lanes, lane_bytes, format, occupancy);
        let most_blocks = occupancy.blocks(at_once, rows * (len + ROW_OVERHEAD));

        let comparisons = k.saturating_mul(k);
        let busy = most_blocks.min(multiprocessors);
        let finish = match comparisons.saturating_mul(rows) / busy <= RANK_BUDGET {
            true => Finish::Rank,
            false if options.unsorted => Finish::Copy,
            false => Finish::Leave,
        };
        let ranks = finish == Finish::Rank;
        let stretches = len.div_ceil(stretch_of(tile));
        let rankers = if ranks {
            comparisons / (RANK_BUDGET / 10)
        } else {
            0
        };
        let samples = samples_of(limits.kind);
        let useful = stretches
            .max(rankers)
            .max(if stretches > 1 { samples } else { 1 });
        let spans = (most_blocks / rows).min(useful).max(1);

        // A GPU's block takes long over each sample, so it should have only one.
        let can_sample = spans >= samples || limits.kind != DeviceKind::Gpu;
        let share = (stretches.div_ceil(spans) * stretch_of(tile)).min(len);
        let samples = if can_sample && k <= len / 16 {
            samples
        } else {
            0
        };
        let fits = |rivals: usize, places: usize| {
            let (words, scans) = (BINS + places + 64, 4 * tile.lanes * format.key_bytes());
            rivals * format.entry_bytes() + words * size_of::<u32>() + scans <= limits.local_bytes
        };
        let places = if fits(MIN_RIVALS, BINS + 1) {
            BINS + 1
        } else {
            1
        };
        // A longer sample takes longer, and pays only by ruling out more of a very long row.
        let most_sampled = (len >> 15).clamp(2048, 8192);
        Self {
            tile,
            spans,
            blocks: most_blocks.min(rows * spans),
            at_once,
            room: if ranks { k + k / 2 + 64 } else { k },
            // In a sorted row, all candidates are neighbours.
            capacity: (share / BUFFER_PART).max(share.min(stretch_of(tile)).min(len / 4 + 1)),
            samples,
            // Each sample's best then has at least k entries before it, more often than not.
            sample_len: (len / k).min((len / 2048).clamp(32, most_sampled)),
            deals: ranks && samples > 0 && spans > 1 && places > 1,
            rivals: largest_fitting(MIN_RIVALS, 4096, |rivals| fits(rivals, places)),
            places,
            finish,
            sort: (finish == Finish::Leave).then(|| BitonicScheme::new(rows, k, format, occupancy)),
        }
    }

    /// The entries that go with each row's table.
    pub(super) fn table_entries(&self) -> usize {
        self.samples + usize::from(self.deals) * BUCKET_ENTRIES
    }
}

/// With 16 samples, fewer than one bound in a thousand is too tight. An emulator cannot afford them.
fn samples_of(kind: DeviceKind) -> usize {
    match kind {
        DeviceKind::Emulated => 2,
        _ => 16,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sort::Rows;
    use crate::sort::element::Kind;
    use crate::sort::kernel::view::Tags;
    use gridstep_core::Limits;

    fn on_h100(rows: usize, len: usize, k: usize) -> Scheme {
        let mut limits = Limits::default();
        limits.set_multiprocessors(132);
        (limits.max_lanes, limits.plane_lanes, limits.local_bytes) = (1024, 32, 226 << 10);
        let format = Format {
            value: Kind::INDEX,
            tag: Kind::INDEX,
            tags: Tags::Indices,
            descends: true,
        };
        let (group, options) = (
            &crate::sort::rows::groups(
                &Rows::uniform(gridstep_blocks::Extent { count: rows, len }),
                k,
            )[0],
            Options::default(),
        );
        Scheme::new(
            group,
            &format,
            &options,
            Occupancy::new(&limits, &options.run),
        )
        .unwrap()
    }

    #[test]
    fn a_long_row_is_sampled_and_ranked_in_one_launch() {
        for log in [16, 20, 24, 28] {
            let Scheme::Air(air) = on_h100(1, 1 << log, 2048) else {
                panic!("2^{log} values do not go to AIR");
            };
            assert_eq!(
                (air.blocks, air.samples, air.finish),
                (132, 16, Finish::Rank)
            );
            assert!(air.deals);
        }
    }

    #[test]
    fn each_method_has_its_shapes() {
        use crate::sort::Method::{Bitonic, Radix};
        let sorts_by =
            |scheme, method| matches!(scheme, Scheme::Sort(sort) if sort.method() == method);
        assert_eq!(on_h100(256, 128_256, 50).method(), Method::GridSelect);
        assert_eq!(on_h100(256, 128_256, 257).method(), Method::Air);
        assert!(sorts_by(on_h100(100_000, 1024, 5), Bitonic));
        assert!(sorts_by(on_h100(1, 1 << 24, 1 << 23), Radix));
    }
}
