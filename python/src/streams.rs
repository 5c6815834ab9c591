//! Backends on the CUDA streams of other libraries.

pub(crate) use backend::{Stream, release};

#[cfg(any(feature = "cuda", feature = "cuda-nvrtc"))]
mod backend {
    use crate::devices::{enter, lock};
    use gridstep::{Backend, CudaBackend, Error, Loan, Pod, Queue, Result};
    use std::ptr::without_provenance_mut;
    use std::sync::Mutex;

    /// As many as PyTorch's pools of two priorities have.
    const MOST_STREAMS: usize = 64;
    /// CUDA's `CU_STREAM_PER_THREAD`. The default stream is ordered with every thread's, and stands in for them.
    const PER_THREAD: usize = 2;

    /// By device and handle, the newest last. Plans are kept for a backend and its clones, so each stream has one.
    static KNOWN: Mutex<Vec<((usize, usize), Stream)>> = Mutex::new(Vec::new());

    #[derive(Clone)]
    pub(crate) struct Stream(CudaBackend);

    impl Stream {
        /// # Safety
        /// The stream must live as long as `owner`.
        pub(crate) unsafe fn of(
            device: usize,
            handle: usize,
            owner: impl Send + Sync + 'static,
        ) -> Result<Self> {
            enter()?;
            // SAFETY: the caller vouches for it.
            if unsafe { CudaBackend::is_capturing(without_provenance_mut(handle)) } {
                return Err(Error::Unusable(
                    "the stream is being captured in a CUDA graph: call gridstep before or after the capture".into(),
                ));
            }
            let key = (device, if handle == PER_THREAD { 0 } else { handle });
            let known = (lock(&KNOWN).iter().find(|(own, _)| *own == key)).map(|own| own.1.clone());
            // SAFETY: as above.
            known.map_or_else(|| unsafe { Self::adopt(key, owner) }, Ok)
        }

        unsafe fn adopt(key: (usize, usize), owner: impl Send + Sync + 'static) -> Result<Self> {
            let device = CudaBackend::open_device(key.0)?;
            // SAFETY: as for `of`.
            let stream = Self(unsafe { device.on_stream(without_provenance_mut(key.1), owner) }?);
            let mut known = lock(&KNOWN);
            let oldest = (known.len() == MOST_STREAMS).then(|| known.remove(0));
            known.push((key, stream.clone()));
            drop(known);
            drop(oldest);
            Ok(stream)
        }

        pub(crate) fn queue(&self) -> &Queue {
            self.0.queue()
        }

        pub(crate) fn is_idle(&self) -> Result<bool> {
            self.0.is_idle()
        }

        /// # Safety
        /// As for [`CudaBackend::borrow`].
        pub(crate) unsafe fn borrow<T: Pod>(&self, address: usize, len: usize) -> Result<Loan<T>> {
            // SAFETY: the caller vouches for it.
            unsafe { self.0.borrow(address as u64, len) }
        }
    }

    /// Lets go of the streams, and frees what their devices hold for reuse.
    pub(crate) fn release() -> Result<()> {
        let known = std::mem::take(&mut *lock(&KNOWN));
        (known.iter()).try_for_each(|(_, stream)| stream.queue().free_unused())
    }
}

#[cfg(not(any(feature = "cuda", feature = "cuda-nvrtc")))]
mod backend {
    use gridstep::{Error, Loan, Pod, Queue, Result};

    pub(crate) enum Stream {}

    impl Stream {
        pub(crate) unsafe fn of(_: usize, _: usize, _: impl Send) -> Result<Self> {
            let (backend, reason) = ("cuda", "this build lacks the `cuda` feature".into());
            Err(Error::Unavailable { backend, reason })
        }

        pub(crate) fn queue(&self) -> &Queue {
            match *self {}
        }

        pub(crate) fn is_idle(&self) -> Result<bool> {
            match *self {}
        }

        pub(crate) unsafe fn borrow<T: Pod>(&self, _: usize, _: usize) -> Result<Loan<T>> {
            match *self {}
        }
    }

    pub(crate) fn release() -> Result<()> {
        Ok(())
    }
}
