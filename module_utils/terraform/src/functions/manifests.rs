//! The Kubernetes provider's own functions. They read and write YAML as kubectl does, and not as `yamldecode` does.

use serde_json::Value as Json;

use super::definition::{Arguments, CallResult, Function};
use super::yaml_style::Style;
use super::yaml_writer;
use crate::number::Number;
use crate::value::Value;

pub(super) const ALL: &[Function] = &[
    ("provider::kubernetes::manifest_decode", 1, 1, |args| match decode(args)?.as_slice() {
        [only] => Ok(only.clone()),
        _ => Err("the text must hold one manifest; manifest_decode_multi takes several".into()),
    }),
    ("provider::kubernetes::manifest_decode_multi", 1, 1, |args| decode(args).map(Value::tuple)),
    ("provider::kubernetes::manifest_encode", 1, 1, encode),
];

/// The documents of `text` that are not empty.
pub(crate) fn kubectl_documents(text: &str) -> CallResult<Vec<Json>> {
    let mut documents =
        manifest::load_for_helm("the text", text.as_bytes()).map_err(|error| format!("{error:#}"))?.documents;
    documents.retain(|document| document.as_object().is_none_or(|entries| !entries.is_empty()));
    Ok(documents)
}

pub(crate) fn encode_manifest(manifest: &Value) -> CallResult<String> {
    yaml_writer::document(manifest, Style::Kubectl)
}

fn check_manifest(manifest: &Value) -> CallResult<()> {
    let entries = manifest.entries()?;
    match ["apiVersion", "kind", "metadata"].iter().find(|field| !entries.contains_key(**field)) {
        Some(field) => Err(format!("a manifest lacks {field}")),
        None => Ok(()),
    }
}

/// The provider holds every number as a 64-bit float.
fn as_double(value: Value) -> Value {
    let Value::Number(number) = &value else { return value };
    Number::from_float(number.float()).map_or(value, Value::Number)
}

fn decode(args: &Arguments) -> CallResult<Vec<Value>> {
    let manifests: Vec<_> =
        kubectl_documents(&args.text(0)?)?.iter().map(|it| Value::from_json_with(it, as_double)).collect();
    manifests.iter().try_for_each(check_manifest).map(|()| manifests)
}

fn encode(args: &Arguments) -> CallResult {
    let one = |manifest: &Value| check_manifest(manifest).and_then(|()| encode_manifest(manifest));
    match args[0].items() {
        Ok(manifests) => {
            Ok(manifests.iter().map(|it| Ok(format!("---\n{}", one(it)?))).collect::<CallResult<String>>()?.into())
        }
        Err(_) => one(&args[0]).map(Value::from),
    }
}
