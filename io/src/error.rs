//! Why a file is refused.

/// The most characters of a file's text that a message quotes.
const QUOTED_CHARS: usize = 40;

/// The result of reading a file.
pub type Result<T> = std::result::Result<T, Error>;

/// What is wrong with a file, and where. A remedy is spelled as the command's option, such as `--columns`,
/// which is the method of the same name in [`Options`](crate::Options).
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{cause}", line.map_or(String::new(), |line| format!("line {line}: ")))]
pub struct Error {
    kind: ErrorKind,
    line: Option<u64>,
    cause: String,
}

/// The sorts of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The file cannot be opened, unpacked or decoded.
    Unreadable,
    /// It is over a limit.
    TooLarge,
    /// It is in a format that does not hold this kind of problem, or that is not read.
    WrongFormat,
    /// It breaks the rules of its format, or has a value that the problem cannot have.
    Malformed,
    /// It can be read in two ways, and an option must say which.
    Ambiguous,
    /// An option does not fit the file.
    BadOption,
}

impl ErrorKind {
    pub(crate) fn because(self, cause: impl ToString) -> Error {
        Error {
            kind: self,
            line: None,
            cause: cause.to_string(),
        }
    }

    pub(crate) fn at(self, line: u64, cause: impl ToString) -> Error {
        self.because(cause).or_at(line)
    }
}

impl Error {
    /// Which sort of error it is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The line of the file, from 1, unless the error is of the file as a whole.
    pub fn line(&self) -> Option<u64> {
        self.line
    }

    pub(crate) fn or_at(mut self, line: u64) -> Self {
        self.line.get_or_insert(line);
        self
    }

    pub(crate) fn without_line(self) -> Self {
        Self { line: None, ..self }
    }

    /// For a cause that is the end of a sentence.
    #[cfg(feature = "netcdf")]
    pub(crate) fn about(mut self, subject: &str) -> Self {
        self.cause = format!("{subject} {}", self.cause);
        self
    }

    pub(crate) fn with_remedy(mut self, remedy: &str) -> Self {
        self.cause = format!("{}; {remedy}", self.cause);
        self
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        ErrorKind::Unreadable.because(error)
    }
}

/// The start of a file's text in quotes, with no control characters.
pub(crate) fn quoted(text: &str) -> String {
    match text.char_indices().nth(QUOTED_CHARS) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}
