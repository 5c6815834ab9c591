//! How device code tells the host that a program has broken a rule. The first report since the host last
//! looked is the one that it gets.

use crate::control::{FAULT, FAULT_DETAILS, FAULT_MEMORY, FAULT_SIGNATURE};
use cubecl::ir::prelude::*;
use cubecl::ir::types::PointerType;
use cubecl::ir::{AddressSpace, ContextExt};
use cubecl::prelude::*;

// The kinds of fault, and their details.
/// The index and the length.
pub(crate) const OUT_OF_RANGE: u32 = 1;
pub(crate) const IGNORED_VOTE: u32 = 2;
/// For both, the phase.
pub(crate) const UNREADY_TOTAL: u32 = 3;
pub(crate) const REPEATED_PUT: u32 = 4;
/// The index, the phase, and the block and lane of the write and of the other access.
pub(crate) const READ_RACE: u32 = 5;
pub(crate) const WRITE_RACE: u32 = 6;

/// For both, the index and the phase. The first is an element of a double buffer that a phase has not written.
pub(crate) const UNWRITTEN_HALF: u32 = 7;
/// A load from the new half before the phase's store.
pub(crate) const EARLY_READ: u32 = 8;

/// The hash of a rule's text, and the phase.
pub(crate) const BROKEN_RULE: u32 = 9;

/// In place of the memory of an index that is out of range: a divisor of zero.
pub(crate) const DIVISOR: u32 = 0x3fff_fffe;
/// In place of a buffer's position: an array or a vector that the kernel declares.
pub(crate) const DECLARED: u32 = 0x3fff_ffff;
/// Added to either where the index was into a part of it.
pub(crate) const SLICE: u32 = 0x4000_0000;

/// Where the kernel being expanded reports to: the control words, and the number of its signature.
#[derive(Clone, Copy)]
struct Channel(Value, NativeExpand<u32>);

#[cube]
#[allow(unused_variables)]
pub(crate) fn open_channel(control: &[Atomic<u32>], signature: u32) {
    intrinsic!(|scope| {
        let channel = Channel(control.value(scope), signature);
        scope.ctx_mut().set_aux_ty(channel);
    })
}

/// The control words of the kernel that is being expanded.
pub(crate) fn control_words(scope: &Scope) -> SliceExpand<Atomic<u32>> {
    let Channel(control, _) = *scope.ctx().aux_ty();
    control.into()
}

/// The position of the control words, which follow the job's buffers.
pub(crate) fn control_position(scope: &Scope) -> usize {
    position_of(scope, &control_words(scope)) as usize
}

/// Reports a fault that concerns the buffer at position `memory`.
#[cube]
#[allow(unused_variables)]
pub(crate) fn report(kind: u32, memory: u32, first: u32, second: u32, third: u32, fourth: u32) {
    intrinsic!(|scope| {
        let Channel(control, signature) = *scope.ctx().aux_ty();
        write::expand(
            scope,
            &control.into(),
            signature,
            kind,
            memory,
            (first, second, third, fourth),
        );
    })
}

/// Reports a fault that concerns the buffer behind `slice`.
#[cube]
pub(crate) fn report_of<T: CubePrimitive>(slice: &[T], kind: u32, phase: u32) {
    report(kind, position::<T>(slice), phase, 0u32, 0u32, 0u32);
}

#[cube]
#[allow(unused_variables)]
fn position<T: CubePrimitive>(slice: &[T]) -> u32 {
    intrinsic!(|scope| position_of(scope, slice).into())
}

pub(crate) fn position_of<T: CubePrimitive>(scope: &Scope, slice: &SliceExpand<T>) -> u32 {
    let list = slice.__extract_list(scope);
    global_position(scope.ctx(), list).map_or(DECLARED, |position| position as u32)
}

/// The position of the buffer into which `pointer` points.
pub(crate) fn global_position(ctx: &Context, pointer: Value) -> Option<usize> {
    let pointer: PointerType = *pointer.get_type(ctx).deref(ctx).downcast_ref()?;
    match pointer.address_space {
        AddressSpace::Global(position) => Some(position),
        _ => None,
    }
}

#[cube]
fn write(
    control: &[Atomic<u32>],
    signature: u32,
    kind: u32,
    memory: u32,
    details: (u32, u32, u32, u32),
) {
    // The lowest bit is the claim to the other words.
    if control[FAULT].fetch_or(1u32) == 0 {
        control[FAULT].fetch_or(kind << 1u32);
        control[FAULT_SIGNATURE].store(signature);
        control[FAULT_MEMORY].store(memory);
        control[FAULT_DETAILS].store(details.0);
        control[FAULT_DETAILS + 1].store(details.1);
        control[FAULT_DETAILS + 2].store(details.2);
        control[FAULT_DETAILS + 3].store(details.3);
    }
}
