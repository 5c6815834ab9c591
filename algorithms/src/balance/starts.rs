//! The places at which each part may start, if it and the later ones are to end in time.

use super::loads::Loads;
use std::ops::RangeInclusive;

/// The most costs that the search passes over because a slow part cannot take them.
const MOST_STEPS: usize = 1 << 24;

/// For each part, runs of places in ascending order, each by its first and its last.
#[derive(Debug)]
pub(super) struct Starts(Vec<Vec<[usize; 2]>>);

impl Starts {
    /// Where parts may be empty.
    pub(super) fn of_any_parts(loads: &Loads, time: u128) -> Self {
        let len = loads.sums.len() - 1;
        let (mut starts, mut first) = (vec![Vec::new(); loads.slownesses.len()], len);
        for (part, runs) in starts.iter_mut().enumerate().rev() {
            first = loads.earliest(part, first, time);
            runs.push([first, len]);
        }
        Self(starts)
    }

    /// Where each part takes at least one cost, if that can be done.
    pub(super) fn of_filled_parts(loads: &Loads, time: u128) -> Option<Self> {
        let (len, parts) = (loads.sums.len() - 1, loads.slownesses.len());
        let cost = |place: usize| loads.sums[place + 1] - loads.sums[place];
        let least_room = (0..parts).map(|part| loads.room(part, time)).min()?;
        let heavy = Vec::from_iter((0..len).filter(|&place| cost(place) > least_room));
        let latest = Vec::from_iter([0].into_iter().chain(loads.greedy_ends(time)));

        let (mut starts, mut steps) = (vec![Vec::new(); parts + 1], 0);
        starts[parts].push([len, len]);
        for part in (0..parts).rev() {
            let (mut runs, mut next) = (Vec::new(), part);
            // A part can reach a run of ends from any earlier place in range whose own cost it can take.
            for &[first_end, last_end] in &starts[part + 1] {
                let mut first = next.max(loads.earliest(part, first_end, time));
                next = next.max(last_end.min(latest[part] + 1));
                let later = &heavy[heavy.partition_point(|&place| place < first)..];
                for &place in later.iter().take_while(|&&place| place < next) {
                    steps += 1;
                    if cost(place) > loads.room(part, time) {
                        runs.extend((first < place).then(|| [first, place - 1]));
                        first = place + 1;
                    }
                }
                runs.extend((first < next).then(|| [first, next - 1]));
                steps += usize::from(!heavy.is_empty());
            }
            (!runs.is_empty() && steps <= MOST_STEPS).then_some(())?;
            starts[part] = runs;
        }
        Some(Self(starts))
    }

    /// The start of `part` within `allowed` that is nearest to `goal`. The part before it has begun at
    /// one of its own starts, so there is one.
    pub(super) fn nearest(
        &self,
        part: usize,
        allowed: RangeInclusive<usize>,
        goal: usize,
    ) -> usize {
        let nearest_of = |&[first, last]: &[usize; 2]| {
            let (first, last) = (first.max(*allowed.start()), last.min(*allowed.end()));
            (first <= last).then(|| goal.clamp(first, last))
        };
        let places = self.0[part].iter().filter_map(nearest_of);
        (places.min_by_key(|place| place.abs_diff(goal))).unwrap_or(*allowed.end())
    }
}
