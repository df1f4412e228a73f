//! Groups of options that modules share. They declare options and convert them to the engine's types, and do no work.
//!
//! A field's doc comment is its text in `ansible-doc`.

pub mod batch;
pub mod connection;
pub mod delete;
pub mod empty;
pub mod helm_connection;
pub mod helm_values;
pub mod object;
pub mod pods;
mod settings;
pub mod source;
pub mod update;
pub mod validate;
pub mod wait;
