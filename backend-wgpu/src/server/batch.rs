//! The commands that go to the device with the next submission. wgpu has one queue, so all streams share them.

use super::gpu::Gpu;
use super::memory::Place;
use cubecl_environment::collections::HashMap;
use cubecl_wgpu::wgpu::util::StagingBelt;
use cubecl_wgpu::wgpu::{self, BufferSize, BufferUsages, SubmissionIndex};
use gridstep_core::serving::Outcome;
use std::sync::{Arc, OnceLock};

/// The device starts on so many commands without being asked.
const MOST_COMMANDS: usize = 256;
/// The host stays at most twice so many submissions ahead.
const SUBMISSIONS_AHEAD: u64 = 32;
pub(super) const BELT_BYTES: usize = 256 << 10;
/// The table of arguments has room for this many launches, each in a row that can be bound on every device.
const TABLE_ROWS: usize = 8192;
const ROW_WORDS: usize = 32;
pub(super) const TABLE_WORDS: usize = TABLE_ROWS * ROW_WORDS;
pub(super) const TABLE_USAGE: BufferUsages = BufferUsages::STORAGE
    .union(BufferUsages::UNIFORM)
    .union(BufferUsages::COPY_DST);

/// Names the submission of a batch, once it has been made.
pub(super) type Ticket = Arc<OnceLock<SubmissionIndex>>;

pub(super) struct Batch {
    gpu: Gpu,
    /// It is dropped before the encoder.
    pass: Option<wgpu::ComputePass<'static>>,
    encoder: Option<wgpu::CommandEncoder>,
    commands: usize,
    ticket: Ticket,
    /// Short uploads pass through this.
    belt: StagingBelt,
    belt_bytes: usize,
    /// The scalars of earlier launches stay in it, so a call that is repeated uploads nothing.
    pub(super) table: Place,
    offsets: HashMap<Vec<u64>, u32>,
    /// The table's words that the device has, and those that follow them with the next submission.
    sent_words: usize,
    new_words: Vec<u64>,
    submissions: u64,
    milestone: Option<SubmissionIndex>,
    last: Option<SubmissionIndex>,
}

impl Batch {
    pub(super) fn new(gpu: Gpu, table: Place) -> Self {
        Self {
            belt: StagingBelt::new(gpu.device.clone(), BELT_BYTES as u64),
            belt_bytes: 0,
            gpu,
            pass: None,
            encoder: None,
            commands: 0,
            ticket: Ticket::default(),
            table,
            offsets: HashMap::default(),
            sent_words: 0,
            new_words: Vec::new(),
            submissions: 0,
            milestone: None,
            last: None,
        }
    }

    pub(super) fn ticket(&self) -> Ticket {
        self.ticket.clone()
    }

    /// For a command other than a dispatch.
    pub(super) fn encoder(&mut self) -> &mut wgpu::CommandEncoder {
        self.pass = None;
        self.commands += 1;
        (self.encoder)
            .get_or_insert_with(|| self.gpu.device.create_command_encoder(&Default::default()))
    }

    /// For a dispatch.
    pub(super) fn pass(&mut self) -> &mut wgpu::ComputePass<'static> {
        let pass = match self.pass.take() {
            Some(pass) => pass,
            None => (self.encoder().begin_compute_pass(&Default::default())).forget_lifetime(),
        };
        self.commands += 1;
        self.pass.insert(pass)
    }

    /// Both are whole words.
    pub(super) fn copy(&mut self, from: &Place, to: &Place) {
        let bytes = from.bytes.min(to.bytes);
        (self.encoder()).copy_buffer_to_buffer(
            &from.buffer,
            from.offset,
            &to.buffer,
            to.offset,
            bytes,
        );
    }

    /// For whole words, of at most [`BELT_BYTES`].
    pub(super) fn write(&mut self, to: &Place, data: &[u8]) -> Outcome {
        self.make_room(0)?;
        self.encoder();
        if let (Some(encoder), Some(bytes)) =
            (&mut self.encoder, BufferSize::new(data.len() as u64))
        {
            (self
                .belt
                .write_buffer(encoder, &to.buffer, to.offset, bytes))
            .copy_from_slice(data);
            self.belt_bytes += data.len();
        }
        Ok(())
    }

    /// Comes before each command that has up to two rows of so many words in all, since it may submit.
    pub(super) fn make_room(&mut self, words: usize) -> Outcome {
        let is_full = self.sent_words + self.new_words.len() + words + 2 * ROW_WORDS > TABLE_WORDS;
        if is_full || self.commands >= MOST_COMMANDS || self.belt_bytes >= 4 * BELT_BYTES {
            self.submit()?;
        }
        if is_full {
            self.offsets.clear();
            self.sent_words = 0;
        }
        Ok(())
    }

    /// Where in the table these words are when the batch runs, in bytes.
    pub(super) fn row(&mut self, words: &[u64]) -> u32 {
        if let Some(&offset) = self.offsets.get(words) {
            return offset;
        }
        let offset = ((self.sent_words + self.new_words.len()) * size_of::<u64>()) as u32;
        self.new_words.extend(words);
        (self.new_words).resize(self.new_words.len().next_multiple_of(ROW_WORDS), 0);
        self.offsets.insert(words.into(), offset);
        offset
    }

    pub(super) fn submit(&mut self) -> Outcome {
        self.pass = None;
        let Some(encoder) = self.encoder.take() else {
            return self.gpu.check();
        };
        if !self.new_words.is_empty() {
            // This write comes after all earlier submissions, and before the commands of this one.
            let (offset, bytes) = (
                self.sent_words * size_of::<u64>(),
                bytemuck::cast_slice(&self.new_words),
            );
            (self.gpu.queue).write_buffer(&self.table.buffer, offset as u64, bytes);
            self.sent_words += std::mem::take(&mut self.new_words).len();
        }
        self.belt.finish_and_recall_on_submit(&encoder);
        let submission = self.gpu.queue.submit([encoder.finish()]);
        _ = std::mem::take(&mut self.ticket).set(submission.clone());
        (self.commands, self.belt_bytes) = (0, 0);
        self.submissions += 1;
        if self.submissions % SUBMISSIONS_AHEAD == 0
            && let Some(earlier) = self.milestone.replace(submission.clone())
        {
            self.gpu.wait_for(&earlier)?;
        }
        self.last = Some(submission);
        self.gpu.check()
    }

    /// Submits, and names the submission after which the device has nothing left to do.
    pub(super) fn submit_all(&mut self) -> Outcome<Option<SubmissionIndex>> {
        self.submit().map(|()| self.last.clone())
    }
}
