//! Device code. A *state* is the weight and the profit of some of the items so far, and a list holds those
//! that no lighter one beats, by rising weight.

mod bound;
mod extend;
mod merge;
mod number;
mod pair;
mod states;

pub(super) use bound::LEVELS;
pub(super) use extend::{Extend, HostRound, OVERFLOWED, layout};
pub(super) use merge::Tile;
pub(super) use pair::Pair;
pub(super) use states::{HostStates, Repack, TAG_ITEMS};
