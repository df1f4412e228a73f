//! Objects as the Python client's models spell them, which is how kubernetes.core returns a tainted node.

use manifest::schema::{Shape, Type};
use serde_json::Value;

/// `object` with its field names in snake case, and null for each unset field. Keys of labels and the like stay.
pub fn object(object: Value) -> Value {
    let known_type = Type::of(&object);
    convert(object, known_type)
}

fn convert(value: Value, known_type: Option<Type>) -> Value {
    match (value, known_type) {
        (Value::Object(entries), Some(record)) if record.shape() == Shape::Record => {
            let unset = record.fields().into_keys().map(|field| (snake_case(field), Value::Null));
            let set =
                entries.into_iter().map(|(field, value)| (snake_case(&field), convert(value, record.field(&field))));
            // A later entry replaces an earlier one, so a field is null only if it is not set.
            unset.chain(set).collect()
        }
        (Value::Array(items), Some(list)) => items.into_iter().map(|item| convert(item, list.item())).collect(),
        // Python writes a time in UTC with its offset.
        (Value::String(time), Some(known)) if known.name() == "Time" => time.replace('Z', "+00:00").into(),
        (value, _) => value,
    }
}

/// Such as `pod_cidr` for `podCIDR`: a run of capitals is one word.
fn snake_case(field: &str) -> String {
    let mut name = String::new();
    let mut after_lowercase = false;
    for letter in field.chars() {
        if letter.is_ascii_uppercase() && after_lowercase {
            name.push('_');
        }
        after_lowercase = letter.is_ascii_lowercase();
        name.push(letter.to_ascii_lowercase());
    }
    name
}
