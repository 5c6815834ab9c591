//! What a kernel does with its arguments, learnt from one expansion on the host.
//!
//! That shows whether a program votes, and whether buffers that were bound by hand suit it. A launcher does
//! not tell which buffer went to which argument. So the job first binds aliases, whose numbers end up in its
//! signature.

use super::binder::Binding;
use super::capture::Prepared;
use super::lock;
use super::names::{Signature, buffer_paths};
use crate::grid::Setting;
use crate::ir::{self, JobBuffer};
use crate::{Error, Result};
use cubecl::ir::ElemType;
use cubecl::prelude::*;
use std::any::TypeId;
use std::cell::RefCell;
use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, LazyLock, Mutex};

const NUMBERS: [&str; 12] = [
    "u8", "u16", "u32", "u64", "i8", "i16", "i32", "i64", "f16", "bf16", "f32", "f64",
];

#[derive(Debug, Default)]
pub(super) struct Inspection {
    /// Whether the program can call `go_on`.
    pub(super) votes: bool,
    buffers: Vec<JobBuffer>,
    /// For each of those, its name, and which of the job's bindings it is.
    sources: Vec<(String, Option<usize>)>,
}

/// A program or a kernel, and what it is compiled for.
pub(super) type Subject = (TypeId, Setting, &'static str);
type Known = HashMap<Subject, Vec<(Box<dyn Signature>, Arc<Inspection>)>>;

static KNOWN: LazyLock<Mutex<Known>> = LazyLock::new(Mutex::default);

thread_local!(static UNDER_WAY: RefCell<Option<Inspection>> = const { RefCell::new(None) });

/// Whether this thread expands a kernel only to inspect it.
pub(crate) fn is_inspecting() -> bool {
    UNDER_WAY.with_borrow(Option::is_some)
}

#[cube]
pub(crate) fn note_vote() {
    intrinsic!(
        |_scope| UNDER_WAY.with_borrow_mut(|own| own.iter_mut().for_each(|own| own.votes = true))
    )
}

/// Goes after all of the job's code.
#[cube]
pub(crate) fn note_buffers() {
    intrinsic!(|scope| UNDER_WAY.with_borrow_mut(|own| own
        .iter_mut()
        .for_each(|own| own.buffers = ir::job_buffers(scope))))
}

impl Inspection {
    /// `aliased` is the signature with aliases. `stage` makes a real launch, and is called once for each.
    pub(super) fn of(
        subject: Subject,
        aliased: Box<dyn Signature>,
        builder: impl FnOnce() -> Result<Prepared>,
    ) -> Result<Arc<Self>> {
        if let Some(known) = lock(&KNOWN).get(&subject)
            && let Some((_, known)) = known.iter().find(|(own, _)| own.equals(&*aliased))
        {
            return Ok(known.clone());
        }
        let Prepared {
            launcher, kernel, ..
        } = builder()?;
        launcher.discard();
        UNDER_WAY.set(Some(Self::default()));
        // A kernel that cannot be expanded fails its launch, which reports the cause.
        _ = catch_unwind(AssertUnwindSafe(|| kernel.define()));
        let mut inspection = UNDER_WAY.take().unwrap_or_default();
        inspection.sources = buffer_paths(&aliased);
        // An argument of CubeCL's that is no slice, such as a tensor, hides the positions of the others.
        if inspection.sources.len() != inspection.buffers.len() {
            inspection.sources.clear();
        }
        let inspection = Arc::new(inspection);
        (lock(&KNOWN).entry(subject).or_default()).push((aliased, inspection.clone()));
        Ok(inspection)
    }

    fn bound<'a>(
        &'a self,
        bindings: &'a [Binding],
    ) -> impl Iterator<Item = (&'a String, &'a JobBuffer, Option<&'a Binding>)> {
        (self.sources.iter().zip(&self.buffers))
            .map(|((name, nth), buffer)| (name, buffer, nth.and_then(|nth| bindings.get(nth))))
    }

    /// Fails if a buffer does not suit the argument that it is bound to.
    pub(super) fn check(&self, bindings: &[Binding]) -> Result<()> {
        for (name, declared, binding) in self.bound(bindings) {
            let (buffer, Some(binding)) = (|| name.clone(), binding) else {
                continue;
            };
            if let Some(needed) = declared.number.filter(|&number| !holds(binding, number)) {
                let (held, needed) = (binding.element, name_of(needed));
                return Err(Error::WrongElement {
                    buffer: buffer(),
                    held,
                    needed,
                });
            }
            if declared.is_written && !binding.is_written {
                return Err(Error::WrittenInput { buffer: buffer() });
            }
            // wgpu would panic at it.
            if (1..declared.bytes as u64).contains(&binding.bytes) {
                return Err(Error::IndexOutOfRange {
                    buffer: buffer(),
                    index: 0,
                    len: 0,
                });
            }
        }
        Ok(())
    }

    /// The name and the length of each buffer that could have a race, unless some length is not known.
    pub(super) fn traced(&self, bindings: &[Binding]) -> Option<Vec<(String, usize)>> {
        let traced = self
            .bound(bindings)
            .filter(|(_, declared, _)| declared.is_traced);
        let sized = traced.map(|(name, declared, own)| {
            Some((name.clone(), own?.bytes as usize / declared.bytes))
        });
        sized
            .collect::<Option<Vec<_>>>()
            .filter(|traced| !traced.is_empty())
    }
}

fn name_of(number: ElemType) -> String {
    match number {
        ElemType::Index => "u32".into(),
        own => own.to_string(),
    }
}

/// Bytes hold anything, an array or a complex number holds its parts, and a struct holds what divides it.
fn holds(binding: &Binding, number: ElemType) -> bool {
    let needed = name_of(number);
    let own = binding
        .element
        .trim_start_matches('[')
        .trim_start_matches("num_complex::Complex<");
    let own = own
        .split([';', '>'])
        .next()
        .and_then(|path| path.rsplit("::").next());
    match own.filter(|own| NUMBERS.contains(own) && NUMBERS.contains(&needed.as_str())) {
        _ if binding.element == "u8" => true,
        Some(own) => own == needed,
        None => number == ElemType::Index || binding.element_bytes.is_multiple_of(number.size()),
    }
}
