//! Adds a check to each access of a kernel.

use super::access::{Access, Memory, accesses, condition_of, memory_of};
use super::{
    BadIndex, BadIndexExpand, DECLARED, MAX_ELEMENT_BYTES, SLICE, clamped, division, loops,
    report_if_outside, unless_out_of_range,
};
use crate::barrier::LaunchParamsExpand;
use crate::fault::DIVISOR;
use crate::ir::{before, nested};
use cubecl::ir::dialect::branch::WhileOp;
use cubecl::ir::dialect::general::BufferLenOp;
use cubecl::ir::prelude::*;
use cubecl::ir::{OpInserter, SliceMetadata};
use cubecl::prelude::*;
use std::collections::BTreeMap;

/// Every allocation and every slice that can be bound has room for an element of this size.
const PADDING_BYTES: usize = 16;

struct Pass<'a> {
    bad_index: &'a mut BadIndexExpand,

    params: &'a LaunchParamsExpand,
    /// For the position of each buffer, the bytes of the elements that it was declared with.
    buffers: BTreeMap<usize, usize>,
    /// The loops that a lane leaves once it has been out of range, each with the notes of its condition.
    loops: Vec<(Ptr<Operation>, BadIndexExpand)>,
}

pub(super) fn run(
    scope: &Scope,
    bad_index: &mut BadIndexExpand,
    holds_elements: NativeExpand<bool>,
    control: &SliceExpand<Atomic<u32>>,
    params: &LaunchParamsExpand,
) {
    let kernel = scope.state().entry_func;
    let entry = kernel.get_entry_block(scope.ctx());
    let arguments = Vec::from_iter(entry.deref(scope.ctx()).arguments());
    let as_buffer = |pointer| match memory_of(scope.ctx(), pointer)? {
        Memory::Buffer { position, bytes } => Some((position, bytes)),
        Memory::Declared(_) => None,
    };
    let mut pass = Pass {
        bad_index,
        params,
        buffers: arguments.into_iter().filter_map(as_buffer).collect(),
        loops: Vec::new(),
    };
    let own = as_buffer(control.__extract_list(scope)).map(|(position, _)| position);

    let is_own = |access: &Access| matches!(access.memory, Memory::Buffer { position, .. } if Some(position) == own);
    let (barriers, jobs): (Vec<_>, Vec<_>) =
        (accesses(scope.ctx(), kernel.get_operation()).into_iter()).partition(is_own);
    for repeat in loops::leavable(scope.ctx(), &jobs, &barriers) {
        pass.end_if_out_of_range(scope, repeat);
    }

    let mut divisions = nested(scope.ctx(), kernel.get_operation());
    divisions.retain(|&own| division::may_trap(scope.ctx(), own));
    for own in divisions {
        before(scope, own, |scope| {
            let is_sound = division::guard(scope, own);
            pass.note(scope, own, DIVISOR, [0usize.into(), is_sound], false);
        });
    }

    let mut widest = pass.buffers.clone();
    for access in jobs.iter().chain(&barriers) {
        match access.memory {
            Memory::Buffer { position, bytes } => {
                (widest.entry(position)).and_modify(|most| *most = bytes.max(*most));
            }
            Memory::Declared(0) => scope.push_error("an array of no elements is indexed"),
            Memory::Declared(_) => {}
        }
        before(scope, access.operation, |scope| {
            // The barriers' own words are only kept safe, so that a poll stays short.
            pass.check(scope, access, !is_own(access));
        });
    }

    let most = widest.values().copied().max().unwrap_or(0);
    if most > MAX_ELEMENT_BYTES {
        scope.push_error(format!(
            "a buffer's elements have {most} bytes, and the limit is {MAX_ELEMENT_BYTES}"
        ));
    }
    let placeholder = holds_elements.read_value(scope);
    if let Some(start) = placeholder.defining_op().filter(|_| most > PADDING_BYTES) {
        before(scope, start, |scope| {
            let holds = pass.find_short_buffers(scope, &widest);
            placeholder.replace_all_uses_with(scope.ctx(), &holds);
        });
    }
    for (&position, &bytes) in &pass.buffers {
        let len = pass.len(scope, Memory::Buffer { position, bytes });
        (pass.bad_index).__expand_learn_len_method(scope, (position as u32).into(), len);
    }
}

impl Pass<'_> {
    fn end_if_out_of_range(&mut self, scope: &Scope, repeat: WhileOp) {
        let condition = repeat.before_block(scope.ctx());
        let Some(end) = condition.deref(scope.ctx()).get_terminator(scope.ctx()) else {
            return;
        };
        let mut inserter = OpInserter::new_at_block_start(condition);
        let start = Scope::from_context_and_inserter(scope.ctx_mut(), &mut inserter);
        let notes = BadIndex::__expand_new(&start).into_mut(&start);
        before(scope, end, |scope| {
            let goes_on = end.deref(scope.ctx()).get_operand(0).into();
            let goes_on = unless_out_of_range::expand(scope, goes_on, self.bad_index, &notes)
                .read_value(scope);
            Operation::replace_operand(end, scope.ctx(), 0, goes_on);
        });
        self.loops.push((repeat.get_operation(), notes));
    }

    fn check(&mut self, scope: &Scope, access: &Access, is_reported: bool) {
        let (index, len) = (access.index(scope.ctx()), self.len(scope, access.memory));
        let (memory, is_as_declared) = match access.memory {
            Memory::Buffer { position, bytes } => {
                (position as u32, self.buffers.get(&position) == Some(&bytes))
            }
            Memory::Declared(_) => (DECLARED, false),
        };
        let mut note = |memory, index, len, with_len| {
            self.note(scope, access.operation, memory, [index, len], with_len)
        };
        if is_reported {
            let whole = if is_as_declared || memory == DECLARED {
                memory
            } else {
                memory + SLICE
            };
            note(whole, index.into(), len, !is_as_declared);
            if let Some(slice) = access.slice {
                let [offset, len] = [SliceMetadata::OFFSET, SliceMetadata::LENGTH]
                    .map(|field| NativeExpand::<usize>::from(scope.extract_field(slice, field)));
                let within = difference::expand(scope, index.into(), offset);
                note(memory + SLICE, within, len, true);
            }
        }
        let safe = clamped::expand(scope, index.into(), len).read_value(scope);
        Operation::replace_operand(access.operation, scope.ctx(), access.operand, safe);
    }

    /// Notes the index at an operation, unless it is below the length.
    fn note(
        &mut self,
        scope: &Scope,
        at: Ptr<Operation>,
        memory: u32,
        [index, len]: [NativeExpand<usize>; 2],
        with_len: bool,
    ) {
        let (repeat, mut bad_index) = (condition_of(scope.ctx(), at), Some(&mut *self.bad_index));
        // CubeCL's SPIR-V loses what a condition does to a variable.
        if repeat.is_some() {
            report_if_outside::expand(scope, memory.into(), index, len);
            let own = self.loops.iter_mut().find(|(own, _)| Some(*own) == repeat);
            bad_index = own.map(|(_, notes)| notes);
        }
        if let Some(bad_index) = bad_index {
            bad_index.__expand_note_method(scope, memory.into(), index, len, with_len);
        }
    }

    fn len(&self, scope: &Scope, memory: Memory) -> NativeExpand<usize> {
        let (position, bytes) = match memory {
            Memory::Buffer { position, bytes } => (position, bytes),
            Memory::Declared(len) => return len.into(),
        };
        let len = scope.register_with_result(&BufferLenOp::new(scope.ctx_mut(), position));
        match self.buffers.get(&position) {
            Some(&declared) if declared != bytes => {
                let common = num_integer::gcd(declared, bytes);
                rescaled::expand(scope, len.into(), declared / common, bytes / common)
            }
            _ => len.into(),
        }
    }

    /// Whether only the buffers that the host knows to be empty hold no element of their widest view.
    fn find_short_buffers(&mut self, scope: &Scope, widest: &BTreeMap<usize, usize>) -> Value {
        let (mut count, mut last) = (0u32.into(), 0u32.into());
        for (&position, &bytes) in widest {
            let len = self.len(scope, Memory::Buffer { position, bytes });
            (count, last) = count_if_short::expand(scope, count, last, position as u32, len);
        }
        refuse_short::expand(
            scope,
            self.bad_index,
            count,
            last,
            self.params.empty_buffers,
        )
        .read_value(scope)
    }
}

#[cube]
fn difference(index: usize, offset: usize) -> usize {
    index - offset
}

#[cube]
fn rescaled(len: usize, #[comptime] from: usize, #[comptime] to: usize) -> usize {
    len / to * from
}

#[cube]
fn count_if_short(count: u32, last: u32, #[comptime] position: u32, len: usize) -> (u32, u32) {
    (
        count + u32::cast_from(len == 0),
        select(len == 0, position, last),
    )
}

#[cube]
fn refuse_short(bad_index: &mut BadIndex, count: u32, last: u32, empty_buffers: u32) -> bool {
    bad_index.memory = select(count > empty_buffers, last, bad_index.memory);
    count <= empty_buffers
}
