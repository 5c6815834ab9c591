//! What [`cube`](macro@crate::cube) wraps around a variable or a field that is used by value.
//!
//! `place.__by_value().__copied()` is `place` to Rust, and loads it in device code. Which of the three
//! `__expand___copied_method`s applies is settled by the order in which Rust looks for methods.

#![allow(missing_docs, non_snake_case)]

use crate::ir::is_variable;
use cubecl::ir::ExpandValue;
use cubecl::prelude::*;

#[derive(Debug)]
pub struct Used<T>(Option<T>);

pub trait ByValue: Sized {
    fn __by_value(self) -> Used<Self> {
        Used(Some(self))
    }

    fn __expand___by_value_method(self, _: &Scope) -> Used<Self> {
        Used(Some(self))
    }
}

impl<T> ByValue for T {}

impl<T> Used<T> {
    pub fn __copied(mut self) -> T {
        self.take()
    }

    fn take(&mut self) -> T {
        self.0.take().expect("it is made full, and used once")
    }
}

/// A number or a vector.
impl<T: ?Sized> Used<NativeExpand<T>> {
    pub fn __expand___copied_method(mut self, scope: &Scope) -> NativeExpand<T> {
        match self.take().expand {
            own @ ExpandValue::Value(pointer) if is_variable(scope.ctx(), pointer) => {
                own.read_value(scope).into()
            }
            own => own.into(),
        }
    }
}

/// A struct or a tuple that can be copied, field by field.
pub trait Compound<T> {
    fn __expand___copied_method(self, scope: &Scope) -> T;
}

impl<T: Copy + IntoMut> Compound<T> for Used<T> {
    fn __expand___copied_method(mut self, scope: &Scope) -> T {
        self.take().into_mut(scope)
    }
}

/// Anything else is moved, or known at compile time.
pub trait Moved<T> {
    fn __expand___copied_method(&mut self, scope: &Scope) -> T;
}

impl<T> Moved<T> for Used<T> {
    fn __expand___copied_method(&mut self, _: &Scope) -> T {
        self.take()
    }
}
