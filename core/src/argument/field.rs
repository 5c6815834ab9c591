//! What CubeCL knows of a struct of arguments at compile time, as a list of its fields.

use std::fmt::{Debug, DebugStruct, Formatter, Result};
use std::hash::{Hash, Hasher};

/// A field, and those after it. It prints as a struct, from which errors take a buffer's name.
#[derive(Clone)]
#[allow(missing_docs)]
pub struct Field<T, Rest> {
    pub name: &'static str,
    pub value: T,
    pub rest: Rest,
}

pub trait Fields {
    fn add_to(&self, _: &mut DebugStruct<'_, '_>) {}
}

impl Fields for () {}

impl<T: Debug, Rest: Fields> Fields for Field<T, Rest> {
    fn add_to(&self, fields: &mut DebugStruct<'_, '_>) {
        self.rest.add_to(fields.field(self.name, &self.value));
    }
}

impl<T: Debug, Rest: Fields> Debug for Field<T, Rest> {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> Result {
        let mut fields = formatter.debug_struct("Args");
        self.add_to(&mut fields);
        fields.finish()
    }
}

// Every launch compares and hashes these, and the program's type already stands for the names.
impl<T: PartialEq, Rest: PartialEq> PartialEq for Field<T, Rest> {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value && self.rest == other.rest
    }
}

impl<T: Eq, Rest: Eq> Eq for Field<T, Rest> {}

impl<T: Hash, Rest: Hash> Hash for Field<T, Rest> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.value.hash(state);
        self.rest.hash(state);
    }
}
