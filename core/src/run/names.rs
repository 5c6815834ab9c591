//! The names of a kernel's buffers, for the message about an index that is out of range.

use std::any::Any;
use std::fmt::Debug;

/// What CubeCL knows of a program's arguments at compile time. Only its `Debug` has the names.
trait Signature: Any + Debug + Send {}

impl<S: Any + Debug + Send> Signature for S {}

/// The signatures of a runner's checked launches. A launch tells the host the number of its own.
#[derive(Debug, Default)]
pub(super) struct Signatures(Vec<Box<dyn Signature>>);

impl Signatures {
    pub(super) fn number<S: Any + Clone + Debug + Eq + Send>(&mut self, signature: &S) -> u32 {
        let known = (self.0.iter())
            .position(|known| (&**known as &dyn Any).downcast_ref() == Some(signature));
        known.unwrap_or_else(|| {
            self.0.push(Box::new(signature.clone()));
            self.0.len() - 1
        }) as u32
    }

    /// The name of the buffer at this position of a launch.
    pub(super) fn name(&self, number: u32, position: u32) -> String {
        let signature = self.0.get(number as usize);
        let paths = signature.map_or_else(Vec::new, buffer_paths);
        let path = paths.into_iter().nth(position as usize);
        (path.filter(|path| !path.is_empty())).unwrap_or_else(|| format!("buffer {position}"))
    }
}

/// The fields that lead to each buffer, such as `matrix.values`, in the order of their positions.
fn buffer_paths(signature: &impl Debug) -> Vec<String> {
    let (text, mut paths) = (format!("{signature:#?}"), Vec::new());
    // For each level of indentation, the field that is open there.
    let mut fields = Vec::new();
    let mut lines = text.lines().peekable();
    while let Some(line) = lines.next() {
        let entry = line.trim_start();
        fields.resize((line.len() - entry.len()) / 4, None);
        fields.push(entry.split_once(": ").map(|(field, _)| field));
        // An alias of another buffer has no position of its own.
        let is_bound = lines.peek().is_some_and(|next| next.ends_with("None,"));
        if entry.ends_with("BufferCompilationArg {") && is_bound {
            paths.push(Vec::from_iter(fields.iter().flatten().copied()).join("."));
        }
    }
    paths
}
