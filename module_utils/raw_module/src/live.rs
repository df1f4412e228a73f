//! The lines that a module prints on standard error while it runs, which the action plugin shows at once.

use std::io::Write;

use task::Task;

/// Prints the new lines of the trace, and the task's progress if a line is due. Call it a few times a second.
pub fn print_live_lines(task: &Task) {
    print_trace(task);
    if let Some(state) = task.take_progress() {
        print_line("progress", &state);
    }
}

/// Prints the new lines of the trace. Without a live reader they stay with the task, and go into its reply.
pub(crate) fn print_trace(task: &Task) {
    if task.has_live_reader() {
        for line in task.take_trace() {
            print_line("trace", &line);
        }
    }
}

fn print_line(label: &str, line: &str) {
    // A reader that has gone is no reason to break off a change.
    let _ = std::io::stderr().write_all(format!("{label}: {line}\n").as_bytes());
}
