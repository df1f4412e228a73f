//! Calls a web server inside a Pod.

mod call;
mod destination;

pub use self::call::{Answer, Call, Redirects};
pub use self::destination::Destination;
