//! Poisons the numbers in a program's state, as the grid poisons its arrays.
//!
//! Only those that `load` or `step` changes are poisoned, since the others are the same in every way.

use crate::grid::Setting;
use crate::ir::{self, before};
use cubecl::ir::dialect::memory::StoreOp;
use cubecl::ir::pliron::linked_list::LinkedList;
use cubecl::ir::prelude::*;

use cubecl::ir::ElemType;
use cubecl::prelude::*;

/// The operations before and after the declaration of the state.
#[derive(Default)]
pub(crate) struct Marks(Vec<Ptr<Operation>>);

/// Goes before the state is declared, and again between that and its `load`.
#[cube]
pub(crate) fn mark() {
    intrinsic!(|scope| {
        let mark = scope.const_bool(true).defining_op();
        scope.ctx_mut().aux_ty_mut::<Marks>().0.extend(mark);
    })
}

define_scalar!(Poisoned);
define_size!(PoisonedSize);

/// Adds the poison at the second mark, once the kernel has been expanded.
#[cube]
pub(crate) fn poison_state() {
    intrinsic!(|scope| {
        let ctx = scope.ctx();
        if let (&[start, end], Some(poison)) =
            (&ctx.aux_ty::<Marks>().0[..], ctx.aux_ty::<Setting>().poison)
        {
            for variable in changing_variables(scope, start, end) {
                scope.register_value_type::<Poisoned, PoisonedSize>(ir::pointee(ctx, variable));
                let is_flag = Poisoned::elem_type(scope) == ElemType::Bool;
                let poison = if is_flag {
                    u32::from(poison == 1)
                } else {
                    poison
                };
                before(scope, end, |scope| {
                    fill::expand(scope, &mut variable.into(), poison)
                });
            }
        }
    })
}

/// The variables other than arrays that are declared between two operations, and written elsewhere.
fn changing_variables(scope: &Scope, start: Ptr<Operation>, end: Ptr<Operation>) -> Vec<Value> {
    let ctx = scope.ctx();
    let all = std::iter::successors(Some(start), |own| own.deref(ctx).get_next());
    let declaration = Vec::from_iter(all.take_while(|&own| own != end));
    let stores = ir::all::<StoreOp>(scope).into_iter();
    let later = stores.filter(|store| !declaration.contains(&store.get_operation()));
    let written = Vec::from_iter(later.map(|store| store.ptr(ctx)));
    let results = declaration
        .iter()
        .flat_map(|own| Vec::from_iter(own.deref(ctx).results()));
    results
        .filter(|own| ir::is_variable(ctx, *own) && written.contains(own))
        .collect()
}

#[cube]
fn fill(variable: &mut Vector<Poisoned, PoisonedSize>, #[comptime] poison: u32) {
    *variable = Vector::cast_from(poison);
}
