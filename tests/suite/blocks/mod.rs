//! The building blocks, and the examples that are made of them.

mod examples;
mod field;
mod frontier;
mod mailbox;
mod own;
mod tile;

use crate::harness::Suite;

pub(crate) fn register(suite: &mut Suite) {
    field::register(suite);
    own::register(suite);
    mailbox::register(suite);
    frontier::register(suite);
    tile::register(suite);
    examples::register(suite);
}
