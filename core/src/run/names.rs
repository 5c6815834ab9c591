//! The names of a kernel's buffers, for the message about an index that is out of range.

use std::any::Any;
use std::fmt::Debug;

/// What CubeCL knows of a program's arguments at compile time. Only its `Debug` has the names.
pub(super) trait Signature: Any + Debug + Send {
    fn equals(&self, other: &dyn Any) -> bool;
}

impl<S: Any + Debug + Eq + Send> Signature for S {
    fn equals(&self, other: &dyn Any) -> bool {
        other.downcast_ref() == Some(self)
    }
}

/// The signatures of a runner's checked launches. A launch tells the host the number of its own.
#[derive(Debug, Default)]
pub(super) struct Signatures(Vec<Box<dyn Signature>>);

impl Signatures {
    pub(super) fn number<S: Any + Clone + Debug + Eq + Send>(&mut self, signature: &S) -> u32 {
        let known = self.0.iter().position(|known| known.equals(signature));
        known.unwrap_or_else(|| {
            self.0.push(Box::new(signature.clone()));
            self.0.len() - 1
        }) as u32
    }

    /// The name of the buffer at this position of a launch.
    pub(super) fn name(&self, number: u32, position: u32) -> String {
        let signature = self.0.get(number as usize);
        let paths = signature.map_or_else(Vec::new, buffer_paths);
        // An alias of another buffer has no position of its own.
        let mut bound = paths.into_iter().filter(|(_, alias)| alias.is_none());
        (bound.nth(position as usize))
            .map_or_else(|| format!("buffer {position}"), |(path, _)| path)
    }
}

/// The fields that lead to each buffer, such as `matrix.values`, and the number of what it is an alias of.
pub(super) fn buffer_paths(signature: &impl Debug) -> Vec<(String, Option<usize>)> {
    let (text, mut paths) = (format!("{signature:#?}"), Vec::new());
    // For each level of indentation, the field that is open there.
    let mut fields = Vec::new();
    let lines = Vec::from_iter(text.lines());
    for (nth, line) in lines.iter().enumerate() {
        let entry = line.trim_start();
        fields.resize((line.len() - entry.len()) / 4, None);
        fields.push(entry.split_once(": ").map(|(field, _)| field));
        if entry.ends_with("BufferCompilationArg {") {
            let alias = lines
                .get(nth + 2)
                .and_then(|line| line.trim().trim_end_matches(',').parse().ok());
            let path = Vec::from_iter(fields.iter().flatten().copied()).join(".");
            paths.push((
                if path.is_empty() {
                    format!("buffer {}", paths.len())
                } else {
                    path
                },
                alias,
            ));
        }
    }
    paths
}
