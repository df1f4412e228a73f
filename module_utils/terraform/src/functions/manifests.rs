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
        Some(field) => Err(format!("a manifest lacks {field}").into()),
        None => Ok(()),
    }
}

/// Rounds a number to a 64-bit float, as which the provider holds every number.
fn as_double(value: Value) -> Value {
    let Value::Number(number) = &value else { return value };
    Number::from_float(number.float()).map_or(value, Value::Number)
}

fn decode(args: &Arguments) -> CallResult<Vec<Value>> {
    let mut manifests = Vec::new();
    for document in kubectl_documents(&args.string(0)?)? {
        let manifest = Value::from_json_with(&document, as_double);
        check_manifest(&manifest)?;
        manifests.push(manifest);
    }
    Ok(manifests)
}

fn encode(args: &Arguments) -> CallResult {
    let Ok(manifests) = args[0].items() else {
        check_manifest(&args[0])?;
        return Ok(encode_manifest(&args[0])?.into());
    };
    let mut text = String::new();
    for manifest in manifests {
        check_manifest(manifest)?;
        text += "---\n";
        text += &encode_manifest(manifest)?;
    }
    Ok(text.into())
}
