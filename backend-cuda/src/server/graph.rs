//! CUDA's graphs.

use crate::driver::{Context, Stream, call};
use cubecl_runtime::server::BufferBinding;
use cudarc::driver::sys;
use gridstep_core::serving::Outcome;
use std::collections::BTreeMap;
use std::ptr::null_mut;

/// The memory of some launches, once for each range, and whether they write it. It keeps that memory alive.
pub(super) type Uses = BTreeMap<(usize, u64, u64), (BufferBinding, bool)>;

/// Launches are captured on a stream of their own. The stream that they were meant for may be foreign, or one that
/// cannot capture, and stays free for allocations.
pub(super) struct Capture {
    pub(super) stream: Stream,
    uses: Uses,
    /// The first launch that is missing from it.
    pub(super) outcome: Outcome,
}

pub(super) struct Graph {
    executable: sys::CUgraphExec,
    pub(super) uses: Uses,
}

// SAFETY: any thread may use a graph, and only the server's does.
unsafe impl Send for Graph {}

impl Capture {
    pub(super) fn begin(context: Context) -> Outcome<Self> {
        let stream = Stream::new(context)?;
        // The other modes would refuse the allocations and waits of other streams meanwhile.
        let mode = sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED;
        // SAFETY: the stream is alive.
        unsafe { call!(cuStreamBeginCapture_v2(stream.raw, mode)) }?;
        Ok(Self {
            stream,
            uses: Uses::new(),
            outcome: Ok(()),
        })
    }

    pub(super) fn note(&mut self, binding: &BufferBinding, writes: bool) {
        let (id, start, end) = binding.claim_key();
        let entry = self.uses.entry((id.value, start, end));
        entry.or_insert_with(|| (binding.clone(), writes)).1 |= writes;
    }

    /// `stream` is the one that will replay it.
    pub(super) fn end(self, stream: &Stream) -> Outcome<Graph> {
        let (mut nodes, mut executable) = (null_mut(), null_mut());
        // SAFETY: each handle is used only if the call that writes it has succeeded.
        unsafe {
            call!(cuStreamEndCapture(self.stream.raw, &mut nodes))?;
            let made = (self.outcome)
                .and_then(|()| call!(cuGraphInstantiateWithFlags(&mut executable, nodes, 0)));
            _ = sys::cuGraphDestroy(nodes);
            made?;
            // Without this, the first replay uploads it.
            _ = sys::cuGraphUpload(executable, stream.raw);
        }
        let uses = self.uses;
        Ok(Graph { executable, uses })
    }
}

impl Graph {
    /// # Safety
    /// The memory that it uses must stay allocated in the order of the stream.
    pub(super) unsafe fn launch(&self, stream: &Stream) -> Outcome {
        // SAFETY: the caller vouches for it.
        unsafe { call!(cuGraphLaunch(self.executable, stream.raw)) }
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        // SAFETY: it is not used again. The driver lets replays that are under way finish.
        _ = unsafe { sys::cuGraphExecDestroy(self.executable) };
    }
}
