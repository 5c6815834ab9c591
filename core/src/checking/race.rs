//! Finds races on a job's buffers, by noting every plain load and store in a [shadow](super::shadow).
//!
//! An *accessor* is a number made of a phase, a block, the block's syncs so far in that phase, and a lane.
//! Two accessors of one phase conflict if their blocks differ, or if only their lanes do.

#![allow(dead_code, reason = "the pass calls the expansions of device code")]

use super::shadow::{self, ELEMENT_WORDS, HASH_BITS, READERS, SYNCS, VALUE, WRITER};
use crate::fault::{self, EARLY_READ, READ_RACE, UNWRITTEN_HALF, WRITE_RACE, global_position};
use crate::grid::Setting;
use crate::ir::{self, before};
use cubecl::ir::dialect::general::BufferLenOp;
use cubecl::ir::dialect::memory::{IndexOp, LoadOp, StoreOp};
use cubecl::ir::dialect::synchronization::{SyncOp, SyncScope};
use cubecl::ir::interfaces::TypedExt;
use cubecl::ir::prelude::*;
use cubecl::prelude::*;
use std::collections::BTreeMap;

/// How a report packs a block and a lane into a word.
pub(crate) const LANE_BITS: u32 = 11;

/// The launch argument that holds the shadow, if races are looked for.
pub(crate) struct Shadow;

/// The shadow and the clock of the kernel being expanded.
#[derive(Clone, Copy)]
struct Tracing(Option<(Value, ClockExpand)>);

/// The slices that hold the kernel's double buffers.
#[derive(Default)]
struct Doubles(Vec<Value>);

/// Has the halves of a double buffer checked too.
#[cube]
#[allow(unused_variables)]
pub(crate) fn note_double<T: Numeric>(whole: &[T]) {
    intrinsic!(|scope| {
        let whole = whole.value(scope);
        scope.ctx_mut().aux_ty_mut::<Doubles>().0.push(whole);
    })
}

impl CubeType for Shadow {
    type ExpandType = ();
}

impl LaunchArg for Shadow {
    type RuntimeArg = Option<BufferArg>;
    type CompilationArg = Option<BufferCompilationArg>;

    fn register(words: Option<BufferArg>, launcher: &mut KernelLauncher) -> Self::CompilationArg {
        words.map(|words| <[Atomic<u32>]>::register(words, launcher))
    }

    fn expand(words: &Self::CompilationArg, builder: &mut KernelBuilder) {
        let words = words
            .as_ref()
            .map(|words| <[Atomic<u32>]>::expand(words, builder));
        let scope = &builder.scope;
        let tracing = words.map(|words| {
            (
                words.value(scope),
                Clock::__expand_new(scope).into_mut(scope),
            )
        });
        scope.ctx_mut().set_aux_ty(Tracing(tracing));
        scope.ctx_mut().set_aux_ty(Doubles::default());
    }
}

/// Where a lane is in the run.
#[derive(CubeType, Clone, Copy)]
#[expand(derive(Clone, Copy))]
struct Clock {
    phase: u32,
    block: u32,
    blocks: u32,
    syncs: u32,
}

/// What a trace needs to know at compile time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Lanes {
    count: u32,
    /// So many neighbouring lanes may be ordered by a sync of their plane, which is not counted.
    together: u32,
}

#[cube]
impl Clock {
    /// Until a phase begins, it has no accessor.
    fn new() -> Clock {
        Clock {
            phase: 0u32,
            block: 0u32,
            blocks: u32::MAX.runtime(),
            syncs: 0u32,
        }
    }

    fn set(&mut self, phase: u32, block: u32, blocks: u32) {
        self.phase = phase;
        self.block = block;
        self.blocks = blocks;
        self.syncs = 0u32;
    }

    fn tick(&mut self) {
        self.syncs = min(self.syncs + 1, SYNCS - 1);
    }

    /// This lane's accessor, or zero in phases so late that it would not fit.
    fn accessor(&self, #[comptime] lanes: Lanes) -> u32 {
        let most_phases = comptime!(u32::MAX / SYNCS / lanes.count) / self.blocks;
        let fits = self.phase < most_phases && self.blocks >> comptime!(32 - LANE_BITS) == 0;
        let interval = (self.phase * self.blocks + self.block) * SYNCS + self.syncs;
        select(
            fits,
            1 + interval * lanes.count + UNIT_POS_X % lanes.count,
            0u32,
        )
    }

    fn is_in_this_phase(&self, accessor: u32, #[comptime] lanes: Lanes) -> bool {
        accessor != 0 && (accessor - 1) / comptime!(lanes.count * SYNCS) / self.blocks == self.phase
    }

    fn conflicts(&self, other: u32, own: u32, #[comptime] lanes: Lanes) -> bool {
        let (interval, own_interval) = ((other - 1) / lanes.count, (own - 1) / lanes.count);
        let is_other_lane = (other - 1) / lanes.together != (own - 1) / lanes.together;
        let is_unsynced = interval == own_interval && self.syncs < SYNCS - 1 && is_other_lane;
        self.is_in_this_phase(other, lanes)
            && (interval / SYNCS != own_interval / SYNCS || is_unsynced)
    }

    /// The block and the lane of an accessor.
    fn place(&self, accessor: u32, #[comptime] lanes: Lanes) -> u32 {
        let block = (accessor - 1) / comptime!(lanes.count * SYNCS) % self.blocks;
        (block << LANE_BITS) | ((accessor - 1) % lanes.count)
    }
}

/// Starts a block's phase, or in a straight-line kernel what follows a sync of the grid.
#[cube]
#[allow(unused_variables)]
pub(crate) fn begin_phase(phase: u32, block: u32, blocks: u32) {
    intrinsic!(|scope| {
        if let Tracing(Some((_, mut clock))) = *scope.ctx().aux_ty() {
            clock.__expand_set_method(scope, phase, block, blocks);
        }
    })
}

/// An element that is accessed.
#[derive(CubeType)]
struct Site {
    position: u32,
    index: usize,
    len: usize,
    /// The elements of the traced buffers before this one.
    offset: usize,
    #[cube(comptime)]
    is_double: bool,
}

#[cube]
impl Site {
    /// The index as the program knows it.
    fn own_index(&self) -> u32 {
        if comptime!(self.is_double) {
            (self.index % max(self.len / 2, 1usize)) as u32
        } else {
            self.index as u32
        }
    }

    fn writer(&self, words: &[Atomic<u32>], index: usize) -> u32 {
        words[(self.offset + index) * ELEMENT_WORDS + WRITER].fetch_or(0u32)
    }
}

/// Notes a load, or a store of a value with these `bits`.
///
/// Each side leaves its mark before it looks for the other's, so that blocks which run at once find each other.
#[cube]
fn trace(
    words: &[Atomic<u32>],
    clock: &Clock,
    site: &Site,
    bits: u32,
    #[comptime] is_store: bool,
    #[comptime] lanes: Lanes,
) {
    let own = clock.accessor(lanes);
    if own != 0 && site.index < site.len {
        let at = (site.offset + site.index) * ELEMENT_WORDS;
        let (mut kind, mut writer, mut other) = (READ_RACE.runtime(), own, 0u32);
        if comptime!(is_store) {
            let value = (((own - 1) / lanes.count) << HASH_BITS) | shadow::hash(bits);
            let earlier_value = words[at + VALUE].exchange(value);
            let earlier = words[at + WRITER].exchange(own);
            // Lanes may all store the same value. The tag shows whose value was there.
            let is_theirs =
                (earlier_value ^ (((earlier - 1) / lanes.count) << HASH_BITS)) >> HASH_BITS == 0;
            let differs = (earlier_value ^ value) << comptime!(32 - HASH_BITS) != 0;
            if is_theirs && differs && clock.conflicts(earlier, own, lanes) {
                kind = WRITE_RACE;
                other = earlier;
            }
            #[unroll]
            for nth in 0..2usize {
                let reader = words[at + READERS + nth].fetch_or(0u32);
                if clock.conflicts(reader, own, lanes) {
                    kind = READ_RACE;
                    other = reader;
                }
            }
        } else {
            // Of two different readers, at least one conflicts with any later writer.
            let reader = words[at + READERS].exchange(own);
            if clock.conflicts(reader, own, lanes) {
                words[at + READERS + 1].store(reader);
            }
            writer = words[at + WRITER].fetch_or(0u32);
            other = select(clock.conflicts(writer, own, lanes), own, 0u32);
            if comptime!(site.is_double) {
                let half = site.len / 2;
                let is_new = (site.index >= half) == (clock.phase % 2 == 0);
                if is_new && !clock.is_in_this_phase(writer, lanes) {
                    let twin = select(site.index >= half, site.index - half, site.index + half);
                    if writer != 0 || site.writer(words, twin) != 0 {
                        fault::report(
                            EARLY_READ,
                            site.position,
                            site.own_index(),
                            clock.phase,
                            0u32,
                            0u32,
                        );
                    }
                }
            }
        }
        if other != 0 {
            let (first, second) = (clock.place(writer, lanes), clock.place(other, lanes));
            fault::report(
                kind,
                site.position,
                site.own_index(),
                clock.phase,
                first,
                second,
            );
        }
    }
}

/// Ends a phase: an element of the new half that nobody wrote must already have the old half's value.
#[cube]
fn check_halves(
    whole: &[Stored],
    words: &[Atomic<u32>],
    clock: &Clock,
    site: &Site,
    #[comptime] lanes: Lanes,
) {
    let (half, lane) = (site.len / 2, (UNIT_POS_X % lanes.count) as usize);
    let old = clock.phase as usize % 2 * half;
    if clock.accessor(lanes) != 0 {
        for index in range_stepped(lane, half, comptime!(lanes.count as usize)) {
            let (earlier, later) = (whole[old + index], whole[half - old + index]);
            #[allow(clippy::eq_op, reason = "two NaNs are alike")]
            let differs = earlier != later && (earlier == earlier || later == later);
            if differs && !clock.is_in_this_phase(site.writer(words, half - old + index), lanes) {
                fault::report(
                    UNWRITTEN_HALF,
                    site.position,
                    index as u32,
                    clock.phase,
                    0u32,
                    0u32,
                );
            }
        }
    }
}

define_scalar!(Stored);
define_size!(StoredSize);

/// A word that tells most values apart.
#[cube]
fn bits_of(value: Vector<Stored, StoredSize>, #[comptime] bytes: usize) -> u32 {
    let first = value.extract(0usize);
    if comptime!(bytes == 4) {
        u32::reinterpret(first)
    } else if comptime!(bytes == 8) {
        u32::reinterpret(f32::cast_from(first))
    } else {
        0u32.runtime()
    }
}

/// Traces all of the kernel that has been expanded so far, if it has a shadow.
#[cube]
pub(crate) fn check_races() {
    intrinsic!(|scope| {
        if let Tracing(Some((words, clock))) = *scope.ctx().aux_ty() {
            instrument(scope, &words.into(), clock);
        }
    })
}

fn instrument(scope: &Scope, words: &SliceExpand<Atomic<u32>>, mut clock: ClockExpand) {
    let (ctx, setting) = (scope.ctx(), *scope.ctx().aux_ty::<Setting>());
    let (planes, blocks): (Vec<_>, Vec<_>) = (ir::all::<SyncOp>(scope).into_iter())
        .partition(|sync| sync.scope(ctx).0 == SyncScope::Plane);
    let lanes = Lanes {
        count: setting.lanes as u32,
        together: if planes.is_empty() {
            1
        } else {
            setting.plane_lanes as u32
        },
    };
    for sync in blocks {
        before(scope, sync.get_operation(), |scope| {
            clock.__expand_tick_method(scope)
        });
    }
    let traced = BTreeMap::from_iter(
        (ir::job_buffers(scope).into_iter().enumerate())
            .filter_map(|(position, own)| own.is_traced.then_some((position, own.bytes))),
    );
    let doubles = BTreeMap::from_iter((ctx.aux_ty::<Doubles>().0.clone().into_iter()).map(
        |whole| {
            (
                fault::position_of::<u32>(scope, &whole.into()) as usize,
                whole,
            )
        },
    ));
    let site = |scope: &Scope, position: usize, index| {
        let len = |position| -> NativeExpand<usize> {
            (scope.register_with_result(&BufferLenOp::new(scope.ctx_mut(), position))).into()
        };
        let earlier = traced.range(..position).map(|(&position, _)| len(position));
        SiteExpand {
            position: (position as u32).into(),
            index,
            len: len(position),
            offset: earlier.fold(0usize.into(), |sum, len| {
                sum.__expand_add_method(scope, len)
            }),
            is_double: doubles.contains_key(&position),
        }
    };
    let loads =
        (ir::all::<LoadOp>(scope).into_iter()).map(|op| (op.get_operation(), op.ptr(ctx), None));
    let stores = (ir::all::<StoreOp>(scope).into_iter())
        .map(|op| (op.get_operation(), op.ptr(ctx), Some(op.value(ctx))));
    for (operation, pointer, stored) in Vec::from_iter(loads.chain(stores)) {
        let indexed = pointer
            .defining_op()
            .and_then(|op| op.as_op::<IndexOp>(ctx));
        let (Some(position), Some(indexed)) = (global_position(ctx, pointer), indexed) else {
            continue;
        };
        // A view of wider or narrower elements has other indices.
        if traced.get(&position) != Some(&ir::pointee(ctx, pointer).size(ctx)) {
            continue;
        }
        before(scope, operation, |scope| {
            let site = site(scope, position, indexed.index(scope.ctx()).into());
            let bits = stored.map_or(0u32.into(), |value| {
                scope.register_value_type::<Stored, StoredSize>(value);
                bits_of::expand(scope, value.into(), Stored::__expand_size(scope))
            });
            trace::expand(scope, words, &clock, &site, bits, stored.is_some(), lanes);
        });
    }
    let declared = ir::job_buffers(scope);
    for (&position, &whole) in &doubles {
        if let Some(number) = declared[position].number {
            scope.register_type::<Stored>(number);
            let site = site(scope, position, 0usize.into());
            check_halves::expand(scope, &whole.into(), words, &clock, &site, lanes);
        }
    }
}
