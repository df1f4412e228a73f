//! Reads what the API server says in words alone.
//!
//! A Status has no reason or cause that tells an unknown field, a value of the wrong type, an immutable field or a
//! missing dependency from any other bad request. So their wording is matched, here and nowhere else in the engine.

use manifest::ObjectId;
use plan::removal;

/// The words of strict field validation, and those of a server-side apply.
const UNKNOWN_FIELD: [&str; 2] = ["strict decoding error: unknown field", "not declared in schema"];
const UNDECODABLE: [&str; 4] =
    ["cannot unmarshal", "cannot be handled as", "illegal base64", "failed to create typed patch"];

/// Why the server has refused a write.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rejection {
    /// The object has a field that the server does not know.
    UnknownField,
    /// The write would change a field that can never change.
    ImmutableField,
    /// The server cannot decode the object, as with a number in the place of text.
    Undecodable,
    /// The reason is any other, or there was no answer.
    Other,
}

impl Rejection {
    /// The reason behind `error`.
    pub fn of(error: &cluster::Error) -> Self {
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| error.message.contains(phrase));
        // First, so that a misspelt field never leads to the deletion of an object.
        if says(&UNKNOWN_FIELD) {
            Self::UnknownField
        } else if error.is(422) && error.causes.iter().any(|cause| removal::is_immutable(&cause.field, &cause.message))
        {
            Self::ImmutableField
        } else if says(&UNDECODABLE) {
            Self::Undecodable
        } else {
            Self::Other
        }
    }
}

/// Whether `error` says that the object `id`, on which the refused one depends, does not exist.
pub fn is_for_lack_of(error: &cluster::Error, id: &ObjectId) -> bool {
    // Each admission plugin words this in its own way, after what it says of the refused object.
    let Some(clause) = error.message.rsplit(": ").find(|clause| clause.contains(" found")) else { return false };
    let has_name = clause.split([' ', '"']).any(|word| word == id.name);
    has_name && clause.to_lowercase().contains(&id.kind.to_lowercase())
}

/// The path of the field that the server has dropped, if that is what `warning` is about.
pub fn dropped_field(warning: &str) -> Option<&str> {
    Some(warning.strip_prefix("unknown field ")?.trim_matches('"'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_field_is_told_from_a_value_of_the_wrong_type() {
        for (message, expected) in [
            (r#"cannot be handled as a Pod: strict decoding error: unknown field "spec.x""#, Rejection::UnknownField),
            ("failed to create typed patch object: .spec.x: field not declared in schema", Rejection::UnknownField),
            ("cannot be handled as a Pod: json: cannot unmarshal number into Go struct field", Rejection::Undecodable),
            ("exceeded quota", Rejection::Other),
        ] {
            assert_eq!(Rejection::of(&cluster::Error::other(message)), expected, "{message}");
        }
    }

    #[test]
    fn only_the_whole_name_of_what_is_missing_counts() {
        let is_missing = |message: &str, kind: &str, name: &str| {
            let id = ObjectId { group: String::new(), kind: kind.into(), namespace: String::new(), name: name.into() };
            is_for_lack_of(&cluster::Error::other(message), &id)
        };
        let account =
            r#"pods "web" is forbidden: error looking up service account a/app: serviceaccount "app" not found"#;
        assert!(is_missing(account, "ServiceAccount", "app") && !is_missing(account, "ServiceAccount", "web"));
        let namespace = r#"namespaces "shop-prod" not found (404 Not Found)"#;
        assert!(is_missing(namespace, "Namespace", "shop-prod") && !is_missing(namespace, "Namespace", "shop"));
        assert!(is_missing("forbidden: no PriorityClass with name high was found", "PriorityClass", "high"));
    }
}
