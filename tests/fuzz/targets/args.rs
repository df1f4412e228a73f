//! Any args file gets one JSON reply, by the real schemas. No module is run, so nothing is read or contacted.
#![no_main]

use raw_module::Module;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((choice, args)) = bytes.split_first() else { return };
    let real = modules::ALL[usize::from(*choice) % modules::ALL.len()];
    let idle = Module { run: |_, _| Ok("{}".into()), ..real };
    let reply = raw_module::answer(args, &[idle]);
    assert!(serde_json::from_str::<serde_json::Value>(&reply).is_ok_and(|reply| reply.is_object()));
});
