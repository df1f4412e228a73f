//! How this crate speaks to the task that uses it.

/// Hears what the task's user should, and should not, be told.
pub trait Observer {
    /// Something to pass on as a warning.
    fn warn(&self, warning: String);
    /// Which object a warning was about, or with an empty name which kind in which namespace.
    fn warned_about(&self, object: manifest::ObjectId, warning: String);
    /// What the task is waiting for just now.
    fn progress(&self, state: String);
    /// A credential to keep out of messages.
    fn conceal(&self, secret: &str);
}
