//! Groups of options that modules share. A field's doc comment is its text in `ansible-doc`.

pub mod connection;
pub mod delete;
pub mod identity;
pub mod source;
pub mod template;
pub mod update;
pub mod validate;
pub mod wait;
