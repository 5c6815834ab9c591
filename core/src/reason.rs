//! What an algorithm has found wrong with its data, carried inside the one [`Error`].

use crate::Error;
use std::any::Any;
use std::fmt;
use std::sync::Arc;

/// An algorithm's own reasons to fail. `?` turns one into an [`Error`], and [`Error::reason`] gives it back.
pub trait Reason: std::error::Error + PartialEq + Send + Sync + 'static {}

/// A [`Reason`] of any type.
#[derive(Clone)]
pub struct AnyReason(Arc<dyn Erased>);

trait Erased: std::error::Error + Any + Send + Sync {
    fn equals(&self, other: &dyn Any) -> bool;
}

impl<R: Reason> Erased for R {
    fn equals(&self, other: &dyn Any) -> bool {
        other.downcast_ref() == Some(self)
    }
}

impl<R: Reason> From<R> for Error {
    fn from(reason: R) -> Self {
        Self::Algorithm(AnyReason(Arc::new(reason)))
    }
}

impl Error {
    /// What an algorithm has found wrong with its data, if that is an `R`.
    pub fn reason<R: Reason>(&self) -> Option<&R> {
        match self {
            Self::Algorithm(AnyReason(reason)) => (&**reason as &dyn Any).downcast_ref(),
            _ => None,
        }
    }
}

impl PartialEq for AnyReason {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.0.equals(&*other.0)
    }
}

impl Eq for AnyReason {}

impl fmt::Debug for AnyReason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.0, formatter)
    }
}

impl fmt::Display for AnyReason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.0, formatter)
    }
}
