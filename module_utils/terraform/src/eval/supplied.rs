//! Reads the option `values`, which stands in for what only an apply would give.

use std::collections::BTreeMap;

use serde_json::{Map, Value as Json};

use crate::error::{Place, Result};
use crate::syntax::native;
use crate::value::Value;

pub(super) struct SuppliedValue {
    pub written: String,
    pub is_used: bool,
    pub value: Value,
}

pub(super) fn parse(values: &Map<String, Json>) -> Result<BTreeMap<String, SuppliedValue>> {
    let at = Place::without_line("values");
    let entry = |(written, value): (&String, &Json)| {
        let address = native::expression(written, &at).ok().and_then(|reference| reference.address());
        let address = address.ok_or_else(|| at.error(format!("{written} is not a reference")))?;
        Ok((
            lookup_key(&address),
            SuppliedValue { written: written.clone(), is_used: false, value: Value::from_json(value) },
        ))
    };
    values.iter().map(entry).collect()
}

/// `a["b"]` and `a.b` are one reference.
pub(super) fn lookup_key(address: &str) -> String {
    address.replace("[\"", ".").replace("\"]", "")
}
