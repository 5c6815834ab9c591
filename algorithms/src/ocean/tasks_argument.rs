//! A batch of tasks as the argument of a program.

use crate::balance::{Batch, Tasks};
use gridstep_core::{Argument, Binder};

impl Argument for Tasks {
    type Host<'a> = &'a Batch;

    fn bind(batch: &&Batch, bind: &mut Binder) -> Self::RuntimeArg {
        batch.args(bind)
    }
}
