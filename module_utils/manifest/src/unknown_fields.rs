//! Finds the fields of an object that its kind's schema does not know, and that a server would therefore drop.

use serde_json::Value;
use text::suggest::did_you_mean;

use crate::schema::{Shape, Type};

/// A field that the schema does not know.
struct UnknownField<'a> {
    /// The keys and list indexes that lead to the mapping that has the field.
    parent: Vec<Step<'a>>,
    key: String,
    /// The field's path, the field that was probably meant, and the words on which playbooks match.
    fault: String,
    is_null: bool,
}

/// A fault for each unknown field that has a value. One that is null asks for nothing, so nothing is lost with it.
pub fn faults(object: &Value, expected: Type) -> Vec<String> {
    find(object, expected).into_iter().filter(|field| !field.is_null).map(|field| field.fault).collect()
}

/// Whether `object` has an unknown field that is null.
pub fn has_nulls(object: &Value, expected: Type) -> bool {
    find(object, expected).iter().any(|field| field.is_null)
}

/// Removes the unknown fields that are null, which a strict server would refuse.
pub fn remove_nulls(object: &mut Value, expected: Type) {
    // The findings borrow their keys from what was searched, so they cannot be used on that same value.
    let searched = object.clone();
    for field in find(&searched, expected).into_iter().filter(|field| field.is_null) {
        let parent = field.parent.iter().try_fold(&mut *object, |value, step| match *step {
            Step::Key(key) => value.get_mut(key),
            Step::Index(index) => value.get_mut(index),
        });
        if let Some(Value::Object(parent)) = parent {
            parent.remove(&field.key);
        }
    }
}

fn find<'a>(object: &'a Value, expected: Type) -> Vec<UnknownField<'a>> {
    let mut search = Search { steps: Vec::new(), found: Vec::new() };
    search.visit(object, expected, Unlisted::ObjectFields);
    search.found
}

/// What a mapping may hold beside the fields that its schema lists.
#[derive(Clone, Copy, PartialEq)]
enum Unlisted {
    Nothing,
    /// `apiVersion`, `kind` and `metadata`, which a CustomResourceDefinition need not declare.
    ObjectFields,
    Anything,
}

#[derive(Clone, Copy)]
enum Step<'a> {
    Key(&'a str),
    Index(usize),
}

struct Search<'a> {
    steps: Vec<Step<'a>>,
    found: Vec<UnknownField<'a>>,
}

impl<'a> Search<'a> {
    fn visit(&mut self, value: &'a Value, expected: Type, unlisted: Unlisted) {
        let is_object =
            unlisted == Unlisted::ObjectFields || expected.keyword("x-kubernetes-embedded-resource") == true;
        let is_open = unlisted == Unlisted::Anything
            || expected.keyword("x-kubernetes-preserve-unknown-fields") == true
            || expected.keyword("additionalProperties") == true;

        match (value, expected.shape()) {
            (Value::Array(members), Shape::List) => {
                let Some(item) = expected.item() else { return };
                // On a list, the server applies `x-kubernetes-preserve-unknown-fields` to the items.
                let unlisted = if is_open { Unlisted::Anything } else { Unlisted::Nothing };
                for (index, member) in members.iter().enumerate() {
                    self.visit_member(Step::Index(index), member, item, unlisted);
                }
            }
            (Value::Object(entries), Shape::Record | Shape::Map) => {
                for (key, member) in entries {
                    let field = match key.as_str() {
                        "apiVersion" | "kind" if is_object => continue,
                        "metadata" if is_object => expected.metadata(),
                        _ => expected.field(key),
                    };
                    match field {
                        Some(field) => self.visit_member(Step::Key(key), member, field, Unlisted::Nothing),
                        // `$patch` and its like steer a strategic merge.
                        None if is_open || key.starts_with('$') => {}
                        None => self.add(key, member, expected),
                    }
                }
            }
            _ => {}
        }
    }

    fn visit_member(&mut self, step: Step<'a>, member: &'a Value, expected: Type, unlisted: Unlisted) {
        self.steps.push(step);
        self.visit(member, expected, unlisted);
        self.steps.pop();
    }

    fn add(&mut self, key: &str, value: &Value, owner: Type) {
        let mut path = String::new();
        for step in &self.steps {
            match step {
                Step::Key(key) => path += &format!(".{key}"),
                Step::Index(index) => path += &format!("[{index}]"),
            }
        }
        path += &format!(".{key}");
        let hint = did_you_mean(key, owner.fields().into_keys());
        let fault = format!("{}: unknown field{hint} ('{key}' was unexpected)", &path[1..]);
        self.found.push(UnknownField { parent: self.steps.clone(), key: key.into(), fault, is_null: value.is_null() });
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Map, json};

    use super::*;

    fn paths(object: &Value, expected: Type) -> Vec<String> {
        faults(object, expected).iter().map(|fault| fault.split(':').next().unwrap().to_owned()).collect()
    }

    #[test]
    fn a_null_is_no_fault_and_only_an_unknown_one_is_removed() {
        let container = json!({"name": "a", "imagee": "b", "limits": null, "env": null});
        let mut pod = json!({"apiVersion": "v1", "kind": "Pod", "spec": {"containers": [container]}});
        let expected = Type::of(&pod).unwrap();
        assert_eq!(
            faults(&pod, expected),
            ["spec.containers[0].imagee: unknown field; did you mean image? ('imagee' was unexpected)"]
        );
        assert!(has_nulls(&pod, expected));
        remove_nulls(&mut pod, expected);
        assert_eq!(pod["spec"]["containers"], json!([{"name": "a", "imagee": "b", "env": null}]));
    }

    #[test]
    fn a_custom_kind_keeps_what_the_server_keeps() {
        let record = |more: Value| {
            let mut schema = json!({"type": "object", "properties": {"known": {"type": "object", "properties": {}}}});
            schema.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
            schema
        };
        let schema = json!({"type": "object", "properties": {
            "open": record(json!({"x-kubernetes-preserve-unknown-fields": true})),
            "openList": {"type": "array", "x-kubernetes-preserve-unknown-fields": true, "items": record(json!({}))},
            "embedded": record(json!({"x-kubernetes-embedded-resource": true})),
            "map": {"type": "object", "additionalProperties": record(json!({}))},
        }});
        let mut object = json!({
            "apiVersion": "example.com/v1",
            "kind": "Widget",
            "metadata": {"name": "a", "lables": {}},
            "open": {"any": 1, "known": {"a": 1}},
            "openList": [{"any": 1}],
            "embedded": {"kind": "Pod", "metadata": {"name": "b"}, "b": 1},
            "map": {"x/y": {"c": 1, "d": null}},
        });
        let definitions = Map::new();
        let expected = Type::new(&schema, &definitions);
        assert_eq!(paths(&object, expected), ["embedded.b", "map.x/y.c", "metadata.lables", "open.known.a"]);
        remove_nulls(&mut object, expected);
        assert_eq!(object["map"], json!({"x/y": {"c": 1}}));
    }
}
