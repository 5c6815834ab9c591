//! The streams behind CubeCL's stream ids.

use crate::driver::{Context, Stream};
use cubecl_environment::stream::StreamId;
use gridstep_core::serving::Outcome;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::Arc;

/// CubeCL never says that an id is no longer used, so ids share so many streams.
const OWN_STREAMS: u64 = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Key {
    Own(u64),
    Foreign(u64),
}

pub(super) struct Streams {
    context: Context,
    all: BTreeMap<Key, Arc<Stream>>,
    /// It is behind all work of the foreign streams that have gone, and stands in for them.
    /// It also frees what several streams have used, so that none of those waits for another.
    pub(super) spare: Arc<Stream>,
}

impl Streams {
    pub(super) fn new(context: Context) -> Outcome<Self> {
        Ok(Self {
            context,
            all: BTreeMap::new(),
            spare: Arc::new(Stream::new(context)?),
        })
    }

    /// Makes the stream if there is none yet.
    pub(super) fn key(&mut self, id: StreamId) -> Outcome<Key> {
        if self.all.contains_key(&Key::Foreign(id.value)) {
            return Ok(Key::Foreign(id.value));
        }
        let key = Key::Own(id.value % OWN_STREAMS);
        if let Entry::Vacant(place) = self.all.entry(key) {
            place.insert(Arc::new(Stream::new(self.context)?));
        }
        Ok(key)
    }

    pub(super) fn get(&self, key: Key) -> &Arc<Stream> {
        self.all.get(&key).unwrap_or(&self.spare)
    }

    pub(super) fn wait_for_all(&self) -> Outcome {
        (self.all.values().chain([&self.spare])).try_for_each(|stream| stream.wait())
    }

    pub(super) fn adopt(&mut self, id: StreamId, stream: Stream) {
        self.all.insert(Key::Foreign(id.value), Arc::new(stream));
    }

    /// The caller drops it, since that runs the code of the stream's owner.
    pub(super) fn retire(&mut self, id: StreamId) -> Option<Arc<Stream>> {
        let stream = self.all.remove(&Key::Foreign(id.value))?;
        // This fails only on a device that runs nothing any more.
        _ = self.spare.follow(&stream);
        Some(stream)
    }
}
