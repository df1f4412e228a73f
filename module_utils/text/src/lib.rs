//! The small syntaxes of what users type: URLs, Go's flags, Helm's `--set`, and misspelt names. It does no I/O.

pub mod chart_values;
pub mod go_flag;
pub mod list;
pub mod suggest;
pub mod url;
