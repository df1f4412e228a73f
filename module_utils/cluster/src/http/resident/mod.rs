//! Keeps connections open for the later tasks of a playbook run, as ssh's `ControlPersist` does.
//!
//! The resident is a process that opens connections, with their TLS and their proxy, and lends each to one task at a
//! time. It relays the bytes, and knows nothing of HTTP: the task signs in, sends, retries and masks as it does on a
//! connection of its own. A connection is lent again only if its task has given it back between two exchanges.
//!
//! `borrower` is the task's side, `lender` and `store` are the resident's, and `frame` is what passes between them.

mod borrower;
mod description;
mod frame;
mod lender;
mod store;

use std::process::ExitCode;

use host::resident::{ARGUMENT, Run};

pub use self::borrower::{Loan, Resident};

/// Serves a playbook run to its end, if a task has started this process as its resident.
pub fn run_if_asked() -> Option<ExitCode> {
    let arguments: Vec<_> = std::env::args_os().collect();
    let run = match &arguments[..] {
        [_, first, folder, process] if first == ARGUMENT => Run::from_arguments(folder, process)?,
        _ => return None,
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let served = runtime.and_then(|runtime| {
        let served = runtime.block_on(async { lender::serve(host::resident::detach()?, &run).await });
        // A DNS lookup that hangs on a blocking thread must not keep the process.
        runtime.shutdown_background();
        served
    });
    Some(if served.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
