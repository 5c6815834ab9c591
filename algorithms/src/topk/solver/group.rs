//! Each method at work on one group of rows: its memory, and its launches.

use crate::topk::kernel::air::{Air, SAVED_WORDS, TABLE_WORDS};
use crate::topk::kernel::stream::Stream;
use crate::topk::plan::{AirPlan, Plan, StreamPlan};
use gridstep_blocks::sort::{Arrays, EntryBuffers, GridSort, GroupView};
use gridstep_blocks::{Bytes, Scratch};
use gridstep_core::{DeviceBuffer, Meter, Result, Runner};

#[derive(Debug)]
#[allow(clippy::large_enum_variant, reason = "a selector has only a few")]
pub(super) enum GroupSelector {
    Sort(GridSort),
    Stream(StreamSelector),
    Air(AirSelector),
}

impl GroupSelector {
    pub(super) fn new(scratch: &mut Scratch, view: GroupView, plan: Plan) -> Result<Self> {
        Ok(match plan {
            Plan::Sort(plan) => Self::Sort(GridSort::new(scratch, view, plan)?),
            Plan::Stream(plan) => Self::Stream(StreamSelector::new(scratch, view, plan)?),
            Plan::Air(plan) => Self::Air(AirSelector::new(scratch, view, plan)?),
        })
    }

    pub(super) fn enqueue(&mut self, runner: &mut Runner, arrays: &mut Arrays) -> Result<()> {
        match self {
            // SAFETY: the plan and the checks of the arrays are from the same rows and type.
            Self::Sort(sort) => unsafe { sort.enqueue(runner, arrays) },
            Self::Stream(stream) => stream.enqueue(runner, arrays),
            Self::Air(air) => air.enqueue(runner, arrays),
        }
    }
}

#[derive(Debug)]
pub(super) struct StreamSelector {
    view: GroupView,
    plan: StreamPlan,
    lists: EntryBuffers,
}

impl StreamSelector {
    fn new(scratch: &mut Scratch, view: GroupView, plan: StreamPlan) -> Result<Self> {
        let (group, lists) = (view.group(), if plan.spans > 1 { plan.spans } else { 0 });
        let lists = EntryBuffers::new(scratch, group.rows * lists * group.keep, view.format())?;
        Ok(Self { view, plan, lists })
    }

    fn enqueue(&mut self, runner: &mut Runner, arrays: &mut Arrays) -> Result<()> {
        let plan = &self.plan;
        runner.enqueue(&Stream {
            shape: plan.shape(self.view.group()),
            k: self.view.group().keep,
            view: self.view.host(arrays),
            lists: self.lists.host(),
            spans: plan.spans,
            span_len: plan.span_len,
            slots: plan.slots,
            tile: plan.tile,
            chunk: plan.chunk,
            room: plan.room,
        })
    }
}

#[derive(Debug)]
pub(super) struct AirSelector {
    view: GroupView,
    plan: AirPlan,
    selected: EntryBuffers,
    buffers: EntryBuffers,
    tables: DeviceBuffer<u32>,
    saved: Bytes,
    sort: Option<GridSort>,
}

impl AirSelector {
    fn new(scratch: &mut Scratch, view: GroupView, plan: AirPlan) -> Result<Self> {
        let (format, tables) = (view.format(), plan.blocks / plan.spans);
        let buffered = plan.blocks * plan.capacity + tables * plan.table_entries();
        let selected = EntryBuffers::new(scratch, view.group().rows * plan.room, format)?;
        Ok(Self {
            buffers: EntryBuffers::new(scratch, buffered, format)?,
            tables: scratch.allocate(tables * TABLE_WORDS)?,
            saved: scratch.allocate_kind(format.value.word, plan.blocks * SAVED_WORDS)?,
            sort: (plan.sort)
                .map(|plan| GridSort::of_selected(view.clone(), plan, selected.clone())),
            view,
            plan,
            selected,
        })
    }

    fn enqueue(&mut self, runner: &mut Runner, arrays: &mut Arrays) -> Result<()> {
        let (plan, read) = (&self.plan, self.view.group().elements() as u64);
        let sorted = self.sort.as_ref().map_or(0, GridSort::elements) as u64;
        let mut meter = Meter::new(read + sorted);
        let job = Air {
            shape: plan.shape(self.view.group(), self.view.format()),
            view: self.view.host(arrays),
            selected: self.selected.host(),
            buffers: self.buffers.host(),
            tables: &mut self.tables,
            saved: &mut self.saved,
            spans: plan.spans,
            room: plan.room as u32,
            capacity: plan.capacity as u32,
            samples: plan.samples,
            sample_len: plan.sample_len,
            table_entries: plan.table_entries(),
            fills_buckets: plan.fills_buckets,
            waives_ties: plan.waives_ties,
            finish: plan.finish as u32,
            tile: plan.tile,
            chunk: plan.chunk,
            rank_tile: plan.rank_tile,
            reads_ahead: plan.reads_ahead,
            places: plan.places,
        };
        meter.part(read, || runner.enqueue(&job))?;
        let Some(sort) = &mut self.sort else {
            return Ok(());
        };
        // SAFETY: as for a whole sort, and `selected` has room for the k entries of each row.
        meter.part(sorted, || unsafe { sort.enqueue(runner, arrays) })
    }
}
