//! The values of a Secret, as a result gives them.

use std::collections::BTreeMap;

use base64::prelude::*;
use manifest::field_path::HiddenFields;
use manifest::{Object, text};
use plan::change::masked;
use serde_json::Value;
use task::Task;

/// The values of a Secret, by key.
#[derive(Default)]
pub struct DecodedValues {
    pub text: BTreeMap<String, String>,
    /// The values that are not UTF-8. They stay in base64, since JSON cannot hold them.
    pub binary: BTreeMap<String, String>,
}

impl DecodedValues {
    /// The values for the keys `data` and `binary_data` of a result, which are kept out of Ansible's display.
    pub fn for_result(secret: &Value, task: &Task) -> Self {
        task.display.hide(&["data"]);
        task.display.hide(&["binary_data"]);
        let mut values = Self::default();
        for (key, encoded) in secret["data"].as_object().into_iter().flatten() {
            match BASE64_STANDARD.decode(text(encoded)).map(String::from_utf8) {
                Ok(Ok(decoded)) => values.text.insert(key.clone(), decoded),
                Ok(Err(_)) | Err(_) => values.binary.insert(key.clone(), text(encoded).into()),
            };
        }
        values
    }
}

/// `secret` without its values, of which an annotation may hold a copy.
pub fn without_values(mut secret: Value) -> Value {
    secret.remove_at(&["data"]);
    masked(secret, None, "", &HiddenFields::default())
}
