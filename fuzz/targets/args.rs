//! Any args file gets one JSON reply, by the real schemas. No module is run, so nothing is read or contacted.
#![cfg_attr(feature = "libfuzzer", no_main)]

use raw_module::Module;
use serde_json::Value;

fuzz::target!(check);

fn check(input: &[u8]) {
    let Some((choice, args)) = input.split_first() else { return };
    let modules = modules::all();
    let real = modules[usize::from(*choice) % modules.len()];
    let idle = Module { run: |_, _| Ok("{}".into()), ..real };
    let reply = raw_module::answer(args, &[idle]);
    let reply: Value = serde_json::from_str(&reply).expect("the reply is JSON");
    assert!(reply.is_object());
}
