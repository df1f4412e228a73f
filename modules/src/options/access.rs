//! What a task does with its cluster.

pub use reconcile::Access;
