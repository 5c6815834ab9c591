//! Rules of a building block or a program that only the device can check.

use crate::run::lock;
use std::collections::BTreeMap;
use std::sync::Mutex;

/// A kernel may come from a cache, so the device knows a rule by the hash of its text.
static TEXTS: Mutex<BTreeMap<u32, &'static str>> = Mutex::new(BTreeMap::new());

/// What [`Step::fail`](crate::Step::fail) reports. Its text should name the cause and a remedy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Rule(&'static str);

impl Rule {
    /// A rule with this text.
    pub const fn new(text: &'static str) -> Self {
        Self(text)
    }

    /// Makes the text known to the host. Expanding the kernel does that too, but a kernel from the
    /// cache is not expanded, so a building block calls this when it is bound.
    pub fn declare(self) -> u32 {
        let hash = (self.0.bytes()).fold(0x811c_9dc5, |hash: u32, byte| {
            (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)
        });
        lock(&TEXTS).insert(hash, self.0);
        hash
    }

    pub(crate) fn text_of(hash: u32) -> &'static str {
        crate::loops::BOX_FITS.declare();
        let unknown = "it called `Step::fail` with a rule that has not been declared";
        lock(&TEXTS).get(&hash).unwrap_or(&unknown)
    }
}
