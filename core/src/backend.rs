//! The host's view of a device.

use crate::{
    Buffer, DeviceBuffer, DeviceInfo, HostBuffer, Job, KernelJob, Options, Pod, Queue, Report,
    Result, Runner, kept,
};

/// A device that runs programs.
///
/// To add a backend, open a CubeCL client, describe it in a [`DeviceInfo`], and hand both to
/// [`Queue::new`] with the barriers that are safe on it.
pub trait Backend: Send + Sync {
    /// Where this backend's work goes, in order.
    fn queue(&self) -> &Queue;

    /// Which device this is, its limits, and the ways of running that are safe on it.
    fn info(&self) -> &DeviceInfo {
        self.queue().device_info()
    }

    /// The names of the barriers that [`Options::barrier`] accepts here, the default first.
    fn barriers(&self) -> Vec<&'static str> {
        self.queue().barrier_names()
    }

    /// Copies `data` to a new buffer.
    fn upload<T: Pod>(&self, data: &[T]) -> Result<DeviceBuffer<T>>
    where
        Self: Sized,
    {
        let buffer = self.allocate(data.len())?;
        buffer.upload(data)?;
        Ok(buffer)
    }

    /// A new buffer of `len` elements, whose values are unspecified.
    fn allocate<T: Pod>(&self, len: usize) -> Result<DeviceBuffer<T>>
    where
        Self: Sized,
    {
        DeviceBuffer::allocate(self.queue(), len)
    }

    /// `len` zeros on the host, in the memory that this device copies from and to fastest.
    fn host_buffer<T: Pod>(&self, len: usize) -> Result<HostBuffer<T>>
    where
        Self: Sized,
    {
        HostBuffer::new(self.queue(), len)
    }

    /// Runs a job once and waits for it. A [`Runner`] does so repeatedly, and need not wait.
    fn run(&self, job: &impl Job, options: &Options) -> Result<Report>
    where
        Self: Sized,
    {
        run_once(self.queue(), options, &|runner| runner.enqueue(job))
    }

    /// The same for a straight-line kernel.
    fn run_kernel(&self, job: &impl KernelJob, options: &Options) -> Result<Report>
    where
        Self: Sized,
    {
        run_once(self.queue(), options, &|runner| runner.enqueue_kernel(job))
    }
}

fn run_once(
    queue: &Queue,
    options: &Options,
    enqueue: &dyn Fn(&mut Runner) -> Result<()>,
) -> Result<Report> {
    let plan = || Runner::new(queue, options);
    kept::with(queue, options, options.clone(), plan, |runner| {
        enqueue(runner)?;
        runner.finish()
    })
}

impl Backend for Queue {
    fn queue(&self) -> &Queue {
        self
    }
}
