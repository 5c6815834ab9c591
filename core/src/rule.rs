//! How a building block or a program reports its misuse, when it is compiled or when it runs.

use crate::run::lock;
use cubecl::prelude::Scope;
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
        crate::repair::planes::NEIGHBOURS.declare();
        let unknown = "it called `Step::fail` with a rule that has not been declared";
        lock(&TEXTS).get(&hash).unwrap_or(&unknown)
    }
}

/// Tells a refusal from the other text in a compiler's error.
const REFUSAL: &str = "gridstep refuses this: ";

/// Fails the compilation of the kernel with [`Error::Misuse`](crate::Error::Misuse). The line should name the cause and a remedy.
pub fn refuse(scope: &Scope, line: &str) {
    scope.push_error(format!("{REFUSAL}{line}"));
}

pub(crate) fn refusal(reason: &str) -> Option<&str> {
    reason.split_once(REFUSAL)?.1.lines().next()
}
