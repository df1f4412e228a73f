//! Why a conversion failed, and where. A message names what the source says, never a value, which may be a secret.

use std::fmt;
use std::rc::Rc;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// A line of a file. Line 0 stands for a whole file, or for an option.
#[derive(Clone, Debug)]
pub(crate) struct Place {
    pub file: Rc<str>,
    pub line: usize,
}

impl Place {
    pub fn without_line(file: &str) -> Self {
        Self { file: file.into(), line: 0 }
    }

    pub fn error(&self, cause: impl fmt::Display) -> Error {
        self.error_of_class(Class::Catchable, cause)
    }

    pub fn error_of_class(&self, class: Class, cause: impl fmt::Display) -> Error {
        Error { class, message: format!("{self}: {cause}").replace(['\n', '\r'], " ") }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.line {
            0 => write!(formatter, "{}", self.file),
            line => write!(formatter, "{}:{line}", self.file),
        }
    }
}

/// What may absorb an error.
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

/// One line that gives the file, the line and the cause.
#[derive(Clone, Debug)]
pub struct Error {
    pub(crate) class: Class,
    message: String,
}

impl Error {
    pub(crate) fn at_least(self, class: Class) -> Self {
        Self { class: self.class.max(class), ..self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
