//! The small syntaxes of what users type: URLs, Go's flags, Helm's `--set`, and misspelt names. It does no I/O.

pub mod chart_values;
pub mod go_flag;
pub mod list;
pub mod suggest;
pub mod url;

/// Whether the text of an option, or of a field that stands for one, is empty or only whitespace.
///
/// An empty option is usually a variable that was not set. Such a variable may also leave a space or a line break, as
/// `"{{ a }} {{ b }}"` or a YAML block does.
pub fn is_blank(text: &str) -> bool {
    text.trim().is_empty()
}
