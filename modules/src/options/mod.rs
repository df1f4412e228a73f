//! Groups of options that modules share. A field's doc comment is its text in `ansible-doc`.

pub mod connection;
pub mod delete;
pub mod identity;
pub mod source;
pub mod template;
pub mod update;
pub mod validate;
pub mod wait;

/// An option that is given as an empty text counts as omitted.
pub fn non_empty(option: Option<String>) -> Option<String> {
    option.filter(|text| !text.is_empty())
}
