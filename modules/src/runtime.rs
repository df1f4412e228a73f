//! Runs a module's `run` to its end.

use std::time::Duration;

use raw_module::Failure;
use task::Task;

use crate::compat;

const BETWEEN_PROGRESS_CHECKS: Duration = Duration::from_millis(250);

/// One thread is enough: a task spends its time waiting for the server.
pub fn block_on<T>(task: &Task, run: impl Future<Output = anyhow::Result<T>>) -> Result<T, Failure> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(|error| Failure::new(task, error))?;
    let result = runtime.block_on(async {
        let mut run = std::pin::pin!(run);
        loop {
            match tokio::time::timeout(BETWEEN_PROGRESS_CHECKS, &mut run).await {
                Ok(result) => return result,
                Err(_) => raw_module::print_live_lines(task),
            }
        }
    });
    // A name lookup that hangs must not hold up the reply.
    runtime.shutdown_background();
    result.map_err(|error| compat::failure(task, &error))
}
