//! The command line of one call of helm, and the output of that call.

use std::ffi::OsString;
use std::fmt;
use std::time::Duration;

use task::MASK;

use crate::login::Login;

/// How long a call may take: enough to fetch a large repository's index, which helm's own `--timeout` does not cover.
pub(crate) const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);

/// The arguments of one call. No text of a user's can become a flag: a value is joined to its flag by `=`, and an
/// operand that begins with `-` comes after `--`.
///
/// A command has two forms: the one that helm is passed, and the one that users are shown. They differ where an
/// argument holds a secret, or names a private file that is deleted with the task.
#[derive(Clone)]
pub(crate) struct Command {
    subcommand: &'static str,
    passed: Arguments,
    shown: Arguments,
    /// The standard input.
    pub input: String,
    /// Environment variables for this call alone. `None` unsets one.
    pub variables: Vec<(&'static str, Option<OsString>)>,
    /// The time after which helm is interrupted.
    pub timeout: Duration,
}

#[derive(Clone, Default)]
struct Arguments {
    operands: Vec<String>,
    flags: Vec<String>,
}

impl Command {
    /// `subcommand` may have several words, such as `repo add`.
    pub fn new(subcommand: &'static str) -> Self {
        Self {
            subcommand,
            passed: Arguments::default(),
            shown: Arguments::default(),
            input: String::new(),
            variables: Vec::new(),
            timeout: DEFAULT_TIMEOUT,
        }
    }

    /// Adds a positional argument.
    pub fn operand(self, operand: impl fmt::Display) -> Self {
        self.operand_shown_as(&operand, &operand)
    }

    /// Adds a positional argument that users know by another name, such as the private copy of a chart.
    pub fn operand_shown_as(mut self, passed: impl fmt::Display, shown: impl fmt::Display) -> Self {
        self.passed.operands.push(passed.to_string());
        self.shown.operands.push(shown.to_string());
        self
    }

    /// Adds `--name`.
    pub fn flag(self, name: &str) -> Self {
        self.flag_if(true, name)
    }

    pub fn flag_if(mut self, is_wanted: bool, name: &str) -> Self {
        if is_wanted {
            self.passed.flags.push(format!("--{name}"));
            self.shown.flags.push(format!("--{name}"));
        }
        self
    }

    /// Adds `--name=value`.
    pub fn option(self, name: &str, value: impl fmt::Display) -> Self {
        self.flag(&format!("{name}={value}"))
    }

    /// Adds `--name=value` once for each of `values`, which may be an `Option`.
    pub fn options(mut self, name: &str, values: impl IntoIterator<Item = impl fmt::Display>) -> Self {
        for value in values {
            self = self.option(name, value);
        }
        self
    }

    /// Adds an option that is passed and not shown.
    pub fn hidden_option(mut self, name: &str, value: impl fmt::Display) -> Self {
        self.passed.flags.push(format!("--{name}={value}"));
        self
    }

    /// Adds an option that is shown and not passed, since it was honoured in another way.
    pub fn shown_option(mut self, name: &str, value: Option<impl fmt::Display>) -> Self {
        if let Some(value) = value {
            self.shown.flags.push(format!("--{name}={value}"));
        }
        self
    }

    /// Adds `--values` with one file, whose name is shown as a mask.
    pub fn values_file(self, file: &str) -> Self {
        // helm reads the flag as a row of CSV, and would split a path at its commas.
        let field = if file.contains([',', '"']) { format!("\"{}\"", file.replace('"', "\"\"")) } else { file.into() };
        self.hidden_option("values", field).shown_option("values", Some(MASK))
    }

    /// Adds `--set=path=number`, which is shown without the number.
    pub fn set_integer(self, path: &str, number: i64) -> Self {
        self.hidden_option("set", format!("{path}={number}")).shown_option("set", Some(format!("{path}={MASK}")))
    }

    /// Passes the user by a flag, and the password on the standard input, where no other user can read it.
    pub fn login(mut self, login: Option<&Login>) -> Self {
        let Some(login) = login else { return self };
        // helm takes one line break off the end.
        self.input = format!("{}\n", login.password);
        self.option("username", &login.username).flag("password-stdin")
    }

    /// Sets an environment variable for this call.
    pub fn variable(mut self, name: &'static str, value: impl Into<OsString>) -> Self {
        self.variables.push((name, Some(value.into())));
        self
    }

    /// The arguments that helm is passed.
    pub fn arguments(&self) -> Vec<&str> {
        self.passed.after(self.subcommand)
    }

    /// The arguments that users are shown, quoted as for a shell.
    pub fn shown(&self) -> String {
        self.shown.after(self.subcommand).into_iter().map(quoted).collect::<Vec<_>>().join(" ")
    }
}

impl Arguments {
    /// The words of `subcommand`, followed by these arguments.
    fn after<'a>(&'a self, subcommand: &'a str) -> Vec<&'a str> {
        let subcommand = subcommand.split(' ').collect();
        let operands: Vec<_> = self.operands.iter().map(String::as_str).collect();
        let flags = self.flags.iter().map(String::as_str).collect();
        if operands.iter().any(|operand| operand.starts_with('-')) {
            [subcommand, flags, vec!["--"], operands].concat()
        } else {
            [subcommand, operands, flags].concat()
        }
    }
}

/// `word` as a shell would need it.
pub(crate) fn quoted(word: &str) -> String {
    let is_plain = |character: char| character.is_alphanumeric() || "-_=/.,:@+%*".contains(character);
    if !word.is_empty() && word.chars().all(is_plain) {
        word.into()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

/// The command line of a call, and what helm printed.
#[derive(Clone, Debug, Default)]
pub struct CommandOutput {
    /// The command line, without secrets.
    pub command: String,
    /// helm's standard output.
    pub stdout: String,
    /// helm's standard error.
    pub stderr: String,
    /// helm's exit code; -1 if a signal ended it.
    pub code: i32,
}

/// The result of a subcommand that changes this machine, such as `repo add` or `pull`.
#[derive(Default)]
pub struct TaskResult {
    /// Whether anything has changed, or in check mode would.
    pub changed: bool,
    /// The call that made the change. It has printed nothing if it was not needed, or was skipped in check mode.
    pub output: CommandOutput,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_text_becomes_a_flag() {
        let command = Command::new("repo add").operand("shop").option("username", "--debug");
        assert_eq!(command.arguments(), ["repo", "add", "shop", "--username=--debug"]);
        assert_eq!(command.operand("-h").arguments(), ["repo", "add", "--username=--debug", "--", "shop", "-h"]);
    }

    #[test]
    fn an_integer_and_a_private_file_are_passed_and_not_shown() {
        let command = Command::new("template").operand("my chart's").values_file("/a,b").set_integer("pin", 1234);
        assert_eq!(command.arguments(), ["template", "my chart's", "--values=\"/a,b\"", "--set=pin=1234"]);
        assert_eq!(command.shown(), r"template 'my chart'\''s' --values=******** --set=pin=********");
    }
}
