//! What `spirv-val` does not look for: accesses that no barrier would order.

use crate::Outcome;
use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Decoration, MemoryAccess, MemorySemantics, Op, StorageClass};
use std::collections::HashMap;

pub(crate) fn check(bytes: &[u8]) -> Outcome {
    let module =
        rspirv::dr::load_words(without_id_decorations(&bytemuck::pod_collect_to_vec(bytes)))?;
    let definitions = HashMap::<_, _>::from_iter(
        module
            .all_inst_iter()
            .filter_map(|own| Some((own.result_id?, own))),
    );
    let defined = |operand: &Operand| definitions.get(&operand.id_ref_any()?).copied();
    let type_of = |value: &Instruction| definitions.get(&value.result_type?).copied();
    let is_only_read = |pointer: &Instruction| {
        let base = |own: &&Instruction| {
            defined(&own.operands[0]).filter(|_| own.class.opname.ends_with("AccessChain"))
        };
        let buffer = std::iter::successors(Some(pointer), base)
            .last()
            .and_then(type_of);
        let marked = |own: &Instruction| {
            own.operands
                .contains(&Operand::Decoration(Decoration::NonWritable))
        };
        buffer.is_some_and(|buffer| {
            (module.annotations.iter())
                .any(|own| own.operands[0] == buffer.operands[1] && marked(own))
        })
    };
    // A kernel without a barrier shares nothing.
    if !module
        .all_inst_iter()
        .any(|own| own.class.opcode == Op::ControlBarrier)
    {
        return Ok(());
    }
    for instruction in module.all_inst_iter() {
        let operands = &instruction.operands;
        let is_sound = match instruction.class.opcode {
            Op::Load | Op::Store | Op::CopyMemory => {
                let pointer = defined(&operands[0]).ok_or("a pointer is not defined")?;
                let class = type_of(pointer).ok_or("a pointer has no type")?.operands[0]
                    .unwrap_storage_class();
                let is_marked = |own: &Operand| matches!(own, Operand::MemoryAccess(mask) if mask.contains(MemoryAccess::NON_PRIVATE_POINTER));
                !matches!(
                    class,
                    StorageClass::Workgroup | StorageClass::PhysicalStorageBuffer
                ) || operands.iter().any(is_marked)
                    || is_only_read(pointer)
            }
            Op::ControlBarrier | Op::MemoryBarrier => {
                let semantics = operands
                    .last()
                    .and_then(defined)
                    .ok_or("a barrier has no semantics")?;
                MemorySemantics::from_bits_retain(semantics.operands[0].unwrap_literal_bit32())
                    .contains(
                        MemorySemantics::ACQUIRE_RELEASE
                            | MemorySemantics::MAKE_AVAILABLE
                            | MemorySemantics::MAKE_VISIBLE,
                    )
            }
            _ => true,
        };
        if !is_sound {
            return Err(format!("an Op{} lacks its marks", instruction.class.opname).into());
        }
    }
    Ok(())
}

/// rspirv cannot read those back.
fn without_id_decorations(words: &[u32]) -> Vec<u32> {
    const HEADER_WORDS: usize = 5;
    let (header, mut rest) = words.split_at(HEADER_WORDS.min(words.len()));
    let mut kept = header.to_vec();
    while let Some((instruction, later)) = rest
        .first()
        .and_then(|first| rest.split_at_checked((first >> 16).max(1) as usize))
    {
        if instruction[0] & 0xffff != Op::DecorateId as u32 {
            kept.extend(instruction);
        }
        rest = later;
    }
    kept
}
