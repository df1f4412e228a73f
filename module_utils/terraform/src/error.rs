//! Why a conversion failed, and where. A message names what the source says, never a value, which may be a secret.

use std::fmt;
use std::rc::Rc;

/// The result of a step that fails with a file and a line.
pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// A line of a file. Line 0 stands for a whole file, or for an option.
#[derive(Clone, Debug)]
pub(crate) struct Location {
    pub file: Rc<str>,
    pub line: usize,
}

impl Location {
    pub fn without_line(file: &str) -> Self {
        Self { file: file.into(), line: 0 }
    }

    /// An error that `try` and `can` catch.
    pub fn error(&self, cause: impl fmt::Display) -> Error {
        self.error_of_class(Class::Catchable, cause)
    }

    /// The error for the `cause` with which `subject`, such as a function or an operator, failed. It keeps the class.
    pub fn error_in(&self, subject: impl fmt::Display, cause: Cause) -> Error {
        self.error_of_class(cause.class, cause.within(subject))
    }

    pub fn error_of_class(&self, class: Class, cause: impl fmt::Display) -> Error {
        Error::new(class, self, &cause)
    }
}

impl fmt::Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.line {
            0 => write!(formatter, "{}", self.file),
            line => write!(formatter, "{}:{line}", self.file),
        }
    }
}

/// How severe an error is, which decides what may absorb it. Each class is more severe than the one before.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub(crate) enum Class {
    /// Terraform would fail at this point too, so `try` and `can` catch it.
    Catchable,
    /// Terraform might have a value here. Only a branch that is not taken hides it.
    Unavailable,
    /// The configuration is wrong, whichever branch is taken.
    Invalid,
    /// A cycle or an exceeded limit, which counts even where no object needs the value.
    Fatal,
}

/// Why an operation on values failed. It has no location, which the evaluator adds.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Cause {
    class: Class,
    message: String,
}

impl Cause {
    /// A failure that Terraform would not share, and that `try` therefore must not hide.
    pub fn unsupported(message: &str) -> Self {
        Self { class: Class::Unavailable, message: message.into() }
    }

    /// The failure of an operation whose result would exceed a limit on memory.
    pub fn too_large() -> Self {
        Self { class: Class::Fatal, message: "the result is too large".into() }
    }

    /// Puts the name of what failed, such as an attribute, before the message.
    pub fn within(self, subject: impl fmt::Display) -> Self {
        Self { class: self.class, message: format!("{subject}: {self}") }
    }
}

impl From<String> for Cause {
    fn from(message: String) -> Self {
        Self { class: Class::Catchable, message }
    }
}

impl From<&str> for Cause {
    fn from(message: &str) -> Self {
        message.to_owned().into()
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

/// Why a conversion failed: one line that gives the file, the line and the cause.
#[derive(Clone, Debug)]
pub struct Error {
    pub(crate) class: Class,
    message: String,
    to_fill_in: Option<String>,
}

impl Error {
    fn new(class: Class, at: &Location, cause: &dyn fmt::Display) -> Self {
        Self { class, message: format!("{at}: {cause}").replace(['\n', '\r'], " "), to_fill_in: None }
    }

    /// For missing values, the lines of YAML that supply them once they are filled in. Show them after the message.
    pub fn to_fill_in(&self) -> Option<&str> {
        self.to_fill_in.as_deref()
    }

    pub(crate) fn with_lines_to_fill_in(self, to_fill_in: String) -> Self {
        Self { to_fill_in: Some(to_fill_in), ..self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
