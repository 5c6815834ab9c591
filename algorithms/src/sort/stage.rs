//! Each method at work on a group of rows: its memory, and the job that binds it.

use super::binding::{Binding, Call, EntryBuffers};
use super::engine::{Called, Stage};
use super::kernel::PLANNED;
use super::kernel::bitonic::{self, Bitonic};
use super::kernel::radix::{self, DIGIT_BITS, DIGITS, Radix};
use super::kernel::view::Tags;
use super::plan::{BitonicScheme, RADIX_AT_ONCE, RadixScheme, Scheme};
use crate::scratch::{Allocator, Bytes};
use gridstep_core::{Binder, Bounds, Job, Result, Runner, Shape};

/// How many elements of a plain loop a value is worth in a phase, to size a launch.
const WORK_OF_VALUE: u64 = 4;

pub(crate) fn stage_of(
    allocator: &mut Allocator,
    binding: Binding,
    scheme: &Scheme,
) -> Result<Box<dyn Stage>> {
    let elements = binding.group.elements();
    Ok(match *scheme {
        Scheme::Bitonic(scheme) => {
            let len = if scheme.phases() > 1 { elements } else { 0 };
            Box::new(BitonicStage {
                entries: allocator.entries(len, &binding.format)?,
                binding,
                scheme,
                is_selected: false,
            })
        }
        Scheme::Radix(scheme) => {
            let (format, rows) = (binding.format, binding.group.rows);
            let tags = if format.tags == Tags::None {
                0
            } else {
                elements
            };
            Box::new(RadixStage {
                bits: allocator.words(2 * elements, format.key_bytes())?,
                tags: allocator.words(2 * tags, format.tag.word.size())?,
                counts: allocator.counts(rows * scheme.spans * DIGITS)?,
                band_counts: allocator.counts(2 * rows * scheme.bands() * DIGITS)?,
                binding,
                scheme,
            })
        }
    })
}

#[derive(Debug)]
pub(crate) struct BitonicStage {
    pub(crate) binding: Binding,
    pub(crate) scheme: BitonicScheme,
    pub(crate) entries: EntryBuffers,
    /// Whether the stage before leaves in `entries` those that each row keeps.
    pub(crate) is_selected: bool,
}

impl BitonicStage {
    fn pitch(&self) -> usize {
        let group = &self.binding.group;
        if self.is_selected {
            group.keep
        } else {
            group.len
        }
    }
}

impl Stage for BitonicStage {
    fn enqueue(&self, runner: &mut Runner, call: &Call) -> Result<()> {
        runner.enqueue(&Called(self, call))
    }
}

impl Job for Called<'_, BitonicStage> {
    type Program = Bitonic;
    const BOUNDS: Bounds = PLANNED;

    fn shape(&self) -> Shape {
        let scheme = self.0.scheme;
        let [blocks, lanes, phases] = [scheme.blocks, scheme.tile.lanes, scheme.phases()];
        let entries = (self.0.binding.group.rows * self.0.pitch()) as u64;
        Shape::new(blocks as u32, lanes as u32, phases as u32).with_work(entries * WORK_OF_VALUE)
    }

    fn args(&self, bind: &mut Binder) -> bitonic::ArgsLaunch {
        let Self(stage, call) = self;
        bitonic::ArgsLaunch::new(
            stage.binding.view(call, bind),
            stage.entries.bind(bind),
            stage.pitch() as u32,
            stage.scheme.row_log as u32,
            stage.scheme.tiles as u32,
            stage.is_selected.into(),
            stage.scheme.tile,
        )
    }
}

#[derive(Debug)]
struct RadixStage {
    binding: Binding,
    scheme: RadixScheme,
    bits: Bytes,
    tags: Bytes,
    counts: Bytes,
    band_counts: Bytes,
}

impl Stage for RadixStage {
    fn enqueue(&self, runner: &mut Runner, call: &Call) -> Result<()> {
        runner.enqueue(&Called(self, call))
    }
}

impl Job for Called<'_, RadixStage> {
    type Program = Radix;
    const BOUNDS: Bounds = PLANNED;

    fn shape(&self) -> Shape {
        let RadixStage {
            binding, scheme, ..
        } = self.0;
        let passes = binding.format.value.encoding.bits() / DIGIT_BITS as u32;
        Shape::new(
            scheme.blocks as u32,
            scheme.tile.lanes as u32,
            1 + 2 * passes,
        )
        .with_work(binding.group.elements() as u64 * WORK_OF_VALUE)
        .with_at_once(RADIX_AT_ONCE as u32)
    }

    fn args(&self, bind: &mut Binder) -> radix::ArgsLaunch {
        let Self(stage, call) = self;
        radix::ArgsLaunch::new(
            stage.binding.view(call, bind),
            bind.output(&stage.bits),
            bind.output(&stage.tags),
            bind.output(&stage.counts),
            bind.output(&stage.band_counts),
            stage.scheme.spans as u32,
            stage.scheme.bands() as u32,
            stage.scheme.span_len as u32,
            stage.scheme.band_log as u32,
            stage.scheme.tile,
        )
    }
}
