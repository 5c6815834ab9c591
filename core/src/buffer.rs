//! Typed device memory.

use crate::error::check_range;
use crate::gate;
use crate::run::{Allocation, Command, recorder};
use crate::{Backend, DeviceKind, Download, Error, Pod, Queue, Result, transfer};
use cubecl::server::Handle;
use std::marker::PhantomData;
use std::ops::{Bound, Range, RangeBounds};
use std::sync::Arc;

/// Copies between host and device move whole words.
const WORD: u64 = 4;
/// A longer download takes far longer than a wait.
const MOST_STARTED_BYTES: u64 = 32 << 10;

/// Device memory that holds elements of type `T`.
///
/// [`DeviceBuffer`] implements it. So can a type that holds one, such as a tensor, which then goes
/// wherever a buffer is asked for. Algorithms and launches call only
/// [`device_buffer`](Self::device_buffer), and only once for each argument.
pub trait Buffer<T: Pod> {
    /// The memory itself.
    fn device_buffer(&self) -> &DeviceBuffer<T>;

    /// The number of elements.
    fn len(&self) -> usize {
        self.device_buffer().len
    }

    /// Whether there are no elements.
    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Replaces the contents with `data`, which must be as long, after all earlier work on them.
    fn upload(&self, data: &[T]) -> Result<()> {
        self.device_buffer().write(data)
    }

    /// Waits for the runs that wrote this buffer, and copies it to the host if they all succeeded.
    fn download(&self) -> Result<Vec<T>> {
        let mut elements = transfer::destination(self.device_buffer().len);
        self.download_into(&mut elements).map(|()| elements)
    }

    /// As [`download`](Self::download), into a slice that is as long. Memory that is used again is faster than a new `Vec`.
    ///
    /// If one of the runs failed, `elements` stay as they are.
    fn download_into(&self, elements: &mut [T]) -> Result<()> {
        self.device_buffer().read(elements)?;
        self.check()
    }

    /// Starts a [`download`](Self::download). Short ones that are started together share one wait for a GPU, also with a
    /// `finish` before theirs. One of more than 32 KiB, or on the CPU, ends before this returns.
    fn start_download(&self) -> Result<Download<'_, T>> {
        self.device_buffer().start_read()
    }

    /// Replaces the contents with what `fill` leaves in a slice, whose values it must not rely on.
    ///
    /// On the CPU the slice is the buffer's own memory, so nothing is copied. Until `fill` returns, other uses
    /// of its allocation fail there with [`Error::Lent`].
    fn write_with<R>(&self, fill: impl FnOnce(&mut [T]) -> R) -> Result<R>
    where
        Self: Sized,
    {
        (self.device_buffer().lend(true, fill)?).or_else(|fill| {
            let mut elements = transfer::destination(self.len());
            let result = fill(&mut elements);
            self.upload(&elements).map(|()| result)
        })
    }

    /// As [`download`](Self::download), for a caller that only looks. It copies as little as [`write_with`](Self::write_with).
    fn read_with<R>(&self, look: impl FnOnce(&[T]) -> R) -> Result<R>
    where
        Self: Sized,
    {
        recorder::refuse("a download")?;
        self.check()?;
        (self.device_buffer().lend(false, |own| look(own))?)
            .or_else(|look| Ok(look(&mut self.download()?)))
    }

    /// Waits for the runs that this buffer's contents came from, and fails if any of them did.
    fn check(&self) -> Result<()> {
        recorder::refuse("the check of a buffer")?;
        gate::shared(|| self.device_buffer().allocation.lock().check())
    }

    /// As [`check`](Self::check) without a wait, for memory that is read through its [`handle`](Self::handle):
    /// if a run fails, the device sets every bit of the elements, which makes them NaN or -1.
    ///
    /// It covers whole words of four bytes, and fails for a slice that could not be bound to a launch. On CUDA it
    /// also fails if a kernel that was to write the elements could not be launched.
    fn poison_if_failed(&self) -> Result<()> {
        guard(&[self.device_buffer().as_bytes()])
    }

    /// The same for this buffer and another of its device, with one launch.
    fn poison_both_if_failed<U: Pod>(&self, other: &impl Buffer<U>) -> Result<()>
    where
        Self: Sized,
    {
        guard(&[
            self.device_buffer().as_bytes(),
            other.device_buffer().as_bytes(),
        ])
    }

    /// A view of some elements. It shares their memory.
    fn slice(&self, range: impl RangeBounds<usize>) -> Result<DeviceBuffer<T>>
    where
        Self: Sized,
    {
        self.device_buffer().view(range)
    }

    /// The CubeCL handle of these elements, with no copy. Reads through it are not checked:
    /// call [`check`](Self::check) before trusting them. A recording cannot hold work that goes through it,
    /// so this call fails one.
    fn handle(&self) -> Handle {
        let buffer = self.device_buffer();
        _ = recorder::refuse("the use of a buffer's CubeCL handle");
        Allocation::of(&buffer.whole, || buffer.allocation.clone());
        buffer.window(buffer.bytes())
    }
}

/// A [`Buffer`] made by a [`Backend`]. Clones and slices share the memory.
#[derive(Clone)]
pub struct DeviceBuffer<T> {
    pub(crate) queue: Queue,
    /// The whole allocation, of which this may be a slice.
    pub(crate) whole: Handle,
    pub(crate) allocation: Arc<Allocation>,
    start: usize,
    len: usize,
    element: PhantomData<fn() -> T>,
}

impl<T: Pod> Buffer<T> for DeviceBuffer<T> {
    fn device_buffer(&self) -> &DeviceBuffer<T> {
        self
    }
}

impl<T: Pod> DeviceBuffer<T> {
    /// Wraps the first `len` elements of a CubeCL handle, with no copy. Its work is ordered with that
    /// of every other buffer on the same memory.
    ///
    /// Fails if the handle is too short or belongs to another device.
    pub fn from_handle(backend: &impl Backend, handle: Handle, len: usize) -> Result<Self> {
        let queue = backend.queue();
        if handle.service != queue.service() {
            return Err(Error::ForeignBuffer);
        }
        let allocation = Allocation::of(&handle, Arc::default);
        Self::new(queue, handle, allocation, len)
    }

    fn new(queue: &Queue, handle: Handle, allocation: Arc<Allocation>, len: usize) -> Result<Self> {
        let room = handle.size_in_used() / size_of::<T>().max(1) as u64;
        check_range(
            "a buffer's length",
            len as u64,
            0..=room.min(u32::MAX.into()),
        )?;
        Ok(Self {
            queue: queue.clone(),
            whole: handle,
            allocation,
            start: 0,
            len,
            element: PhantomData,
        })
    }

    /// The same memory as bytes, for code that learns the element type at run time.
    pub fn as_bytes(&self) -> DeviceBuffer<u8> {
        DeviceBuffer {
            queue: self.queue.clone(),
            whole: self.whole.clone(),
            allocation: self.allocation.clone(),
            start: self.start * size_of::<T>(),
            len: self.len * size_of::<T>(),
            element: PhantomData,
        }
    }

    pub(crate) fn allocate(queue: &Queue, len: usize) -> Result<Self> {
        let handle = queue.reserve(len as u128 * size_of::<T>() as u128)?;
        Self::new(queue, handle, Arc::default(), len)
    }

    /// Where the elements lie in the whole allocation.
    pub(crate) fn bytes(&self) -> Range<u64> {
        let size = size_of::<T>() as u64;
        self.start as u64 * size..(self.start + self.len) as u64 * size
    }

    pub(crate) fn window(&self, bytes: Range<u64>) -> Handle {
        let after = self.whole.size_in_used().saturating_sub(bytes.end);
        self.whole
            .clone()
            .offset_start(bytes.start)
            .offset_end(after)
    }

    /// The whole words around the elements, and where the elements lie in them.
    fn words(&self) -> (Handle, Range<usize>) {
        let Range { start, end } = self.bytes();
        let first = start - start % WORD;
        let inside = (start - first) as usize..(end - first) as usize;
        (self.window(first..end.next_multiple_of(WORD)), inside)
    }

    fn view(&self, range: impl RangeBounds<usize>) -> Result<Self> {
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&start) => start.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&end) => end.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => self.len,
        };
        check_range("the end of a slice", end as u64, 0..=self.len as u64)?;
        check_range("the start of a slice", start as u64, 0..=end as u64)?;
        Ok(Self {
            start: self.start + start,
            len: end - start,
            ..self.clone()
        })
    }

    fn read(&self, elements: &mut [T]) -> Result<()> {
        recorder::refuse("a download")?;
        let len = self.len as u64;
        check_range("the length of a download", elements.len() as u64, len..=len)?;
        gate::shared(|| {
            let mut history = self.allocation.lock();
            if self.bytes().is_empty() {
                return history.check();
            }
            history.order(&self.queue, false)?;
            let (words, inside) = self.words();
            let into = bytemuck::cast_slice_mut(elements);
            transfer::read_during(&self.queue, &words, inside.start, into, || history.check())
        })
    }

    fn start_read(&self) -> Result<Download<'_, T>> {
        let (words, inside) = self.words();
        // The CPU's reads lend the memory, and take no copy of it.
        let is_copied = self.queue.device_info().limits.kind != DeviceKind::Cpu;
        let is_short = !inside.is_empty() && words.size_in_used() <= MOST_STARTED_BYTES;
        let (under_way, elements) = match is_copied && is_short {
            true => {
                recorder::refuse("a download")?;
                let read = gate::shared(|| {
                    let mut history = self.allocation.lock();
                    (history.order(&self.queue, false)).map(|()| self.queue.read(words))
                })?;
                (Some((read, inside)), transfer::destination(self.len))
            }
            false => (None, self.download()?),
        };
        Ok(Download {
            buffer: self,
            under_way,
            elements,
        })
    }

    fn write(&self, data: &[T]) -> Result<()> {
        let len = self.len as u64;
        check_range("the length of an upload", data.len() as u64, len..=len)?;
        if self.bytes().is_empty() {
            return Ok(());
        }
        let (words, inside) = self.words();
        let data: &[u8] = bytemuck::cast_slice(data);
        let is_recorded = recorder::admit(&self.queue)?;
        gate::shared(|| {
            let mut history = self.allocation.lock();
            history.order(&self.queue, true)?;
            if words.size_in_used() == data.len() as u64 {
                transfer::write(&self.queue, &words, data);
            } else {
                // Neighbours share the first or the last word.
                let mut contents: Vec<u8> = transfer::read(&self.queue, &words)?;
                contents[inside].copy_from_slice(data);
                transfer::write(&self.queue, &words, &contents);
            }
            history.forget_reported();
            Result::Ok(())
        })?;
        if is_recorded {
            recorder::push(Command::Upload(self.as_bytes(), data.to_vec()));
        }
        Ok(())
    }

    /// Calls `work` on the elements where they lie, or hands it back if the device or a recording does not allow that.
    fn lend<R, Work>(&self, writes: bool, work: Work) -> Result<std::result::Result<R, Work>>
    where
        Work: FnOnce(&mut [T]) -> R,
    {
        /// Also after a panic of `work`.
        struct Return<'a>(&'a Allocation);
        impl Drop for Return<'_> {
            fn drop(&mut self) {
                gate::shared(|| self.0.lock().refusal = None);
            }
        }

        let is_empty = self.bytes().is_empty();
        if self.queue.lend().is_none() || is_empty || recorder::admit(&self.queue)? {
            return Ok(Err(work));
        }
        // The lock is not held meanwhile, or `work` would hang on a use of the buffer.
        gate::shared(|| {
            let mut history = self.allocation.lock();
            history.order(&self.queue, true)?;
            if writes {
                history.forget_reported();
            }
            history.refusal = Some(Error::Lent);
            Result::Ok(())
        })?;
        let (_return, mut work) = (Return(&self.allocation), Some(work));
        let result = transfer::in_place(&self.queue, &self.window(self.bytes()), |bytes| {
            let elements = bytemuck::try_cast_slice_mut(bytes).ok()?;
            work.take().map(|work| work(elements))
        });
        Ok((result.flatten()).ok_or_else(|| work.expect("it has not been called")))
    }
}

fn guard(buffers: &[DeviceBuffer<u8>]) -> Result<()> {
    let (queue, mut allocations, mut handles) = (&buffers[0].queue, Vec::new(), Vec::new());
    let is_recorded = recorder::admit(queue)?;
    for buffer in buffers.iter().filter(|own| own.len > 0) {
        let (words, _) = buffer.words();
        if words.service != queue.service() {
            return Err(Error::ForeignBuffer);
        }
        queue.check_alignment(&words)?;
        if is_recorded {
            recorder::push(Command::Poison(buffer.clone()));
        }
        allocations.push(&buffer.allocation);
        handles.push(words);
    }
    if let ([one, other], [first, second]) = (buffers, &allocations[..])
        && Arc::ptr_eq(first, second)
        && one.start < other.bytes().end as usize
        && other.start < one.bytes().end as usize
    {
        return Err(Error::AliasedBuffer);
    }
    gate::shared(|| {
        Allocation::guard(&mut allocations, queue, &handles)?;
        // After a kernel that did not compile, the poison is not launched either.
        let mut checked = handles.iter().filter(|_| queue.idle_direct().is_some());
        checked.try_for_each(|words| queue.check(words).map_err(Error::device))
    })
}

impl<T> std::fmt::Debug for DeviceBuffer<T> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let element = std::any::type_name::<T>();
        write!(formatter, "[{element}; {}] on {:?}", self.len, self.queue)
    }
}
