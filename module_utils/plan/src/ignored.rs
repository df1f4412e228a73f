//! The fields that `ignore_fields` leaves to others, such as the replicas under an autoscaler.

use std::borrow::Cow;

use anyhow::{Context, Result, bail, ensure};
use manifest::schema::{Shape, Type};
use manifest::{field_path, items};
use serde_json::{Map, Value};
use text::suggest;

use crate::list_key::ListKey;
use crate::ownership::Owners;

/// The keys, and the indexes in the definition's lists, that lead to a field.
pub(crate) type Path = Vec<String>;

/// The step that stands for any key or index.
const ANY: &str = "*";
/// The rest of `metadata` names the object, or is the server's.
const IGNORABLE_METADATA: [&str; 4] = ["annotations", "finalizers", "labels", "ownerReferences"];

/// Fields that are left to others.
#[derive(Clone, Default)]
pub struct IgnoredFields(Vec<Path>);

impl IgnoredFields {
    /// No field at all.
    pub const NONE: &Self = &Self(Vec::new());

    /// Parses paths such as `spec.replicas`, in which `*` stands for any key or index.
    pub fn parse(paths: &[String]) -> Result<Self> {
        let parse = |given: &String| {
            let steps = field_path::steps(given).filter(|steps| !steps.is_empty());
            let mut path = steps.with_context(|| format!("ignore_fields: '{given}' is empty, or has an unclosed ["))?;
            let names_the_object = match path[0].as_str() {
                ANY | "apiVersion" | "kind" => true,
                "metadata" => path.get(1).is_none_or(|field| !IGNORABLE_METADATA.contains(&field.as_str())),
                _ => false,
            };
            ensure!(!names_the_object, "ignore_fields: '{given}' covers what names the object; give a field within it");
            // The server folds a Secret's `stringData` into `data`, and so does each comparison.
            if path[0] == "stringData" {
                path[0] = "data".into();
            }
            Ok(path)
        };
        paths.iter().map(parse).collect::<Result<_>>().map(Self)
    }

    /// These fields, and the one at `path`.
    pub fn and(mut self, path: &[&str]) -> Self {
        self.0.push(path.iter().map(|step| (*step).into()).collect());
        self
    }

    /// Whether no field is ignored.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether the field at exactly this path is ignored.
    pub(crate) fn has(&self, path: &[String]) -> bool {
        let is_step = |(ignored, step): (&String, &String)| matches(ignored, step);
        self.0.iter().any(|ignored| ignored.len() == path.len() && ignored.iter().zip(path).all(is_step))
    }

    /// Fails where a path is a slip for a field that `desired` sets, which would then be written after all. A path
    /// that is merely not of this kind may be meant for another of the task's objects.
    pub fn check_spelling(&self, desired: &Value) -> Result<()> {
        for path in &self.0 {
            if let Some(schema) = Type::of(desired) {
                check_spelling(path, desired, schema)?;
            }
        }
        Ok(())
    }

    /// `desired` without the ignored keys. A list keeps its items.
    pub fn left_out_of<'a>(&self, desired: &'a Value) -> Cow<'a, Value> {
        let mut remaining = Cow::Borrowed(desired);
        for path in &self.0 {
            remove(path, remaining.to_mut());
        }
        remaining
    }

    /// `desired` with what `live` has in each ignored field, so that no way of writing it changes one.
    ///
    /// For the server-side apply of `applier`, a field that others hold is left out, since to apply even their value
    /// would claim a share in it.
    pub fn as_in<'a>(&self, live: &Value, desired: &'a Value, applier: Option<&str>) -> Cow<'a, Value> {
        let mut kept = Cow::Borrowed(desired);
        for path in &self.0 {
            let owners = applier.map(|manager| Owners::of(live, manager));
            Place { live, schema: Type::of(desired), list_key: None, owners }.keep(path, kept.to_mut());
        }
        kept
    }
}

fn matches(step: &str, key: &str) -> bool {
    step == ANY || step == key
}

/// The members of a mapping or a list that `step` names.
fn members_at<'a>(step: &str, value: &'a mut Value) -> Vec<&'a mut Value> {
    match value {
        Value::Object(entries) => {
            entries.iter_mut().filter(|(key, _)| matches(step, key)).map(|(_, member)| member).collect()
        }
        Value::Array(members) => {
            let named = members.iter_mut().enumerate().filter(|(index, _)| matches(step, &index.to_string()));
            named.map(|(_, member)| member).collect()
        }
        _ => Vec::new(),
    }
}

fn remove(path: &[String], value: &mut Value) {
    match (path, value) {
        ([last], Value::Object(entries)) => entries.retain(|key, _| !matches(last, key)),
        ([step, rest @ ..], value) => members_at(step, value).into_iter().for_each(|member| remove(rest, member)),
        ([], _) => {}
    }
}

fn check_spelling(path: &[String], desired: &Value, schema: Type) -> Result<()> {
    let Some((step, rest)) = path.split_first() else { return Ok(()) };
    if let Some(item) = schema.item() {
        ensure!(
            step == ANY || step.parse::<usize>().is_ok(),
            "ignore_fields: '{step}' follows a list; put an index or [*] before it"
        );
        return items(desired).iter().try_for_each(|member| check_spelling(rest, member, item));
    }
    if let Some(field) = schema.field(step) {
        return check_spelling(rest, &desired[step], field);
    }
    let given = desired.as_object().into_iter().flat_map(Map::keys).map(String::as_str);
    let hint = suggest::did_you_mean(step, given);
    // A field of a later Kubernetes is in the definition, and not in the schema.
    if schema.shape() == Shape::Record && desired.get(step).is_none() && !hint.is_empty() {
        bail!("ignore_fields: it has no field {step}{hint}");
    }
    Ok(())
}

/// One place in the live object.
struct Place<'a> {
    live: &'a Value,
    schema: Option<Type<'a>>,
    list_key: Option<ListKey>,
    /// Who holds the place, if the write is a server-side apply.
    owners: Option<Owners<'a>>,
}

impl Place<'_> {
    /// Gives `desired`, which is the same place in the definition, the live values at `path` below it.
    fn keep(&self, path: &[String], desired: &mut Value) {
        let Some((step, rest)) = path.split_first() else {
            *desired = self.live.clone();
            return;
        };
        match desired {
            Value::Array(members) => self.keep_in_list(step, rest, members),
            Value::Object(entries) => self.keep_in_mapping(step, rest, entries),
            // An update that removes what the definition leaves out must spare an ignored field there.
            Value::Null if self.live.is_object() => {
                let mut entries = Map::new();
                self.keep_in_mapping(step, rest, &mut entries);
                if !entries.is_empty() {
                    *desired = entries.into();
                }
            }
            _ => {}
        }
    }

    fn keep_in_mapping(&self, step: &str, rest: &[String], desired: &mut Map<String, Value>) {
        let live_keys = self.live.as_object().into_iter().flat_map(Map::keys);
        let only_live = live_keys.filter(|key| !desired.contains_key(*key));
        let keys: Vec<_> = desired.keys().chain(only_live).filter(|key| matches(step, key)).cloned().collect();
        for key in keys {
            let member = Place {
                live: &self.live[&key],
                schema: self.schema.and_then(|schema| schema.field(&key)),
                list_key: ListKey::of(self.schema, &key),
                owners: self.owners.as_ref().map(|owners| owners.field(&key)),
            };
            let given = desired.remove(&key);
            let is_given = given.is_some();
            let is_left_out = member.owners.as_ref().is_some_and(|owners| !owners.must_be_applied(is_given));
            if rest.is_empty() && (member.live.is_null() || is_left_out) {
                continue;
            }
            let mut value = given.unwrap_or_default();
            member.keep(rest, &mut value);
            if is_given || !value.is_null() {
                desired.insert(key, value);
            }
        }
    }

    /// An item that the live list lacks is being made now, and so is written whole.
    fn keep_in_list(&self, step: &str, rest: &[String], desired: &mut [Value]) {
        let live = items(self.live);
        // A custom resource's list has no known key. By its index, an item would get the values of its neighbour as
        // soon as another is put before it.
        let has_names = desired.iter().chain(live).all(|item| item["name"].is_string());
        let pairs = match self.list_key {
            Some(list_key) => list_key.pair(desired, live),
            None if has_names => ListKey::Fields(&["name"]).pair(desired, live),
            None => (0..live.len()).map(Some).collect(),
        };
        for (index, (member, live_index)) in desired.iter_mut().zip(pairs).enumerate() {
            if let Some(live_index) = live_index
                && matches(step, &index.to_string())
            {
                let live = &live[live_index];
                let owners = self.owners.as_ref().map(|owners| owners.item(live));
                Place { live, schema: self.schema.and_then(Type::item), list_key: None, owners }.keep(rest, member);
            }
        }
    }
}
