//! Makes a kernel's SPIR-V say what Vulkan's memory model needs.
//!
//! Under that model a load or a store is private to its lane, and no barrier orders it, unless it is marked
//! `NonPrivatePointer`. A barrier then hands such accesses on only with `MakeAvailable` and `MakeVisible`. CubeCL
//! marks no access. It does make every atomic a release or an acquire, which costs a fence each. Kernels order
//! memory by their barriers alone, so atomics are made relaxed, as they are in CUDA and WGSL.

use ::cubecl::ir::prelude::*;
use ::cubecl::{self, prelude::*};
use gridstep_core::barrier::{Prologue, StorageAfter};
use pliron_spirv::{PlironBuilder, ToSpirvOp};
use rspirv::binary::Assemble;
use rspirv::dr::{Builder, Instruction, Module, Operand};
use rspirv::spirv::{
    self, Decoration, MemoryAccess, MemorySemantics, Op as Opcode, StorageClass, Word,
};
use std::collections::{HashMap, HashSet};

/// The portable order, with those marks.
pub(crate) type MemoryModel = StorageAfter<Marks>;

pub(crate) struct Marks;

#[cube]
impl Prologue for Marks {
    fn run() {
        mark_module();
    }
}

#[cube]
fn mark_module() {
    intrinsic!(|scope| {
        let body = scope.state().module.get_body(scope.ctx(), 0);
        let marks = MarksOp::new(scope.ctx_mut());
        marks.get_operation().insert_at_back(body, scope.ctx());
    })
}

/// It follows the kernel in its module, and so sees all instructions, whichever server compiles them.
#[cube_op(name = "gridstep.marks")]
#[result_ty(none)]
struct MarksOp {}

#[op_interface_impl]
impl ToSpirvOp for MarksOp {
    fn to_spirv(&self, _: &Context, builder: &mut PlironBuilder) -> Result<()> {
        mark(builder);
        Ok(())
    }
}

fn mark(builder: &mut Builder) {
    let shared = shared_pointers(builder.module_ref());
    let mut constants = Constants::of(builder.module_ref());
    let mut functions = std::mem::take(&mut builder.module_mut().functions);
    for instruction in functions.iter_mut().flat_map(|own| own.all_inst_iter_mut()) {
        let opcode = instruction.class.opcode;
        if matches!(opcode, Opcode::Load | Opcode::Store)
            && first_id(instruction).is_some_and(|own| shared.contains(&own))
        {
            make_non_private(instruction);
        }
        for operand in &mut instruction.operands {
            if let Operand::IdMemorySemantics(id) = operand {
                let semantics = match opcode {
                    Opcode::ControlBarrier | Opcode::MemoryBarrier => {
                        let handing_on =
                            MemorySemantics::MAKE_AVAILABLE | MemorySemantics::MAKE_VISIBLE;
                        constants.value(*id) | handing_on.bits()
                    }

                    _ => MemorySemantics::RELAXED.bits(),
                };
                *id = constants.id(builder, semantics);
            }
        }
    }
    builder.module_mut().functions = functions;
    super::builtins::split(builder, |id| constants.value(id));
}

/// The words of a module whose barriers for a plane only order memory.
pub(super) fn without_waits_of_planes(module: &Module) -> Vec<u32> {
    let (constants, mut module) = (Constants::of(module), module.clone());
    for instruction in module.all_inst_iter_mut() {
        if instruction.class.opcode == Opcode::ControlBarrier
            && first_id(instruction)
                .is_some_and(|own| constants.value(own) == spirv::Scope::Subgroup as u32)
        {
            *instruction = Instruction::new(
                Opcode::MemoryBarrier,
                None,
                None,
                instruction.operands.split_off(1),
            );
        }
    }
    module.assemble()
}

fn make_non_private(access: &mut Instruction) {
    let mask = access
        .operands
        .iter_mut()
        .find_map(|operand| match operand {
            Operand::MemoryAccess(mask) => Some(mask),
            _ => None,
        });
    match mask {
        Some(mask) => *mask |= MemoryAccess::NON_PRIVATE_POINTER,
        None => (access.operands).push(Operand::MemoryAccess(MemoryAccess::NON_PRIVATE_POINTER)),
    }
}

fn first_id(instruction: &Instruction) -> Option<Word> {
    instruction.operands.first()?.id_ref_any()
}

/// The pointers into local memory, and into buffers that the kernel writes.
fn shared_pointers(module: &Module) -> HashSet<Word> {
    let is_read_only = |own: &&Instruction| {
        own.operands
            .contains(&Operand::Decoration(Decoration::NonWritable))
    };
    let read_only = HashSet::<Word>::from_iter(
        (module.annotations.iter().filter(is_read_only)).filter_map(first_id),
    );
    // For each type of pointer that lanes can share, whether it is to a whole buffer that is only read.
    let mut types = HashMap::new();
    let (mut shared, mut unwritten) = (HashSet::new(), HashSet::new());
    for instruction in module.all_inst_iter() {
        let Some(id) = instruction.result_id else {
            continue;
        };
        match (instruction.class.opcode, &instruction.operands[..]) {
            (
                Opcode::TypePointer,
                [
                    Operand::StorageClass(
                        StorageClass::Workgroup | StorageClass::PhysicalStorageBuffer,
                    ),
                    Operand::IdRef(to),
                ],
            ) => _ = types.insert(id, read_only.contains(to)),
            (opcode, _) => {
                let Some(&is_unwritten) = instruction.result_type.and_then(|own| types.get(&own))
                else {
                    continue;
                };
                let is_part = matches!(opcode, Opcode::AccessChain | Opcode::InBoundsAccessChain)
                    && first_id(instruction).is_some_and(|base| unwritten.contains(&base));
                match is_unwritten || is_part {
                    true => unwritten.insert(id),
                    false => shared.insert(id),
                };
            }
        }
    }
    shared
}

/// The words that a module has as constants.
struct Constants {
    values: HashMap<Word, u32>,
    added: HashMap<u32, Word>,
}

impl Constants {
    fn of(module: &Module) -> Self {
        let word = |own: &Instruction| match (own.class.opcode, &own.operands[..]) {
            (Opcode::Constant, &[Operand::LiteralBit32(value)]) => Some((own.result_id?, value)),
            _ => None,
        };
        Self {
            values: module.types_global_values.iter().filter_map(word).collect(),
            added: HashMap::new(),
        }
    }

    /// All others are `OpConstantNull`.
    fn value(&self, id: Word) -> u32 {
        self.values.get(&id).copied().unwrap_or(0)
    }

    fn id(&mut self, builder: &mut Builder, value: u32) -> Word {
        *self.added.entry(value).or_insert_with(|| {
            let word = builder.type_int(32, 0);
            builder.constant_bit32(word, value)
        })
    }
}
