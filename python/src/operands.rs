//! The caller's arrays as buffers: lent if they are on a GPU, and copied if they are on the host.

use crate::streams::Stream;
use gridstep::{AnyBackend, Backend, Buffer, DeviceBuffer, Error, Loan, Pod, Queue, Result};
use std::any::Any;
use std::collections::BTreeMap;
use std::ptr::with_exposed_provenance_mut;

/// A dense array of the caller's.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Memory {
    pub(crate) address: usize,
    pub(crate) bytes: usize,
}

/// Where the operands are, and what works on them.
pub(crate) enum Place {
    Host(AnyBackend),
    Cuda(Stream),
}

/// The device's copies of operands that are on the host, by their number. They stay with a plan.
pub(crate) type Copies = BTreeMap<usize, Box<dyn Any + Send>>;

/// The operands of one run.
pub(crate) struct Operands<'a> {
    place: &'a Place,
    inputs: &'a [Memory],
    outputs: &'a [Memory],
    copies: &'a mut Copies,
    waits: bool,
}

pub(crate) enum Operand<T: Pod> {
    Copied(DeviceBuffer<T>),
    Lent(Loan<T>),
}

/// An operand that must be [delivered](Operands::deliver) once it is written.
pub(crate) struct Output<T: Pod> {
    operand: Operand<T>,
    memory: Memory,
}

impl Place {
    pub(crate) fn queue(&self) -> &Queue {
        match self {
            Self::Host(backend) => backend.queue(),
            Self::Cuda(stream) => stream.queue(),
        }
    }
}

impl<'a> Operands<'a> {
    /// # Safety
    /// All memory must be at `place`, and stay there for `'a` and in the order of its stream. Nothing else may use
    /// the outputs meanwhile.
    pub(crate) unsafe fn new(
        place: &'a Place,
        [inputs, outputs]: [&'a [Memory]; 2],
        copies: &'a mut Copies,
        waits: bool,
    ) -> Self {
        Self {
            place,
            inputs,
            outputs,
            copies,
            waits,
        }
    }

    /// A fair length for a part of an output. One of the host's needs a copy on the device.
    pub(crate) fn most_elements(&self) -> usize {
        match self.place {
            Place::Host(_) => 1 << 24,
            Place::Cuda(_) => 1 << 31,
        }
    }

    pub(crate) fn input<T: Pod>(&mut self, nth: usize) -> Result<Operand<T>> {
        let memory = nth_of(self.inputs, nth)?;
        let operand = self.bind(nth, memory)?;
        if let Operand::Copied(buffer) = &operand {
            // SAFETY: it is the host's, and is only read.
            buffer.upload(unsafe { &*elements(memory)? })?;
        }
        Ok(operand)
    }

    pub(crate) fn output<T: Pod>(&mut self, nth: usize) -> Result<Output<T>> {
        let len = nth_of(self.outputs, nth)?.bytes / size_of::<T>();
        self.part_of_output(nth, 0, len)
    }

    pub(crate) fn part_of_output<T: Pod>(
        &mut self,
        nth: usize,
        start: usize,
        len: usize,
    ) -> Result<Output<T>> {
        let (whole, size) = (nth_of(self.outputs, nth)?, size_of::<T>());
        let (end, most) = (start.saturating_add(len), whole.bytes / size);
        gridstep::check_range("the end of an output", end as u64, 0..=most as u64)?;
        let memory = Memory {
            address: whole.address + start * size,
            bytes: len * size,
        };
        let operand = self.bind(self.inputs.len() + nth, memory)?;
        Ok(Output { operand, memory })
    }

    /// The first input, which is the first output too.
    pub(crate) fn in_place<T: Pod>(&mut self) -> Result<Output<T>> {
        let memory = nth_of(self.outputs, 0)?;
        if memory.address != nth_of(self.inputs, 0)?.address {
            return Err(Error::Unusable("the output must be the input".into()));
        }
        let operand = self.input(0)?;
        Ok(Output { operand, memory })
    }

    /// Copies it to the host. One that stays on a GPU unchecked is poisoned there if its run fails.
    pub(crate) fn deliver<T: Pod>(&self, output: &Output<T>) -> Result<()> {
        match &output.operand {
            Operand::Copied(buffer) => {
                // SAFETY: it is the host's, and nothing else uses it.
                buffer.download_into(unsafe { &mut *elements(output.memory)? })
            }
            Operand::Lent(_) if self.waits => Ok(()),
            Operand::Lent(loan) => loan.poison_if_failed(),
        }
    }

    /// The same for two, which share their poison's launch.
    pub(crate) fn deliver_both<T: Pod, U: Pod>(
        &self,
        one: &Output<T>,
        other: &Output<U>,
    ) -> Result<()> {
        match self.waits {
            true => self.deliver(one).and_then(|()| self.deliver(other)),
            false => one.poison_both_if_failed(other),
        }
    }

    fn bind<T: Pod>(&mut self, number: usize, memory: Memory) -> Result<Operand<T>> {
        let len = memory.bytes / size_of::<T>();
        if let Place::Cuda(stream) = self.place {
            // SAFETY: `new` was given that promise.
            return unsafe { stream.borrow(memory.address, len) }.map(Operand::Lent);
        }
        let kept = (self.copies.get(&number)).and_then(|own| own.downcast_ref::<DeviceBuffer<T>>());
        let buffer = match kept.filter(|own| own.len() == len) {
            Some(buffer) => buffer.clone(),
            None => self.place.queue().allocate(len)?,
        };
        self.copies.insert(number, Box::new(buffer.clone()));
        Ok(Operand::Copied(buffer))
    }
}

impl<T: Pod> Buffer<T> for Operand<T> {
    fn device_buffer(&self) -> &DeviceBuffer<T> {
        match self {
            Self::Copied(buffer) => buffer,
            Self::Lent(loan) => loan.device_buffer(),
        }
    }
}

impl<T: Pod> Buffer<T> for Output<T> {
    fn device_buffer(&self) -> &DeviceBuffer<T> {
        self.operand.device_buffer()
    }
}

fn nth_of(all: &[Memory], nth: usize) -> Result<Memory> {
    (all.get(nth).copied()).ok_or_else(|| Error::Unusable("the task lacks an operand".into()))
}

fn elements<T>(memory: Memory) -> Result<*mut [T]> {
    let start: *mut T = match memory.bytes {
        0 => std::ptr::dangling_mut(),
        _ => with_exposed_provenance_mut(memory.address),
    };
    match start.is_aligned() {
        true => Ok(std::ptr::slice_from_raw_parts_mut(
            start,
            memory.bytes / size_of::<T>(),
        )),
        false => Err(Error::Unusable(
            "an array does not start at a multiple of its element's size: copy it".into(),
        )),
    }
}
