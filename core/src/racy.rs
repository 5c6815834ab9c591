//! Loads and stores of words that other blocks may change in the same phase.
//!
//! They suit words for which any recent value will do, such as a bound that only falls. They are
//! relaxed atomics at the scope of the device, which order no other access. The words are unsigned,
//! of 32 or 64 bits.

#![allow(missing_docs, reason = "`#[cube]` adds items without docs")]

use crate::math::Shortcuts;
use cubecl::ir::ContextExt;
use cubecl::prelude::*;

type Words<W> = SliceExpand<Atomic<W>>;

/// A backend's own code for a load, such as [`settled()`].
pub type Load<W> = fn(&Scope, &Words<W>, NativeExpand<usize>) -> NativeExpand<W>;

/// A backend's own code for [`peek()`] and [`poke()`].
#[derive(Clone, Copy, Debug)]
pub struct Access<W: Int> {
    pub peek: Load<W>,
    pub poke: fn(&Scope, &Words<W>, NativeExpand<usize>, NativeExpand<W>),
}

/// Some value that the word has had since this phase began.
#[cube]
pub fn peek<W: Int + AtomicNumeric>(words: &[Atomic<W>], at: usize) -> W {
    intrinsic!(|scope| {
        let own = *scope.ctx().aux_ty::<Shortcuts>();
        match (W::__expand_size(scope), own.racy_u32, own.racy_u64) {
            (4, Some(own), _) => retyped((own.peek)(scope, &words.expand.into(), at)),
            (8, _, Some(own)) => retyped((own.peek)(scope, &words.expand.into(), at)),
            _ => load::expand::<W>(scope, words, at),
        }
    })
}

/// A word that no block changes in this phase. Unlike [`peek()`], it may come from a nearby cache.
#[cube]
pub fn settled(words: &[Atomic<u32>], at: usize) -> u32 {
    intrinsic!(|scope| {
        let own = scope.ctx().aux_ty::<Shortcuts>().settled;
        own.unwrap_or(peek::expand::<u32>)(scope, words, at)
    })
}

/// Stores a value that other blocks need not see before the next phase.
#[cube]
pub fn poke<W: Int + AtomicNumeric>(words: &[Atomic<W>], at: usize, value: W) {
    intrinsic!(|scope| {
        let own = *scope.ctx().aux_ty::<Shortcuts>();
        // Assembly would take a variable's address for its value.
        let value = value.read_value(scope);
        match (W::__expand_size(scope), own.racy_u32, own.racy_u64) {
            (4, Some(own), _) => (own.poke)(scope, &words.expand.into(), at, value.into()),
            (8, _, Some(own)) => (own.poke)(scope, &words.expand.into(), at, value.into()),
            _ => store::expand::<W>(scope, words, at, value.into()),
        }
    })
}

#[cube]
fn load<W: Int + AtomicNumeric>(words: &[Atomic<W>], at: usize) -> W {
    words[at].load()
}

#[cube]
fn store<W: Int + AtomicNumeric>(words: &[Atomic<W>], at: usize, value: W) {
    words[at].store(value);
}

fn retyped<From: Int, To: Int>(value: NativeExpand<From>) -> NativeExpand<To> {
    value.expand.into()
}
