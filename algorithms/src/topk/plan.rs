//! From a group of rows and a device's limits to a plain value: which method, with which tiles.

use super::kernel::air::{BINS, BUCKET_ENTRIES, Finish, rounds};
use super::kernel::block_select::slots_for;
use super::policy::POLICY;
use super::{Method, Options, Reason};
use gridstep_blocks::sort::{BitonicPlan, Format, GridPlan, RowGroup, padded_len};
use gridstep_blocks::tile::Tile;
use gridstep_blocks::{Occupancy, largest_fitting};
use gridstep_core::{Coupling, Result, Shape, Way};

/// The most that GridSelect is asked for, and the most that its usual kernel has room for.
const MAX_LISTED: usize = 2048;
const SMALL_K: usize = 256;
/// The comparisons that a multiprocessor makes in the time of another launch.
const RANK_BUDGET: usize = 300_000;
/// A block's buffer holds at least this part of its share.
const BUFFER_PART: usize = 32;
/// The least that a block ranks against at a time.
const MIN_RANK_TILE: usize = 64;
/// What a row's histograms cost a block, in values.
const ROW_OVERHEAD: usize = 8 * BINS;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Plan {
    Air(AirPlan),
    Stream(StreamPlan),
    Sort(GridPlan),
}

impl Plan {
    pub(super) fn new(
        group: &RowGroup,
        format: Format,
        options: &Options,
        occupancy: Occupancy,
        way: Way,
    ) -> Result<Self> {
        let method = (options.method).unwrap_or_else(|| choose(group, format, options, occupancy));
        Ok(match method {
            Method::Air => Self::Air(AirPlan::new(group, format, options, occupancy, way)),
            Method::GridSelect => Self::Stream(StreamPlan::new(group, format, occupancy)?),
            Method::Sort => Self::Sort(GridPlan::new(group, format, occupancy)),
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

fn choose(group: &RowGroup, format: Format, options: &Options, occupancy: Occupancy) -> Method {
    let (len, k, limits) = (group.len, group.keep, occupancy.limits);
    let policy = POLICY.of(limits);
    let can_sort = group.elements() as u64 <= crate::sort::MAX_VALUES;
    let part = match options.unsorted {
        true => policy.unsorted_part,
        false => policy.sorted_part,
    };
    let sorts_most = k > len / part && can_sort;
    let has_few_lists =
        group.rows.saturating_mul(policy.multiprocessors_per_row) > limits.multiprocessors as usize;
    if len <= policy.short_len || sorts_most {
        Method::Sort
    } else if k <= policy.small_k.min(most_listed(format, occupancy)) && has_few_lists {
        Method::GridSelect
    } else {
        Method::Air
    }
}

/// The tile in which a lane has `lane_bytes` of keys, and the chunk that a block reads from one place on.
fn tile_of(lanes: usize, lane_bytes: usize, format: Format, occupancy: Occupancy) -> (Tile, usize) {
    let policy = POLICY.of(occupancy.limits);
    let tile = Tile {
        lanes: occupancy.lanes(lanes.min(policy.most_lanes)),
        items: policy.items.unwrap_or(lane_bytes / format.key_bytes()),
        unrolls: policy.unrolls,
    };
    (tile, tile.len().max(policy.least_chunk))
}

fn most_listed(format: Format, occupancy: Occupancy) -> usize {
    let fits = |k| padded_len(2 * k) * format.entry_bytes() + 64 <= occupancy.limits.local_bytes;
    largest_fitting(1, MAX_LISTED, fits)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct StreamPlan {
    pub(super) tile: Tile,
    pub(super) chunk: usize,
    pub(super) slots: usize,
    /// The slots that are compiled. They are the same for every small k, so that one kernel serves them all.
    pub(super) room: usize,
    pub(super) spans: usize,
    pub(super) span_len: usize,
    pub(super) blocks: usize,
}

impl StreamPlan {
    fn new(group: &RowGroup, format: Format, occupancy: Occupancy) -> Result<Self> {
        let (k, most) = (group.keep, most_listed(format, occupancy));
        if k > most {
            let method = Method::GridSelect.name();
            return Err(Reason::Unsuited { method, k, most }.into());
        }
        let is_plentiful = group.rows >= 8 * occupancy.limits.multiprocessors as usize;
        let (tile, chunk) = tile_of(if is_plentiful { 128 } else { 512 }, 64, format, occupancy);
        // Sorting the list takes many loop turns.
        let elements = group.rows * (group.len + 256 * k + 1024);
        let spans = (occupancy.blocks(1, elements) / group.rows).max(1);
        let span_len = (group.len.div_ceil(spans).max(4 * k)).next_multiple_of(chunk);
        let spans = group.len.div_ceil(span_len);
        Ok(Self {
            tile,
            chunk,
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

    pub(super) fn shape(&self, group: &RowGroup) -> Shape {
        let phases = if self.spans > 1 { 2 } else { 1 };
        Shape::new(self.blocks as u32, self.tile.lanes as u32, phases)
            .with_work(group.elements() as u64)
            .with_at_once(2)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct AirPlan {
    pub(super) tile: Tile,
    pub(super) chunk: usize,
    pub(super) spans: usize,
    pub(super) blocks: usize,
    pub(super) at_once: usize,
    pub(super) reads_ahead: bool,
    pub(super) room: usize,
    pub(super) capacity: usize,
    pub(super) samples: usize,
    pub(super) sample_len: usize,
    pub(super) fills_buckets: bool,
    pub(super) rank_tile: usize,
    pub(super) places: usize,
    pub(super) waives_ties: bool,
    pub(super) finish: Finish,
    /// What sorts the selection, if it is left to another launch.
    pub(super) sort: Option<BitonicPlan>,
}

impl AirPlan {
    fn new(
        group: &RowGroup,
        format: Format,
        options: &Options,
        occupancy: Occupancy,
        way: Way,
    ) -> Self {
        let (rows, len, k, limits) = (group.rows, group.len, group.keep, occupancy.limits);
        let (policy, multiprocessors) = (POLICY.of(limits), limits.multiprocessors as usize);
        // Blocks that share a row need a launch for every round that it may take, and most rows take three.
        let is_alone = way == Way::Relaunch && len <= policy.relaunched_alone_len;
        // Small tiles spread a small input over the device, and large ones keep more loads under way.
        let (lanes, lane_bytes, at_once) = match group.elements() / multiprocessors {
            _ if rows >= 4 * multiprocessors => (256, 64, 4),
            _ if is_alone => (1024, 64, 1),
            ..4096 => (512, 16, 1),
            _ => (512, 64, 1),
        };
        let (tile, chunk) = tile_of(lanes, lane_bytes, format, occupancy);
        let most_blocks = occupancy
            .blocks(at_once, rows * (len + ROW_OVERHEAD))
            .min(if is_alone { rows } else { usize::MAX });

        let comparisons = k.saturating_mul(k);
        let busy = most_blocks.min(multiprocessors);
        let finish = match comparisons.saturating_mul(rows) / busy <= RANK_BUDGET {
            true => Finish::Rank,
            false if options.unsorted => Finish::Copy,
            false => Finish::Leave,
        };
        let ranks = finish == Finish::Rank;
        let chunks = len.div_ceil(chunk);
        let rankers = if ranks {
            comparisons / (RANK_BUDGET / 10)
        } else {
            0
        };
        let samples = policy.samples;
        let useful = chunks
            .max(rankers)
            .max(if chunks > 1 { samples } else { 1 });
        let spans = (most_blocks / rows).min(useful).max(1);

        let can_sample = spans >= samples || !policy.has_block_per_sample;
        let share = (chunks.div_ceil(spans) * chunk).min(len);
        let samples = if can_sample && k <= len / 16 {
            samples
        } else {
            0
        };
        let fits = |rank_tile: usize, places: usize| {
            let (words, scans) = (BINS + places + 64, 4 * tile.lanes * format.key_bytes());
            rank_tile * format.entry_bytes() + words * size_of::<u32>() + scans
                <= limits.local_bytes
        };
        let places = if fits(MIN_RANK_TILE, BINS + 1) {
            BINS + 1
        } else {
            1
        };
        // A longer sample takes longer, and pays only by ruling out more of a very long row.
        let most_sampled = (len >> 15).clamp(2048, 8192);
        Self {
            tile,
            chunk,
            spans,
            blocks: most_blocks.min(rows * spans),
            at_once,
            // More lanes would lack the registers for a second tile.
            reads_ahead: tile.unrolls && tile.lanes * at_once <= 512,
            room: if ranks { k + k / 2 + 64 } else { k },
            // In a sorted row, all candidates are neighbours.
            capacity: (share / BUFFER_PART).max(share.min(chunk).min(len / 4 + 1)),
            samples,
            // Each sample's best then has at least k entries before it, more often than not.
            sample_len: (len / k).min((len / 2048).clamp(32, most_sampled)),
            fills_buckets: ranks && samples > 0 && spans > 1 && places > 1,
            rank_tile: largest_fitting(MIN_RANK_TILE, 4096, |rank_tile| fits(rank_tile, places)),
            places,
            waives_ties: options.waives_ties,
            finish,
            sort: (finish == Finish::Leave).then(|| BitonicPlan::new(rows, k, format, occupancy)),
        }
    }

    /// The entries that go with each row's table.
    pub(super) fn table_entries(&self) -> usize {
        self.samples + usize::from(self.fills_buckets) * BUCKET_ENTRIES
    }

    pub(super) fn shape(&self, group: &RowGroup, format: Format) -> Shape {
        let shape = |phases: usize| {
            Shape::new(self.blocks as u32, self.tile.lanes as u32, phases as u32)
                .with_work(group.elements() as u64)
                .with_at_once(self.at_once as u32)
        };
        let rounds = shape(rounds(format.value.encoding.bits()));
        match (self.spans, group.rows) {
            (1, _) => shape(1),
            (_, 1) => rounds.with_coupling(Coupling::Consensus),
            _ => rounds.with_coupling(Coupling::Vote),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use gridstep_blocks::sort::{Storage, Tags};
    use gridstep_blocks::{Extent, Rows};
    use gridstep_core::Limits;

    fn on_h100(rows: usize, len: usize, k: usize) -> Plan {
        planned(Way::Persistent, rows, len, k)
    }

    fn planned(way: Way, rows: usize, len: usize, k: usize) -> Plan {
        let mut limits = Limits::default();
        limits.set_multiprocessors(132);
        (limits.max_lanes, limits.plane_lanes, limits.local_bytes) = (1024, 32, 226 << 10);
        let format = Format {
            value: Storage::INDEX,
            tag: Storage::INDEX,
            tags: Tags::Indices,
            descends: true,
        };
        let group = &RowGroup::split(&Rows::uniform(Extent { count: rows, len }), k)[0];
        let options = Options::default();
        Plan::new(
            group,
            format,
            &options,
            Occupancy::new(&limits, &options.run),
            way,
        )
        .unwrap()
    }

    #[test]
    fn a_long_row_is_sampled_and_ranked_in_one_launch() {
        for log in [16, 20, 24, 28] {
            let Plan::Air(air) = on_h100(1, 1 << log, 2048) else {
                panic!("2^{log} values do not go to AIR");
            };
            assert_eq!(
                (air.blocks, air.samples, air.finish),
                (132, 16, Finish::Rank)
            );
            assert!(air.fills_buckets);
        }
    }

    #[test]
    fn a_short_row_that_is_relaunched_has_no_rounds_to_launch() {
        let spans = |len| match planned(Way::Relaunch, 1, len, 2048) {
            Plan::Air(air) => air.spans,
            _ => panic!("{len} values do not go to AIR"),
        };
        assert_eq!([1 << 15, 1 << 16].map(spans), [1, 132]);
    }

    #[test]
    fn each_method_has_its_shapes() {
        assert_eq!(on_h100(256, 128_256, 50).method(), Method::GridSelect);
        assert_eq!(on_h100(256, 128_256, 257).method(), Method::Air);
        assert!(matches!(
            on_h100(100_000, 1024, 5),
            Plan::Sort(GridPlan::Bitonic(_))
        ));
        assert!(matches!(
            on_h100(1, 1 << 24, 1 << 23),
            Plan::Sort(GridPlan::Radix(_))
        ));
    }
}
