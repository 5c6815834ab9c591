//! Lists of any length between ranks.

use crate::ranks::Ranks;
use bytemuck::{Pod, cast_slice, cast_slice_mut};

/// Sends each rank its list, and returns the one that each has sent.
pub(super) fn exchange<T: Pod>(ranks: &dyn Ranks, lists: &[Vec<T>]) -> Vec<Vec<T>> {
    let sent = Vec::from_iter(lists.iter().map(|own| size_of_val(&own[..])));
    let (mut bytes, words) = (
        vec![0usize; ranks.count()],
        vec![size_of::<usize>(); ranks.count()],
    );
    ranks.all_to_all(
        cast_slice(&sent),
        &words,
        cast_slice_mut(&mut bytes),
        &words,
    );
    let mut all = vec![T::zeroed(); bytes.iter().sum::<usize>() / size_of::<T>()];
    ranks.all_to_all(
        cast_slice(&lists.concat()),
        &sent,
        cast_slice_mut(&mut all),
        &bytes,
    );
    let mut all = all.into_iter();
    bytes
        .iter()
        .map(|own| all.by_ref().take(own / size_of::<T>()).collect())
        .collect()
}

/// The first rank gets the list of each, and the others get empty ones.
pub(super) fn gather<T: Pod>(ranks: &dyn Ranks, own: Vec<T>) -> Vec<Vec<T>> {
    let mut lists = vec![Vec::new(); ranks.count()];
    lists[0] = own;
    if ranks.count() > 1 {
        exchange(ranks, &lists)
    } else {
        lists
    }
}
