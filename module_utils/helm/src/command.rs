//! One call of helm, and what came of it.

use std::ffi::OsString;
use std::fmt;
use std::time::Duration;

use raw_module::MASK;
use reconcile::wait::WaitError;

/// Long enough to fetch a large repository's index. helm's own `--timeout` covers none of that.
pub(crate) const USUAL_TIME: Duration = Duration::from_secs(600);
const LONGEST_CAUSE: usize = 2000;

/// A user and a password.
#[derive(Clone, PartialEq)]
pub struct Login {
    /// The user.
    pub username: String,
    /// It never goes on a command line.
    pub password: String,
}

/// The arguments of one call. No text of a user's can become a flag: a value is joined to its flag by `=`, and an
/// operand that begins with `-` comes after `--`.
#[derive(Clone)]
pub(crate) struct Command {
    subcommand: &'static str,
    operands: Vec<String>,
    /// Each as it is passed, and as it is shown.
    flags: Vec<(String, String)>,
    pub input: Vec<u8>,
    /// `None` unsets a variable.
    pub variables: Vec<(&'static str, Option<OsString>)>,
    pub time: Duration,
}

impl Command {
    /// `subcommand` may have several words, such as `repo add`.
    pub fn new(subcommand: &'static str) -> Self {
        let (operands, flags, input, variables) = Default::default();
        Self { subcommand, operands, flags, input, variables, time: USUAL_TIME }
    }

    pub fn operand(mut self, operand: impl fmt::Display) -> Self {
        self.operands.push(operand.to_string());
        self
    }

    pub fn flag(self, name: &str) -> Self {
        self.flag_if(true, name)
    }

    pub fn flag_if(mut self, is_wanted: bool, name: &str) -> Self {
        self.flags.extend(is_wanted.then(|| (format!("--{name}"), format!("--{name}"))));
        self
    }

    pub fn option(self, name: &str, value: impl fmt::Display) -> Self {
        self.flag(&format!("{name}={value}"))
    }

    /// Once for each of `values`, which may be an `Option`.
    pub fn options(self, name: &str, values: impl IntoIterator<Item = impl fmt::Display>) -> Self {
        values.into_iter().fold(self, |command, value| command.option(name, value))
    }

    /// `--set=path=number`, which is shown without the number.
    pub fn whole_number(mut self, path: &str, number: i64) -> Self {
        self.flags.push((format!("--set={path}={number}"), format!("--set={path}={MASK}")));
        self
    }

    pub fn input(self, input: impl Into<Vec<u8>>) -> Self {
        Self { input: input.into(), ..self }
    }

    /// The user by a flag, and the password on the standard input.
    pub fn login(self, login: Option<&Login>) -> Self {
        match login {
            Some(login) => self.option("username", &login.username).flag("password-stdin").input(&*login.password),
            None => self,
        }
    }

    pub fn variable(mut self, name: &'static str, value: impl Into<OsString>) -> Self {
        self.variables.push((name, Some(value.into())));
        self
    }

    pub fn arguments(&self) -> Vec<&str> {
        self.arrange(self.flags.iter().map(|(passed, _)| passed.as_str()).collect())
    }

    /// The arguments for people, quoted as for a shell.
    pub fn shown(&self) -> String {
        let words = self.arrange(self.flags.iter().map(|(_, shown)| shown.as_str()).collect());
        words.into_iter().map(quoted).collect::<Vec<_>>().join(" ")
    }

    fn arrange<'a>(&'a self, flags: Vec<&'a str>) -> Vec<&'a str> {
        let subcommand = self.subcommand.split(' ').collect();
        let operands: Vec<_> = self.operands.iter().map(String::as_str).collect();
        if operands.iter().any(|operand| operand.starts_with('-')) {
            [subcommand, flags, vec!["--"], operands].concat()
        } else {
            [subcommand, operands, flags].concat()
        }
    }
}

fn quoted(word: &str) -> String {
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

/// A call that failed. What it printed is free of the task's values.
#[derive(Debug)]
pub struct HelmError {
    /// The call.
    pub ran: Ran,
    /// What stood in the way of a release that helm waited for.
    pub obstacle: Option<WaitError>,
}

impl HelmError {
    /// Whether `error` is a failure of helm's in which it said one of these lower-case `phrases`.
    pub(crate) fn says(error: &anyhow::Error, phrases: &[&str]) -> bool {
        let said = error.downcast_ref::<Self>().map(|error| error.ran.stderr.to_lowercase()).unwrap_or_default();
        phrases.iter().any(|phrase| said.contains(phrase))
    }

    /// helm's own words, without the warnings before them.
    fn cause(&self) -> String {
        let stderr = &self.ran.stderr;
        let start = if stderr.starts_with("Error: ") { 0 } else { stderr.find("\nError: ").unwrap_or(0) };
        stderr[start..].split_whitespace().collect::<Vec<_>>().join(" ").chars().take(LONGEST_CAUSE).collect()
    }
}

/// Playbooks match on the beginning.
impl fmt::Display for HelmError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "Failure when executing Helm command. Exited {}. ", self.ran.code)?;
        if let Some(obstacle) = &self.obstacle {
            write!(formatter, "{obstacle}. ")?;
        }
        formatter.write_str(&self.cause())
    }
}

impl std::error::Error for HelmError {}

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
    fn a_number_is_passed_and_not_shown() {
        let command = Command::new("template").operand("my chart's").whole_number("pin", 1234);
        assert_eq!(command.arguments(), ["template", "my chart's", "--set=pin=1234"]);
        assert_eq!(command.shown(), r"template 'my chart'\''s' --set=pin=********");
    }

    #[test]
    fn the_cause_is_one_line_without_the_warnings() {
        let ran = Ran { stderr: "WARNING: old\nError: no chart\n\n  here\n".into(), code: 1, ..Ran::default() };
        assert_eq!(
            HelmError { ran, obstacle: None }.to_string(),
            "Failure when executing Helm command. Exited 1. Error: no chart here"
        );
    }
}
