//! Groups of options that modules share. Each declares its options, and resolves them to what the engine takes.
//! That may read a file or the cluster, or sign in, but changes no object.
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
