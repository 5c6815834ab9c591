//! Problems with short rows, which share launches.

use super::close;
use super::instance::{Instance, flagged};
use super::kernel::Value;
use super::kernel::small::Small;
use super::plan::{Band, Class, Descriptors, SmallGroup};
use crate::knapsack::device::Device;
use crate::knapsack::presolve::{Open, Presolved};
use crate::knapsack::{Attempt, Ending, Method};
use gridstep_core::{Backend, Buffer, Result};

#[derive(Default)]
pub(crate) struct SharedLaunches(Vec<SmallGroup>);

impl SharedLaunches {
    /// Whether the caller's problem `index` is small, and has joined a launch.
    pub(crate) fn join(&mut self, device: &Device, index: usize, open: &Open) -> bool {
        let (limits, budget) = (&device.limits, device.options.budget(&device.limits));
        let small = Instance::of(open, device.queue.info(), limits)
            .ok()
            .and_then(|own| {
                Some((
                    Class::of(own.items.len(), own.capacity, own.wide, limits)?,
                    own,
                ))
            });
        (small
            .map(|(class, own)| SmallGroup::join(&mut self.0, class, (index, own), budget, limits)))
        .is_some()
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    /// The problems in the `nth` launch.
    pub(crate) fn members(&self, nth: usize) -> Vec<usize> {
        self.0[nth]
            .members
            .iter()
            .map(|(index, _)| *index)
            .collect()
    }

    /// Solves those, which are `presolved` in the same order.
    pub(crate) fn solve(
        &self,
        device: &mut Device,
        nth: usize,
        presolved: &mut [Presolved],
    ) -> Result<Vec<Attempt>> {
        let group = &self.0[nth];
        let optima = match group.class.wide {
            false => launch::<u32>(device, group),
            true => launch::<u64>(device, group),
        }?;
        for (own, optimal) in presolved.iter_mut().zip(optima) {
            close(&own.open, optimal, &mut own.standing)?;
        }
        let attempts = group.members.iter().map(|(_, instance)| Attempt {
            method: Method::Sweep,
            work: instance.area(),
            longest: instance.capacity + 1,
            ending: Ending::Proved,
        });
        Ok(attempts.collect())
    }
}

/// Each member's optimal items, and their value.
fn launch<V: Value>(device: &mut Device, group: &SmallGroup) -> Result<Vec<(Vec<u32>, u64)>> {
    let (queue, members, Class { tile, row_len, .. }) = (device.queue, &group.members, group.class);
    let (mut descriptors, mut starts, mut items) = (Descriptors::<V>::default(), vec![0], 0);
    for (_, own) in members {
        descriptors.add(&Band::new(own, own.capacity), 0..own.items.len(), tile);
        items += own.items.len();
        starts.push(items as u32);
    }
    let (mut optima, mut taken) = (queue.allocate::<V>(members.len())?, queue.allocate(items)?);
    device.runner.enqueue(&Small {
        optima: &mut optima,
        taken: &mut taken,
        table: &mut queue.allocate(descriptors.table_words)?,
        words: &queue.upload(&descriptors.words)?,
        values: &queue.upload(&descriptors.values)?,
        starts: &queue.upload(&starts)?,
        instances: members.len(),
        tile,
        row_len,
        shape: group
            .class
            .shape(members.len(), descriptors.table_words, &device.limits),
    })?;
    device.finish()?;

    let (results, flags) = (
        optima.download()?.into_iter().zip(starts),
        taken.download()?,
    );
    let optima = (members.iter().zip(results)).map(|((_, own), (optimum, start))| {
        (
            flagged(&own.items, &flags[start as usize..]),
            optimum.into(),
        )
    });
    Ok(optima.collect())
}
