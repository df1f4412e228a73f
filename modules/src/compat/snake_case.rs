//! Objects as the Python client's models spell them, which is how kubernetes.core returns a tainted node.

use manifest::schema::{Shape, Type};
use serde_json::Value;

/// `object` with its field names in snake case, and null for each unset field. Keys of labels and the like stay.
pub fn object(object: Value) -> Value {
    let of_kind = Type::of(&object);
    convert(object, of_kind)
}

fn convert(value: Value, known: Option<Type>) -> Value {
    match (value, known) {
        (Value::Object(entries), Some(record)) if record.shape() == Shape::Record => {
            let unset = record.fields().into_keys().map(|field| (name(field), Value::Null));
            let set = entries.into_iter().map(|(field, value)| (name(&field), convert(value, record.field(&field))));
            unset.chain(set).collect()
        }
        (Value::Array(items), Some(list)) => items.into_iter().map(|item| convert(item, list.item())).collect(),
        (Value::String(time), Some(known)) if known.name() == "Time" => time.replace('Z', "+00:00").into(),
        (value, _) => value,
    }
}

fn name(field: &str) -> String {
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
