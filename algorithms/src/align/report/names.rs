//! The names that a format can hold.

use super::Format;
use crate::align::{Reason, Record};
use gridstep_core::Result;
use std::collections::HashSet;
use std::sync::Arc;

/// The most bytes of a query's name in SAM.
const LONGEST_IN_SAM: usize = 254;

/// Checks the targets' names, and for SAM's header lists them with their lengths.
#[derive(Debug)]
pub(crate) struct References {
    pub(super) format: Format,
    pub(super) listed: Vec<(Arc<str>, usize)>,
    names: HashSet<Arc<str>>,
}

impl References {
    pub(crate) fn new(format: Format) -> Self {
        Self {
            format,
            listed: Vec::new(),
            names: HashSet::new(),
        }
    }

    pub(crate) fn add(&mut self, target: &Record) -> Result<()> {
        let (format, name, len) = (self.format, target.name(), target.letters().len());
        let mut fault = format.fault_of(name);
        // SAM has no empty references, and none has a hit that could be written.
        if format == Format::Sam && len > 0 {
            let name = Arc::<str>::from(name);
            fault = fault.or(name.starts_with(['*', '=']).then_some("starts with * or ="));
            fault = fault
                .or((!self.names.insert(name.clone()))
                    .then_some("is that of an earlier target too"));
            self.listed.push((name, len));
        }
        format.refuse("target", name, fault)
    }
}

impl Format {
    pub(crate) fn check_query(self, query: &Record) -> Result<()> {
        let name = query.name();
        let fault = match self {
            Self::Sam if name.len() > LONGEST_IN_SAM => Some("is longer than 254 characters"),
            Self::Sam if name.starts_with('@') => Some("starts with @"),
            _ => self.fault_of(name),
        };
        self.refuse("query", name, fault)
    }

    fn fault_of(self, name: &str) -> Option<&'static str> {
        if name.is_empty() {
            Some("is empty")
        } else if name.contains(char::is_control) {
            Some("has a tab or another control character")
        } else {
            (self == Self::Sam && name.contains(' ')).then_some("has a space")
        }
    }

    fn refuse(self, side: &'static str, name: &str, fault: Option<&'static str>) -> Result<()> {
        fault.map_or(Ok(()), |fault| {
            Err(Reason::BadName {
                format: self,
                side,
                name: name.into(),
                fault,
            }
            .into())
        })
    }
}
