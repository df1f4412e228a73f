//! Reads the arguments that are not options: Ansible's `_ansible_*`, and the action plugin's `_ferrokube_*`.

use std::collections::BTreeMap;

use base64::prelude::*;
use serde_json::{Map, Value};
use task::{Context, Invocation};

/// Takes the `_ansible_*` and `_ferrokube_*` arguments out of `args`, which leaves the options.
pub(crate) fn take_from(args: &mut Map<String, Value>) -> Result<Invocation, String> {
    let context = match args.remove("_ferrokube_context") {
        // serde's message is left out, since it would quote the value, which may be a secret variable.
        Some(given) => serde_json::from_value(given).map_err(|_| malformed("_ferrokube_context"))?,
        None => Context::default(),
    };
    let carried_files = match args.remove("_ferrokube_files") {
        Some(given) => decode_files(&given).ok_or_else(|| malformed("_ferrokube_files"))?,
        None => BTreeMap::new(),
    };
    let is_true = |name: &str| args.get(name) == Some(&Value::Bool(true));
    let invocation = Invocation {
        check_mode: is_true("_ansible_check_mode"),
        diff: is_true("_ansible_diff"),
        verbosity: args.get("_ansible_verbosity").and_then(Value::as_u64).unwrap_or_default(),
        no_log: is_true("_ansible_no_log"),
        has_live_reader: is_true("_ferrokube_progress"),
        carried_files,
        context,
    };
    args.retain(|key, _| !key.starts_with("_ansible_") && !key.starts_with("_ferrokube_"));
    Ok(invocation)
}

/// The contents of each file by its path, from a dictionary that has them in base64.
fn decode_files(given: &Value) -> Option<BTreeMap<String, Vec<u8>>> {
    let mut files = BTreeMap::new();
    for (path, encoded) in given.as_object()? {
        files.insert(path.clone(), BASE64_STANDARD.decode(encoded.as_str()?).ok()?);
    }
    Some(files)
}

fn malformed(argument: &str) -> String {
    format!("{argument} is not what this version's action plugin sends; reinstall the collection.")
}
