//! CubeCL declares a kernel's built-in inputs as the members of a struct, which those of a subgroup may not be.

use rspirv::dr::{Builder, Instruction, Operand};
use rspirv::spirv::{Decoration, Op, StorageClass, Word};
use std::collections::HashMap;

/// Gives each a variable of its own. `constant` tells the value of an index.
pub(super) fn split(builder: &mut Builder, constant: impl Fn(Word) -> u32) -> Option<()> {
    let member = |own: &Instruction| match own.operands[..] {
        [
            Operand::IdRef(of),
            Operand::LiteralBit32(nth),
            _,
            Operand::BuiltIn(input),
        ] => Some((of, nth, input)),
        _ => None,
    };
    let members = Vec::from_iter(builder.module_ref().annotations.iter().filter_map(member));
    let (structure, globals) = (
        members.first()?.0,
        &builder.module_ref().types_global_values,
    );
    let find = |is_it: &dyn Fn(&Instruction) -> bool| globals.iter().find(|own| is_it(own));
    let types = find(&|own| own.result_id == Some(structure))?
        .operands
        .clone();
    let pointer = find(&|own| {
        own.class.opcode == Op::TypePointer && own.operands[1] == Operand::IdRef(structure)
    })?
    .result_id?;
    let all = find(&|own| own.result_type == Some(pointer))?.result_id?;

    let mut variables = HashMap::new();
    for (_, nth, input) in members {
        let pointer = builder.type_pointer(
            None,
            StorageClass::Input,
            types[nth as usize].unwrap_id_ref(),
        );
        let variable = builder.variable(pointer, None, StorageClass::Input, None);
        builder.decorate(variable, Decoration::BuiltIn, [Operand::BuiltIn(input)]);
        (builder.module_mut().entry_points.iter_mut())
            .for_each(|own| own.operands.push(Operand::IdRef(variable)));
        variables.insert(nth, variable);
    }

    let module = builder.module_mut();
    for access in (module.functions.iter_mut()).flat_map(|own| own.all_inst_iter_mut()) {
        if access.operands.first() == Some(&Operand::IdRef(all)) {
            let nth = constant(access.operands.remove(1).unwrap_id_ref());
            access.operands[0] = Operand::IdRef(variables[&nth]);
        }
    }
    let is_gone = |id: Option<Word>| id.is_some_and(|id| [structure, pointer, all].contains(&id));
    (module.types_global_values).retain(|own| !is_gone(own.result_id));
    for about in [&mut module.annotations, &mut module.debug_names] {
        about.retain(|own| !is_gone(own.operands[0].id_ref_any()));
    }
    (module.entry_points.iter_mut())
        .for_each(|own| own.operands.retain(|own| !is_gone(own.id_ref_any())));
    Some(())
}
