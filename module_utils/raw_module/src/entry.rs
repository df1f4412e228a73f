//! From a command line to exactly one reply.

use std::io::{Read, Write};
use std::panic::{self, PanicHookInfo};
use std::process::{self, ExitCode};

use serde_json::{Map, Value};
use task::Task;

use crate::module::Module;
use crate::reply::{Failure, render_failure};
use crate::{invocation, options, validate};

/// Answers the args file named on the command line, or standard input for `-`.
pub fn main(modules: &[Module]) -> ExitCode {
    // The supervisor of a child process is this same binary, started with an argument of its own.
    if let [_, first, parent] = &std::env::args_os().collect::<Vec<_>>()[..]
        && first == host::supervisor::ARGUMENT
    {
        return host::supervisor::main(parent.as_ref());
    }
    panic::set_hook(Box::new(answer_panic));
    let reply = match read_args() {
        Ok(args) => answer(&args, modules),
        Err(message) => refuse(message),
    };
    match print(&reply) {
        Ok(()) => ExitCode::SUCCESS,
        Err(_) => ExitCode::FAILURE,
    }
}

/// Answers a panic from its hook, since a release build cannot unwind. A panic's text may quote data, and is not shown.
fn answer_panic(panic: &PanicHookInfo) {
    let place = match panic.location() {
        Some(location) => format!(" at {location}"),
        None => String::new(),
    };
    let message = format!("Internal error{place}; please report it. The task may have changed something.");
    let exit_code = if print(&refuse(message)).is_ok() { 0 } else { 1 };
    process::exit(exit_code);
}

fn print(reply: &str) -> std::io::Result<()> {
    let mut stdout = std::io::stdout().lock();
    stdout.write_all(reply.as_bytes())?;
    stdout.write_all(b"\n")
}

fn read_args() -> Result<Vec<u8>, String> {
    let path = std::env::args_os().nth(1).ok_or("Give the path of a JSON args file, or - for standard input.")?;
    let mut bytes = Vec::new();
    let read = if path == "-" {
        std::io::stdin().read_to_end(&mut bytes)
    } else {
        std::fs::File::open(&path).and_then(|mut file| file.read_to_end(&mut bytes))
    };
    read.map_err(|error| format!("Cannot read the args file {}: {error}", path.display()))?;
    Ok(bytes)
}

/// The reply for a failure that has no task to go by.
fn refuse(message: String) -> String {
    let task = Task::default();
    render_failure(Failure::new(&task, message), &task)
}

/// The one JSON reply to the contents of an args file, whatever they are.
pub fn answer(args: &[u8], modules: &[Module]) -> String {
    let mut args = match serde_json::from_slice::<Value>(args) {
        Ok(Value::Object(args)) => args,
        Ok(_) => return refuse("The task's arguments must be a JSON object.".into()),
        Err(error) => {
            return refuse(format!(
                "The task's arguments are not valid JSON ({error}). Infinity, NaN and text that is not UTF-8 cannot be sent."
            ));
        }
    };
    let Some(module) = requested_module(&args, modules) else {
        let names: Vec<_> = modules.iter().map(|module| module.name).collect();
        return refuse(format!("Set _ferrokube_module to one of: {}.", names.join(", ")));
    };
    let task = match invocation::take_from(&mut args) {
        Ok(invocation) => Task::new(invocation),
        Err(message) => return refuse(message),
    };
    let _recording = task.record_trace();
    run(module, args.into(), &task, modules)
        .unwrap_or_else(|failure| render_failure((module.complete_failure)(failure), &task))
}

/// The module that `args` ask for. A binary of one module runs it under any name.
fn requested_module<'a>(args: &Map<String, Value>, modules: &'a [Module]) -> Option<&'a Module> {
    if let [only] = modules {
        return Some(only);
    }
    let requested = args.get("_ferrokube_module").or(args.get("_ansible_module_name"))?.as_str()?;
    // Ansible may give the name with its collection, as in `ansible.legacy.k8s`.
    let short_name = requested.rsplit('.').next()?;
    modules.iter().find(|module| module.name == short_name)
}

fn run(module: &Module, given: Value, task: &Task, siblings: &[Module]) -> Result<String, Failure> {
    let schema = (module.options)();
    let mut given = options::normalize(given, &schema, task);
    validate::validate(&given, &schema, module.name, siblings).map_err(|faults| Failure::new(task, faults))?;
    options::fill_defaults(&mut given, &schema);
    (module.run)(given, task)
}
