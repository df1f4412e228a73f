//! Runs a module's `run` to its end.

use std::pin::{Pin, pin};
use std::time::Duration;

use raw_module::Failure;
use task::{MissingFile, Task};

use crate::compat;

const PROGRESS_INTERVAL: Duration = Duration::from_millis(250);

/// The result of `run`, with its error as the task's failure.
pub fn block_on<T>(task: &Task, run: impl Future<Output = anyhow::Result<T>>) -> Result<T, Failure> {
    // The output leaves through a variable, so that the futures of all modules have one type, and the binary holds
    // one copy of tokio's scheduler loop.
    let mut output = None;
    let run = pin!(run);
    drive(
        task,
        pin!(async {
            output = Some(run.await?);
            Ok(())
        }),
    )?;
    output.ok_or_else(|| Failure::new(task, "Internal error: the module gave no result; please report it."))
}

/// Polls `run` until it ends, and prints the task's progress and trace meanwhile.
fn drive(task: &Task, mut run: Pin<&mut dyn Future<Output = anyhow::Result<()>>>) -> Result<(), Failure> {
    // One thread is enough: a task spends its time waiting for the server.
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(|error| Failure::new(task, error))?;
    let result = runtime.block_on(async {
        loop {
            match tokio::time::timeout(PROGRESS_INTERVAL, &mut run).await {
                Ok(result) => return result,
                Err(_elapsed) => raw_module::print_live_lines(task),
            }
        }
    });
    // A DNS lookup that hangs on a blocking thread must not hold up the reply.
    runtime.shutdown_background();
    result.map_err(|error| {
        if error.is::<MissingFile>() {
            Failure::unchecked(task, format!("{error:#}"))
        } else {
            compat::failure(task, &error)
        }
    })
}
