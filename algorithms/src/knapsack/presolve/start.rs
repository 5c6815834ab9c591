//! Good solutions to start from.

use super::super::item::{Choice, Item, packer, total_weight};

/// Each exchange looks at all items, so fewer are tried among many.
const MOST_LOOKS: usize = 4_000_000;
const LEAST_EXCHANGES: usize = 4;

/// The ranked items that fit, each in its turn.
pub(super) fn greedy(ranked: &[Item], capacity: u128) -> Choice {
    Choice::of(ranked.iter().filter(packer(capacity)))
}

/// The greedy choice, after the best exchanges of one item for another.
pub(crate) fn exchanged(ranked: &[Item], capacity: u128) -> Vec<Item> {
    let (mut taken, mut left) = ranked.iter().partition::<Vec<Item>, _>(packer(capacity));
    for _ in 0..LEAST_EXCHANGES.max(MOST_LOOKS / ranked.len().max(1)) {
        let room = capacity - total_weight(&taken);
        left.sort_by_key(|item| item.weight);
        // The places of those that no lighter item beats.
        let mut front: Vec<usize> = Vec::new();
        for (place, item) in left.iter().enumerate() {
            if front
                .last()
                .is_none_or(|&last| item.profit > left[last].profit)
            {
                front.push(place);
            }
        }
        let best_within = |room: u128| {
            let fit = front.partition_point(|&place| left[place].weight <= room);
            front[..fit].last().copied()
        };
        if let Some(entering) = best_within(room) {
            taken.push(left.remove(entering));
            continue;
        }
        let exchanges = taken.iter().enumerate().filter_map(|(leaving, item)| {
            let entering = best_within(room + item.weight)?;
            Some((
                left[entering].profit.saturating_sub(item.profit),
                leaving,
                entering,
            ))
        });
        match exchanges.max() {
            Some((1.., leaving, entering)) => {
                std::mem::swap(&mut taken[leaving], &mut left[entering])
            }
            _ => break,
        }
    }
    taken
}
