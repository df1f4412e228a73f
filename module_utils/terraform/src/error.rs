//! Why a conversion failed, and where. A message names what the source says, never a value, which may be a secret.

use std::fmt;
use std::rc::Rc;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

pub(crate) const TOO_LARGE: &str = "the result is too large";
/// The end of each cause that Terraform would not share, and that `try` therefore must not hide.
const NOT_SUPPORTED: &str = "is not supported";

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

    /// For the cause with which a function or an operator failed.
    pub fn error_in(&self, subject: impl fmt::Display, cause: String) -> Error {
        let class = match cause.as_str() {
            TOO_LARGE => Class::Fatal,
            _ if cause.ends_with(NOT_SUPPORTED) => Class::Unavailable,
            _ => Class::Catchable,
        };
        self.error_of_class(class, format!("{subject}: {cause}"))
    }

    pub fn error_of_class(&self, class: Class, cause: impl fmt::Display) -> Error {
        Error { class, message: format!("{self}: {cause}").replace(['\n', '\r'], " "), to_fill_in: None }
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
    to_fill_in: Option<String>,
}

impl Error {
    /// For missing values, the lines of YAML that supply them once they are filled in. They are to follow the message.
    pub fn to_fill_in(&self) -> Option<&str> {
        self.to_fill_in.as_deref()
    }

    pub(crate) fn followed_by(self, to_fill_in: String) -> Self {
        Self { to_fill_in: Some(to_fill_in), ..self }
    }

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
