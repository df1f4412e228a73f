//! A chart's `Chart.yaml` in a form that stays the same when helm packs the chart or stores it in a release.

use manifest::{items, to_text};
use serde_json::{Map, Value, json};

/// The fields that helm keeps, but for the dependencies. Go matches their names in any case.
const FIELDS: [&str; 16] = [
    "annotations",
    "apiversion",
    "appversion",
    "condition",
    "deprecated",
    "description",
    "home",
    "icon",
    "keywords",
    "kubeversion",
    "maintainers",
    "name",
    "sources",
    "tags",
    "type",
    "version",
];
const MAINTAINER_FIELDS: [&str; 3] = ["email", "name", "url"];
/// The fields of a dependency that decide what is rendered. Its `repository` does not.
const DEPENDENCY_FIELDS: [&str; 6] = ["alias", "condition", "import-values", "name", "tags", "version"];

/// The `Chart.yaml` in `metadata` without the dependencies, which helm rewrites when it installs the chart.
pub fn comparable_metadata(metadata: &Value) -> Value {
    let mut fields = known_fields(metadata, &FIELDS);
    // helm fills in this default when it loads the chart.
    fields.entry("apiversion").or_insert("v1".into());
    fields.into()
}

/// One entry of `dependencies`, with the fields that decide what is rendered.
pub fn comparable_dependency(dependency: &Value) -> Value {
    known_fields(dependency, &DEPENDENCY_FIELDS).into()
}

/// The `known` fields of `mapping` under their names in lower case, with their values as helm would store them.
fn known_fields(mapping: &Value, known: &[&str]) -> Map<String, Value> {
    let mut fields = Map::new();
    for (name, value) in mapping.as_object().into_iter().flatten() {
        let name = name.to_lowercase();
        let value = match (name.as_str(), value) {
            ("maintainers", _) => items(value).iter().map(|one| known_fields(one, &MAINTAINER_FIELDS)).collect(),
            ("annotations", Value::Object(notes)) => notes.iter().map(|(key, note)| (key, as_text(note))).collect(),
            ("deprecated" | "import-values", _) => value.clone(),
            (_, Value::Array(members)) => members.iter().map(visible_text).collect(),
            _ => visible_text(value).into(),
        };
        // helm leaves an empty field out when it writes the metadata.
        let is_omitted = [json!(null), json!(false), json!(""), json!([]), json!({})].contains(&value);
        if known.contains(&name.as_str()) && !is_omitted {
            fields.insert(name, value);
        }
    }
    fields
}

/// The text of `value` without spaces and unprintable characters. helm turns every kind of space into a plain one, and
/// drops what cannot be printed.
fn visible_text(value: &Value) -> String {
    as_text(value).chars().filter(|character| character.is_ascii_graphic() || character.is_alphanumeric()).collect()
}

/// The text that helm makes of a scalar. It reads an unquoted `appVersion: 1.10` as a float of 32 bits, and keeps
/// `1.1`.
fn as_text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::Number(number) if number.is_f64() => (number.as_f64().unwrap_or_default() as f32).to_string(),
        other => to_text(other),
    }
}
