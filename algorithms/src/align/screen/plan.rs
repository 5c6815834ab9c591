//! Which side is held, in which layout, and where runs and streams are cut.
//!
//! Times are counted in the cells that the pairwise kernel sweeps meanwhile.

use super::inputs::Span;
use super::key::{FORWARD, LAST_PART};
use super::layout::Layout;
use crate::align::policy::{POLICY, ScreenPolicy};
use crate::align::sequences::SEPARATORS;
use crate::align::{Method, Scoring, Sequences, Strand};
use bytemuck::Zeroable;
use gridstep_blocks::{Occupancy, usable_memory};
use gridstep_core::{DeviceKind, Limits, Options, Shape};
use std::ops::Range;

/// The most that the floor and the highest score may take of 15 bits.
const MOST_COSTS: i64 = 1 << 13;
/// Edges may take this part of the device's memory.
const EDGES_IN_MEMORY: u64 = 16;
/// Cells that take as long as one unit of a shape's work, in 32 bits and in 16.
const CELLS_IN_A_UNIT: [u64; 2] = [5, 12];
/// So many sequences tell how many segments a side has.
const SAMPLE: usize = 1024;

/// Some of an upload's sequences.
#[derive(Clone, Debug)]
pub(crate) struct Side<'a> {
    pub(crate) sequences: &'a Sequences,
    pub(crate) range: Range<usize>,
    /// From the key of one to that of the next.
    pub(crate) stride: u32,
    strands: &'static [Strand],
    is_query: bool,
    longest: u32,
}

impl<'a> Side<'a> {
    /// The queries and the targets. Their keys are by query, and then by target.
    pub(crate) fn both(
        [queries, targets]: [&'a Sequences; 2],
        [rows, columns]: [Range<usize>; 2],
    ) -> [Self; 2] {
        let side = |sequences: &'a Sequences, range: Range<usize>, stride, is_query| Self {
            longest: sequences.longest(range.clone()),
            strands: if is_query {
                sequences.strands()
            } else {
                &[Strand::Forward]
            },
            sequences,
            range,
            stride,
            is_query,
        };
        [
            side(queries, rows, columns.len() as u32, true),
            side(targets, columns, 1, false),
        ]
    }

    /// Each strand counts.
    pub(crate) fn count(&self) -> usize {
        self.range.len() * self.strands.len()
    }

    pub(crate) fn letters(&self) -> u64 {
        self.sequences.letters_in(self.range.clone()) * self.strands.len() as u64
    }

    pub(crate) fn mean(&self) -> f64 {
        self.letters() as f64 / self.count() as f64
    }

    fn columns(&self) -> f64 {
        (self.letters() + (self.count() * SEPARATORS.len()) as u64) as f64
    }

    fn span(&self, sequence: usize, strand: Strand) -> Span {
        let letters = self.sequences.span(sequence, strand);
        Span {
            start: letters.start,
            len: letters.end - letters.start,
            pair: (sequence - self.range.start) as u32 * self.stride,
            tag: if self.is_query && strand == Strand::Forward {
                FORWARD
            } else {
                0
            },
            segment: 0,
        }
    }

    fn spans(&self, step: usize) -> impl Iterator<Item = Span> + Clone {
        let of_strand = move |&strand| {
            (self.range.clone().step_by(step)).map(move |own| self.span(own, strand))
        };
        self.strands.iter().flat_map(of_strand)
    }

    /// Streams of at most so many columns, and the sequences that are too long for one.
    fn cut(&self, columns: u32) -> (Vec<Span>, Vec<usize>) {
        let (mut streams, mut outliers, mut next) = (Vec::new(), Vec::new(), self.range.start);
        while next < self.range.end {
            let (count, len) = self.sequences.fitting(next..self.range.end, columns);
            match count {
                0 => outliers.push(next),
                _ => streams.extend(self.strands.iter().map(|&own| Span {
                    len,
                    ..self.span(next, own)
                })),
            }
            next += count.max(1);
        }
        (streams, outliers)
    }
}

/// The layouts of a device for one scoring.
#[derive(Clone, Debug)]
pub(crate) struct Planner {
    layouts: Vec<Layout>,
    blocks: usize,
    edge_bytes: u64,
    policy: ScreenPolicy,
    /// Lower scores are exact.
    pub(crate) ceiling: i32,
}

/// The launches that score all pairs of two sides, except those of the outliers.
#[derive(Debug)]
pub(crate) struct Screening {
    pub(crate) layout: Layout,
    /// Zero for the queries, and one for the targets.
    pub(crate) held_side: usize,
    pub(crate) held: Vec<Span>,
    pub(crate) runs: u32,
    pub(crate) strips: u32,
    pub(crate) part_rows: u32,
    /// The streams of each launch, which fill its blocks.
    pub(crate) launches: Vec<Vec<Span>>,
    /// Sequences of the other side that no stream has room for.
    pub(crate) outliers: Vec<usize>,
    pub(crate) time: f64,
}

impl Screening {
    /// How far the streams of a launch are swept, and its shape.
    pub(crate) fn shape(&self, streams: &[Span]) -> (u32, Shape) {
        let Layout {
            lanes,
            segments,
            rows,
            ..
        } = self.layout;
        let longest = streams.iter().map(|own| own.len).fold(1, u32::max);
        let columns = longest.next_multiple_of(self.layout.turn_columns() as u32);
        let blocks = (streams.len() / self.layout.streams_in_a_block()) as u32 * self.runs;
        let cells =
            (streams.len() * segments * rows) as u64 * u64::from(self.runs) * u64::from(columns);
        let shape = Shape::new(blocks, lanes as u32, self.strips);
        let work = cells / CELLS_IN_A_UNIT[usize::from(self.layout.has_16_bits)];
        (columns, shape.with_work(work))
    }
}

impl Planner {
    /// There is none if the scores leave too little of 16 bits, or if no profile fits the device.
    pub(crate) fn new(
        limits: &Limits,
        run: &Options,
        scoring: &Scoring,
        method: Option<Method>,
    ) -> Option<Self> {
        let (policy, occupancy) = (POLICY.of(limits).screen, Occupancy::new(limits, run));
        let is_cpu = limits.kind == DeviceKind::Cpu;
        let has_planes = limits.plane_lanes > 1;
        let layout = |&(segments, rows)| Layout {
            lanes: occupancy.lanes(if has_planes {
                policy.lanes
            } else {
                policy.lanes_without_planes
            }),
            segments,
            rows,
            codes: scoring.matrix.letters().len() + 1,
            has_16_bits: method.map_or(is_cpu || limits.packed16, |own| own == Method::Screen16),
            has_losses: scoring
                .matrix
                .scores()
                .iter()
                .any(|own| own + scoring.open < 0),
            is_cpu,
        };
        let fits = |own: &Layout| {
            is_cpu || (own.segments <= own.lanes && own.local_bytes() <= limits.local_bytes)
        };
        let layouts = Vec::from_iter(policy.strips.iter().map(layout).filter(fits));
        let costs =
            2 * i64::from(scoring.open) + i64::from(scoring.extend) + scoring.bound(1) as i64;
        (costs <= MOST_COSTS && !layouts.is_empty()).then(|| Self {
            layouts,
            blocks: occupancy.blocks(if has_planes { 1 } else { 2 }, 0),
            edge_bytes: (usable_memory(limits) / EDGES_IN_MEMORY).min(limits.buffer_bytes),
            policy,
            ceiling: (i64::from(i16::MAX) + 1 - costs) as i32,
        })
    }

    /// The fastest, unless neither side has letters. `later` has the time of what follows if each side is held.
    pub(crate) fn plan(&self, sides: &[Side; 2], later: [f64; 2]) -> Option<Screening> {
        let estimates = (0..2)
            .filter(|&own| sides[own].letters() > 0)
            .filter_map(|own| {
                let (time, layout, runs) = self.choose(&sides[own], &sides[1 - own])?;
                Some((time + later[own], own, layout, runs))
            });
        let (_, held_side, layout, runs) =
            estimates.min_by(|one, other| one.0.total_cmp(&other.0))?;
        let (held, streamed) = (&sides[held_side], &sides[1 - held_side]);
        let (spans, runs, segments) = divide(held, layout, runs);
        let streams_at_once = self.blocks / runs * layout.streams_in_a_block();
        let time_of = |streams: &[Span], outliers: &[usize]| {
            let longest = |own: &[Span]| own.iter().map(|own| own.len).fold(0, u32::max);
            let sweep = |own| self.time(layout, segments as f64, longest(own).into());
            let letters = outliers
                .iter()
                .map(|&own| streamed.sequences.letters_in(own..own + 1));
            let cells = letters.sum::<u64>() as f64
                * (streamed.strands.len() as u64 * held.letters()) as f64;
            streams.chunks(streams_at_once).map(sweep).sum::<f64>() + cells
        };

        // Longer streams need fewer launches and leave fewer outliers, and shorter ones end sooner.
        let most = self.most_columns(layout);
        let launches = (streamed.columns() / (most * streams_at_once as f64)).ceil();
        let even = streamed.columns() / (launches * streams_at_once as f64);
        let slacks = (0..24).map(|nth| streamed.mean() * 2f64.powf(f64::from(nth) / 2.0 - 2.0));
        let whole = f64::from(streamed.longest) + SEPARATORS.len() as f64;
        let limit = most.min(whole.max(2.0 * even));
        let lengths = slacks
            .map(|slack| even + slack)
            .filter(|&own| own < limit)
            .chain([limit]);
        let (mut time, mut streams, mut outliers) = (f64::INFINITY, Vec::new(), Vec::new());
        for columns in lengths {
            if launches * self.time(layout, segments as f64, columns) > time {
                break;
            }
            let cut = streamed.cut(columns.ceil() as u32);
            let own = time_of(&cut.0, &cut.1);
            if own < time {
                (time, (streams, outliers)) = (own, cut);
            }
        }

        let filled = |own: &[Span]| {
            let padding = own.len().next_multiple_of(layout.streams_in_a_block()) - own.len();
            [own, &vec![Span::zeroed(); padding]].concat()
        };
        Some(Screening {
            layout,
            held_side,
            held: spans,
            runs: runs as u32,
            strips: segments.div_ceil(layout.segments) as u32,
            part_rows: held
                .longest
                .div_ceil(LAST_PART)
                .next_multiple_of(layout.rows as u32),
            launches: streams.chunks(streams_at_once).map(filled).collect(),
            outliers,
            time: time + self.policy.start_cells + later[held_side],
        })
    }

    /// The time, the layout and the number of runs, by estimates from the sides' sizes.
    fn choose(&self, held: &Side, streamed: &Side) -> Option<(f64, Layout, usize)> {
        let sample = held.spans(held.range.len().div_ceil(SAMPLE));
        let step = streamed.range.len().div_ceil(SAMPLE);
        let streams_sample = streamed.spans(step);
        let estimates = self.layouts.iter().flat_map(|&layout| {
            let segments_of = move |len: u32| f64::from(len.div_ceil(layout.rows as u32));
            let mean = sample.clone().map(|own| segments_of(own.len)).sum::<f64>()
                / sample.clone().count() as f64;
            let too_long = streams_sample
                .clone()
                .filter(|own| f64::from(own.len) > self.most_columns(layout));
            let left_out = too_long.map(|own| f64::from(own.len)).sum::<f64>()
                * (step as u64 * held.letters()) as f64;
            (1..=self.blocks.min(held.count())).map(move |runs| {
                let share =
                    mean * (held.count() as f64 / runs as f64 + if runs > 1 { 0.5 } else { 0.0 });
                let streams = self.blocks / runs * layout.streams_in_a_block();
                let even = streamed.columns() / streams as f64 + streamed.mean();
                let longest = f64::from(streamed.longest)
                    .min(self.most_columns(layout))
                    .min(2.0 * even);
                let time = self.time(
                    layout,
                    share.max(segments_of(held.longest)),
                    even.max(longest),
                );
                (time + left_out, layout, runs)
            })
        });
        estimates.min_by(|one, other| one.0.total_cmp(&other.0))
    }

    /// That of a launch whose runs have so many segments.
    fn time(&self, layout: Layout, segments: f64, columns: f64) -> f64 {
        let segments = match layout.is_cpu {
            true => segments,
            false => (segments / layout.segments as f64).ceil() * layout.segments as f64,
        };
        let strips = (segments / layout.segments as f64).ceil();
        let rows = segments * (layout.rows as f64 + self.policy.segment_rows)
            + strips * self.policy.strip_rows;
        let speed = self.policy.speeds[usize::from(layout.has_16_bits)];
        let streams = (self.blocks * layout.streams_in_a_block()) as f64;
        rows * (columns + 2.0 * layout.turn_columns() as f64) * streams / speed
    }

    fn most_columns(&self, layout: Layout) -> f64 {
        let column_bytes = (self.blocks * layout.edge_elements() * size_of::<u32>()) as u64;
        (self.edge_bytes / column_bytes)
            .saturating_sub(layout.turn_columns() as u64)
            .min(
                self.policy.most_columns
                    / if layout.has_16_bits {
                        1
                    } else {
                        self.policy.unpacked_slowdown
                    },
            ) as f64
    }
}

/// Divides sequences among at most `runs`, in their order. It returns them, the runs, and the segments of the longest.
fn divide(held: &Side, layout: Layout, runs: usize) -> (Vec<Span>, usize, usize) {
    let mut spans = Vec::from_iter(held.spans(1).filter(|own| own.len > 0));
    let segments_of = |len: u32| (len as usize).div_ceil(layout.rows);
    let total: usize = spans.iter().map(|own| segments_of(own.len)).sum();
    let mut most = total.div_ceil(runs).max(segments_of(held.longest));
    loop {
        let (stride, mut run, mut used) = (most.next_multiple_of(layout.segments), 0, 0);
        for span in &mut spans {
            if used + segments_of(span.len) > most {
                (run, used) = (run + 1, 0);
            }
            span.segment = (run * stride + used) as u32;
            used += segments_of(span.len);
        }
        if run < runs {
            return (spans, run + 1, most);
        }
        most += most.div_ceil(64);
    }
}
