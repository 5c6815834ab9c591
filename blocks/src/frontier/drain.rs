//! Draining. A plane takes a task for each of its lanes, and then its lanes take those tasks' items in turn. Each finds
//! its task by a binary search in the running totals, as in the load-balanced search of Merrill and of Baxter.

#![allow(dead_code, reason = "the loop calls the expansions of device code")]

use super::buffer::Task;
use super::{Frontier, FrontierExpand};
use crate::plane::{LaneGroup, LaneGroupExpand};
use gridstep_core::StepExpand;
use gridstep_core::collective::shuffle_word;
use gridstep_core::loops::without_break;
use gridstep_core::prelude::*;
use std::marker::PhantomData;

/// The neighbouring tasks that a thread of the CPU takes, which tend to touch the same lines of the cache.
const CPU_RUN: u32 = 32;
/// A block has about so many planes running at any time. Further ones would only take turns with those, so they
/// join in once each has a few tasks.
const BUSY_PLANES: u32 = 4;
const PLANE_TASKS: u32 = 6;

impl Frontier {
    /// This lane's part of all that waits, for a loop `for (entry, item) in`. The body may push.
    ///
    /// In a phase, either all lanes of all blocks reach that loop, or none does. It cannot `break`.
    pub fn drain<G: Grid>(&mut self, _at: &Step) -> impl Iterator<Item = (u32, u32)> + use<G> {
        std::iter::empty()
    }
}

pub struct Drain<G> {
    frontier: FrontierExpand,
    at: StepExpand,
    grid: PhantomData<G>,
}

#[doc(hidden)]
impl FrontierExpand {
    pub fn __expand_drain_method<G: Grid>(&mut self, _: &Scope, at: &StepExpand) -> Drain<G> {
        Drain {
            frontier: (*self).clone_unchecked(),
            at: (*at).clone_unchecked(),
            grid: PhantomData,
        }
    }
}

type Word = NativeExpand<u32>;

impl<G: Grid> Iterable for Drain<G> {
    type Item = (Word, Word);

    fn expand(mut self, scope: &Scope, code: &mut dyn FnMut(&Scope, Self::Item)) {
        let group: LaneGroupExpand = LaneGroup::__expand_voting::<G>(scope);
        let mut item = |scope: &Scope, entry, item| {
            without_break(scope, "the loop that drains a frontier", |scope| {
                code(scope, (entry, item))
            });
        };
        let run = if G::__expand_is_cpu(scope) {
            CPU_RUN
        } else {
            1
        };
        let (first, count, groups) = take::expand(scope, &mut self.frontier, &group, &self.at, run);
        let stride = groups.__expand_mul_method(scope, (run * group.lanes as u32).into());
        for_expand(
            scope,
            range_stepped::expand(scope, first, count, stride),
            false,
            |scope, first| {
                if group.lanes == 1 {
                    let own = RangeExpand::new(first, end_of_run::expand(scope, first, count, run));
                    return for_expand(scope, own, false, |scope, nth| {
                        let (entry, start, end) = read::expand(scope, &self.frontier, nth, count);
                        for_expand(scope, RangeExpand::new(start, end), false, |scope, own| {
                            item(scope, entry, own)
                        });
                    });
                }
                let tasks =
                    Tasks::__expand_read(scope, &self.frontier, &group, first, count, groups);
                let turns = range_stepped::expand(
                    scope,
                    0u32.into(),
                    tasks.total,
                    (group.lanes as u32).into(),
                );
                for_expand(scope, turns, false, |scope, first| {
                    let (entry, own, is_some) = tasks.__expand_item_method(scope, &group, first);
                    if_expand(scope, is_some, |scope| item(scope, entry, own));
                });
            },
        );
    }

    fn expand_unroll(self, scope: &Scope, code: &mut dyn FnMut(&Scope, Self::Item)) {
        self.expand(scope, code);
    }
}

/// The group's first task, the number of all, and the groups of the grid. Neighbouring tasks go to different
/// blocks, so that both a short queue and the parts of a long entry are spread over the device.
#[cube]
fn take(
    frontier: &mut Frontier,
    group: &LaneGroup,
    at: &Step,
    #[comptime] run: u32,
) -> (u32, u32, u32) {
    let count = select(frontier.is_drained, 0u32, frontier.waiting);
    frontier.is_drained = true;
    let own = group.index as u32 * at.blocks + at.block;
    let mut groups = group.in_grid(at) as u32;
    if comptime!(group.lanes > 1) {
        groups = min(groups, max(count / PLANE_TASKS, at.blocks * BUSY_PLANES));
    }
    (select(own < groups, own * run, count), count, groups)
}

#[cube]
fn end_of_run(first: u32, count: u32, #[comptime] run: u32) -> u32 {
    min(first + run, count)
}

/// A task, which has no items from `count` on.
#[cube]
fn read(frontier: &Frontier, nth: u32, count: u32) -> (u32, u32, u32) {
    let mut task = Task::new(0u32);
    if nth < count {
        task = frontier.tasks[frontier.place(nth)];
    }
    (
        task.extract(0usize),
        task.extract(1usize),
        task.extract(2usize),
    )
}

/// A task in each lane of a plane.
#[derive(CubeType)]
struct Tasks {
    entry: u32,
    end: u32,
    /// The items of this lane's task and of those before it, and of all.
    so_far: u32,
    total: u32,
}

#[cube]
impl Tasks {
    fn read(frontier: &Frontier, group: &LaneGroup, first: u32, count: u32, groups: u32) -> Tasks {
        let lane = group.lane as u32;
        let (entry, start, end) = read(frontier, first + lane * groups, count);
        let mut so_far = end - start;
        sync_plane();
        #[unroll]
        for level in 0..comptime!(group.lanes.ilog2()) {
            let distance = comptime!(1u32 << level);
            so_far += select(
                lane >= distance,
                shuffle_word(so_far, max(lane, distance) - distance),
                0u32,
            );
        }
        Tasks {
            entry,
            end,
            so_far,
            total: shuffle_word(so_far, comptime!(group.lanes as u32 - 1)),
        }
    }

    /// This lane's entry and item, of the plane's from `first` on, and whether it has one.
    fn item(&self, group: &LaneGroup, first: u32) -> (u32, u32, bool) {
        let (nth, levels) = (first + group.lane as u32, comptime!(group.lanes.ilog2()));
        let mut owner = 0u32;
        sync_plane();
        #[unroll]
        for level in 0..levels {
            let half = comptime!(1u32 << (levels - 1 - level));
            owner += select(
                shuffle_word(self.so_far, owner + comptime!(half - 1)) <= nth,
                half,
                0u32,
            );
        }
        let item = shuffle_word(self.end - self.so_far, owner) + nth;
        (shuffle_word(self.entry, owner), item, nth < self.total)
    }
}
