//! One call of helm, and what came of it.

use std::ffi::OsString;
use std::fmt;
use std::time::Duration;

use task::MASK;

use crate::login::Login;

/// Long enough to fetch a large repository's index. helm's own `--timeout` covers none of that.
pub(crate) const USUAL_TIME: Duration = Duration::from_secs(600);

/// The arguments of one call. No text of a user's can become a flag: a value is joined to its flag by `=`, and an
/// operand that begins with `-` comes after `--`.
///
/// What is shown differs from what is passed where that holds a secret, or names a file that goes with the task.
#[derive(Clone)]
pub(crate) struct Command {
    subcommand: &'static str,
    passed: Arguments,
    shown: Arguments,
    pub input: String,
    /// `None` unsets a variable.
    pub variables: Vec<(&'static str, Option<OsString>)>,
    pub time: Duration,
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
            time: USUAL_TIME,
        }
    }

    pub fn operand(self, operand: impl fmt::Display) -> Self {
        self.operand_shown_as(&operand, &operand)
    }

    pub fn operand_shown_as(mut self, passed: impl fmt::Display, shown: impl fmt::Display) -> Self {
        self.passed.operands.push(passed.to_string());
        self.shown.operands.push(shown.to_string());
        self
    }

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

    pub fn option(self, name: &str, value: impl fmt::Display) -> Self {
        self.flag(&format!("{name}={value}"))
    }

    /// Once for each of `values`, which may be an `Option`.
    pub fn options(self, name: &str, values: impl IntoIterator<Item = impl fmt::Display>) -> Self {
        values.into_iter().fold(self, |command, value| command.option(name, value))
    }

    /// An option that is passed and not shown.
    pub fn hidden_option(mut self, name: &str, value: impl fmt::Display) -> Self {
        self.passed.flags.push(format!("--{name}={value}"));
        self
    }

    /// An option that is shown and not passed, since it was honoured in another way.
    pub fn shown_option(mut self, name: &str, value: Option<impl fmt::Display>) -> Self {
        self.shown.flags.extend(value.map(|value| format!("--{name}={value}")));
        self
    }

    /// `--values` with one file, which is shown as a mask. helm reads the flag as a row of CSV.
    pub fn values_file(self, file: &str) -> Self {
        let field = if file.contains([',', '"']) { format!("\"{}\"", file.replace('"', "\"\"")) } else { file.into() };
        self.hidden_option("values", field).shown_option("values", Some(MASK))
    }

    /// `--set=path=number`, which is shown without the number.
    pub fn whole_number(self, path: &str, number: i64) -> Self {
        self.hidden_option("set", format!("{path}={number}")).shown_option("set", Some(format!("{path}={MASK}")))
    }

    /// The user by a flag, and the password on the standard input.
    pub fn login(mut self, login: Option<&Login>) -> Self {
        let Some(login) = login else { return self };
        // helm takes one line break off the end.
        self.input = format!("{}\n", login.password);
        self.option("username", &login.username).flag("password-stdin")
    }

    pub fn variable(mut self, name: &'static str, value: impl Into<OsString>) -> Self {
        self.variables.push((name, Some(value.into())));
        self
    }

    pub fn arguments(&self) -> Vec<&str> {
        self.passed.after(self.subcommand)
    }

    /// The arguments for people, quoted as for a shell.
    pub fn shown(&self) -> String {
        self.shown.after(self.subcommand).into_iter().map(quoted).collect::<Vec<_>>().join(" ")
    }
}

impl Arguments {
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

pub(crate) fn quoted(word: &str) -> String {
    let is_plain = |character: char| character.is_alphanumeric() || "-_=/.,:@+%*".contains(character);
    if !word.is_empty() && word.chars().all(is_plain) {
        word.into()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

/// What helm was asked, and what it printed.
#[derive(Clone, Debug, Default)]
pub struct Ran {
    /// The command line, without secrets.
    pub command: String,
    /// Its standard output.
    pub stdout: String,
    /// Its standard error.
    pub stderr: String,
    /// Its exit code.
    pub code: i32,
}

/// What a job did to this machine.
#[derive(Default)]
pub struct Done {
    /// Whether it changed anything, or in check mode would.
    pub changed: bool,
    /// The call that did it. One that was not needed, or not made in check mode, has printed nothing.
    pub ran: Ran,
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
    fn a_number_and_a_private_file_are_passed_and_not_shown() {
        let command = Command::new("template").operand("my chart's").values_file("/a,b").whole_number("pin", 1234);
        assert_eq!(command.arguments(), ["template", "my chart's", "--values=\"/a,b\"", "--set=pin=1234"]);
        assert_eq!(command.shown(), r"template 'my chart'\''s' --values=******** --set=pin=********");
    }
}
