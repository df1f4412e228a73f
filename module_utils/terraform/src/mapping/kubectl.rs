//! How the kubectl provider reads, splits and names manifests.

use manifest::Object;
use serde_json::Value as Json;

use super::kinds;
use crate::error::Cause;
use crate::functions::{encode_manifest, kubectl_documents};
use crate::types::ValueType;
use crate::value::{Entries, Value};

/// The object of a `yaml_body`, and whether more documents follow it.
pub(crate) fn first_object(text: &str) -> Result<(Json, bool), Cause> {
    let mut documents = kubectl_documents(text)?.into_iter();
    let object = documents.next().filter(|object| ![object.api_version(), object.kind(), object.name()].contains(&""));
    Ok((object.ok_or("the manifest needs apiVersion, kind and metadata.name")?, documents.next().is_some()))
}

/// Gives `object` the namespace that the provider would: `default` if it names none, whatever the kubeconfig's context
/// says. `k8s` ignores the namespace of a custom resource that turns out to be cluster-wide.
pub(crate) fn set_default_namespace(object: &mut Json) {
    if kinds::is_cluster_wide(object.api_version(), object.kind()) {
        object.remove_at(&["metadata", "namespace"]);
    } else if object.namespace().is_empty() {
        object.set_meta("namespace", "default");
    }
}

/// The provider's name for an object. It looks like a path of the API, with a plural that is made by rule.
pub(crate) fn self_link(object: &Json) -> String {
    let root = if object.api_version() == "v1" { "api" } else { "apis" };
    let namespace =
        if object.namespace().is_empty() { String::new() } else { format!("/namespaces/{}", object.namespace()) };
    let ending = if object.kind().ends_with('s') { "es" } else { "s" };
    let link = format!(
        "/{root}/{}{namespace}/{}{ending}/{}",
        object.api_version(),
        object.kind().to_lowercase(),
        object.name()
    );
    link.trim_end_matches('/').into()
}

/// The attributes `documents` and `manifests` of a data source for these texts. The first lists the documents as
/// written, and the second has them by self link, as the provider writes them.
pub(crate) fn documents_and_manifests(texts: &[String]) -> Result<(Value, Value), Cause> {
    let mut documents = Vec::new();
    let mut manifests = Entries::new();
    for (number, document) in (1..).zip(texts.iter().flat_map(|text| split(text))) {
        let failed = |cause: &str| Cause::from(format!("document {number}: {cause}"));
        let object = match kubectl_documents(document).map_err(|cause| failed(&cause.to_string()))?.as_mut_slice() {
            [] => continue,
            [only] => only.take(),
            _ => return Err(failed("the provider would lose the documents that follow it; do lines end in CR alone?")),
        };
        if object.kind().is_empty() {
            return Err(failed("it has no kind"));
        }
        let manifest = encode_manifest(&Value::from_json(&object))?;
        if manifests.insert(self_link(&object), manifest.into()).is_some() {
            return Err(failed(&format!("an earlier one is the same {}", object.kind())));
        }
        documents.push(document);
    }
    Ok((Value::strings(documents), Value::map(ValueType::String, manifests)))
}

/// Splits `text` as the provider does: at every line but the first that begins with `---`. The rest of that line is
/// dropped.
fn split(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    let mut documents = Vec::new();
    while let Some((document, after)) = rest.split_once("\n---") {
        documents.push(document);
        rest = after.split_once('\n').map_or("", |(_, next)| next);
    }
    documents.into_iter().chain([rest]).map(str::trim)
}
