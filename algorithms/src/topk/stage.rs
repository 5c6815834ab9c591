//! Each method at work on a group of rows: its memory, and the job that binds it.

use super::kernel::air::{self, Air, NOTE_WORDS, TABLE_WORDS, rounds};
use super::kernel::stream::{self, Stream};
use super::plan::{AirScheme, Scheme, StreamScheme};
use crate::scratch::{Allocator, Bytes};
use crate::sort::binding::{Binding, Call, EntryBuffers};
use crate::sort::engine::{Called, Stage, Stages};
use crate::sort::kernel::PLANNED;
use crate::sort::stage::{BitonicStage, stage_of};
use gridstep_core::{Binder, Bounds, Coupling, Job, Result, Runner, Shape};

pub(super) fn stages_of(
    allocator: &mut Allocator,
    binding: Binding,
    scheme: &Scheme,
    waives_ties: bool,
) -> Result<Stages> {
    let (format, rows, k) = (binding.format, binding.group.rows, binding.group.keep);
    match *scheme {
        Scheme::Sort(scheme) => Ok(vec![stage_of(allocator, binding, &scheme)?]),
        Scheme::Stream(scheme) => {
            let lists = if scheme.spans > 1 {
                rows * scheme.spans
            } else {
                0
            };
            Ok(vec![Box::new(StreamStage {
                lists: allocator.entries(lists * k, &format)?,
                binding,
                scheme,
            })])
        }
        Scheme::Air(scheme) => {
            let tables = scheme.blocks / scheme.spans;
            let buffered = scheme.blocks * scheme.capacity + tables * scheme.table_entries();
            let selected = allocator.entries(rows * scheme.room, &format)?;
            let mut stages: Stages = vec![Box::new(AirStage {
                selected: selected.clone(),
                buffers: allocator.entries(buffered, &format)?,
                tables: allocator.counts(tables * TABLE_WORDS)?,
                notes: allocator.words(scheme.blocks * NOTE_WORDS, format.key_bytes())?,
                binding: binding.clone(),
                scheme,
                waives_ties,
            })];
            if let Some(scheme) = scheme.sort {
                stages.push(Box::new(BitonicStage {
                    binding,
                    scheme,
                    entries: selected,
                    is_selected: true,
                }));
            }
            Ok(stages)
        }
    }
}

#[derive(Debug)]
struct StreamStage {
    binding: Binding,
    scheme: StreamScheme,
    lists: EntryBuffers,
}

impl Stage for StreamStage {
    fn enqueue(&self, runner: &mut Runner, call: &Call) -> Result<()> {
        runner.enqueue(&Called(self, call))
    }
}

impl Job for Called<'_, StreamStage> {
    type Program = Stream;
    const BOUNDS: Bounds = PLANNED;

    fn shape(&self) -> Shape {
        let StreamStage {
            binding, scheme, ..
        } = self.0;
        let phases = if scheme.spans > 1 { 2 } else { 1 };
        Shape::new(scheme.blocks as u32, scheme.tile.lanes as u32, phases)
            .with_work(binding.group.elements() as u64)
            .with_at_once(2)
    }

    fn args(&self, bind: &mut Binder) -> stream::ArgsLaunch {
        let Self(stage, call) = self;
        stream::ArgsLaunch::new(
            stage.binding.view(call, bind),
            stage.lists.bind(bind),
            stage.binding.group.keep as u32,
            stage.scheme.spans as u32,
            stage.scheme.span_len as u32,
            stage.scheme.slots as u32,
            stage.scheme.tile,
            stage.scheme.room,
        )
    }
}

#[derive(Debug)]
struct AirStage {
    binding: Binding,
    scheme: AirScheme,
    selected: EntryBuffers,
    buffers: EntryBuffers,
    tables: Bytes,
    notes: Bytes,
    waives_ties: bool,
}

impl Stage for AirStage {
    fn enqueue(&self, runner: &mut Runner, call: &Call) -> Result<()> {
        runner.enqueue(&Called(self, call))
    }
}

impl Job for Called<'_, AirStage> {
    type Program = Air;
    const BOUNDS: Bounds = PLANNED;

    fn shape(&self) -> Shape {
        let AirStage {
            binding, scheme, ..
        } = self.0;
        let shape = |phases| {
            Shape::new(
                scheme.blocks as u32,
                scheme.tile.lanes as u32,
                phases as u32,
            )
            .with_work(binding.group.elements() as u64)
            .with_at_once(scheme.at_once as u32)
        };
        let rounds = shape(rounds(binding.format.value.encoding.bits()));
        match (scheme.spans, binding.group.rows) {
            (1, _) => shape(1),
            (_, 1) => rounds.with_coupling(Coupling::Consensus),
            _ => rounds.with_coupling(Coupling::Vote),
        }
    }

    fn args(&self, bind: &mut Binder) -> air::ArgsLaunch {
        let Self(stage, call) = self;
        let scheme = &stage.scheme;
        air::ArgsLaunch::new(
            stage.binding.view(call, bind),
            stage.selected.bind(bind),
            stage.buffers.bind(bind),
            bind.output(&stage.tables),
            bind.output(&stage.notes),
            scheme.spans as u32,
            scheme.room as u32,
            scheme.capacity as u32,
            scheme.samples as u32,
            scheme.sample_len as u32,
            scheme.table_entries() as u32,
            scheme.deals.into(),
            stage.waives_ties.into(),
            scheme.finish as u32,
            scheme.tile,
            scheme.rivals,
            scheme.places,
        )
    }
}
