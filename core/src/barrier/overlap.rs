//! Work for the lanes that have none while their block waits for the others.

use cubecl::ir::ContextExt;
use cubecl::prelude::*;

type Task = Box<dyn FnOnce(&Scope) + Send>;

#[derive(Default)]
struct Tasks(Vec<Task>);

/// Has all lanes run `task` in the next barrier across the grid, between its first sync and its wait. That
/// happens only if the launch has such a barrier and its blocks are resident, so nothing may depend on it.
pub(crate) fn while_waiting(scope: &Scope, task: impl FnOnce(&Scope) + Send + 'static) {
    scope.ctx_mut().aux_ty_mut::<Tasks>().0.push(Box::new(task));
}

#[cube]
pub(super) fn forget_tasks() {
    intrinsic!(|scope| scope.ctx_mut().set_aux_ty(Tasks::default()))
}

/// The first barrier in the code after a step is that of resident blocks.
#[cube]
pub(super) fn run_tasks() {
    intrinsic!(|scope| {
        let tasks = std::mem::take(&mut scope.ctx_mut().aux_ty_mut::<Tasks>().0);
        tasks.into_iter().for_each(|task| task(scope));
    })
}
