//! Code that a step leaves for a later place in the driver, where it costs a resident block less.

use cubecl::ir::ContextExt;
use cubecl::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Place {
    /// Between the first sync of the next barrier across the grid and its wait. Only resident blocks come
    /// there, and not after a launch's last phase.
    Barrier,
    /// Where the block is saved.
    Save,
}

type Task = Box<dyn FnOnce(&Scope) + Send>;

#[derive(Default)]
struct Tasks(Vec<(Place, Task)>);

/// Has all lanes run `task` at that place.
pub(crate) fn leave_for(scope: &Scope, place: Place, task: impl FnOnce(&Scope) + Send + 'static) {
    scope
        .ctx_mut()
        .aux_ty_mut::<Tasks>()
        .0
        .push((place, Box::new(task)));
}

#[cube]
pub(crate) fn forget_tasks() {
    intrinsic!(|scope| scope.ctx_mut().set_aux_ty(Tasks::default()))
}

/// The first barrier in the code after a step is that of resident blocks.
#[cube]
#[allow(unused_variables)]
pub(crate) fn run_tasks(#[comptime] place: Place) {
    intrinsic!(|scope| {
        let tasks = &mut scope.ctx_mut().aux_ty_mut::<Tasks>().0;
        for (_, task) in Vec::from_iter(tasks.extract_if(.., |(own, _)| *own == place)) {
            task(scope);
        }
    })
}
