//! Loads and saves the `#[state]` of a program, in scratch that has a part for each block.

#![allow(missing_docs, reason = "`#[cube]` adds items without docs")]

use crate::{Grid, Step};
use cubecl::prelude::*;

#[cube]
pub fn zero<T: Numeric>() -> T {
    T::from_int(0)
}

#[cube]
pub fn load_number<G: Grid, T: Numeric>(saved: &[T], at: &Step) -> T {
    let mut value = zero::<T>();
    if at.phase > 0 {
        value = saved[at.block as usize * G::lanes() + G::lane()];
    }
    value
}

#[cube]
pub fn save_number<G: Grid, T: Numeric>(saved: &mut [T], value: T, at: &Step) {
    saved[at.block as usize * G::lanes() + G::lane()] = value;
}

#[cube]
pub fn load_array<G: Grid, T: Numeric>(saved: &[T], state: &mut [T], at: &Step) {
    let len = state.len();
    if at.phase > 0 {
        for own in range_stepped(G::lane(), len, G::lanes()) {
            state[own] = saved[at.block as usize * len + own];
        }
    } else {
        for own in range_stepped(G::lane(), len, G::lanes()) {
            state[own] = zero::<T>();
        }
    }
}

#[cube]
pub fn save_array<G: Grid, T: Numeric>(saved: &mut [T], state: &[T], at: &Step) {
    let len = state.len();
    for own in range_stepped(G::lane(), len, G::lanes()) {
        saved[at.block as usize * len + own] = state[own];
    }
}
