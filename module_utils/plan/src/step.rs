//! The write that brings a live object to the desired one.

use std::borrow::Cow;

use anyhow::Result;
use manifest::Object;
use manifest::schema::Type;
use serde_json::Value;

use crate::aggregation::{is_aggregated, keep_aggregated_rules};
use crate::ignored::IgnoredFields;
use crate::keys::{self, KeyRules};
use crate::last_applied;
use crate::merge::{difference, merge};
use crate::ownership::OwnedFields;
use crate::shared_fields::AppliedPart;

/// How an object that exists is brought up to date.
#[derive(Clone, Debug)]
pub enum Update {
    /// Leave alone what is not mentioned. Each type is tried in turn; none means the best for the kind.
    Patch(Vec<MergeType>),
    /// Also remove what an earlier apply set and this one leaves out.
    Apply,
    /// Leave the merge to the server.
    ServerSideApply(Applier),
    /// Remove all that is not mentioned.
    Replace,
    /// Patch a ConfigMap or a Secret, and also remove keys by these rules.
    Keys(KeyRules),
}

/// The field manager of a server-side apply.
#[derive(Clone, Debug, PartialEq)]
pub struct Applier {
    /// The name under which the server records the fields.
    pub manager: String,
    /// Whether to take over the fields that another manager owns, as `--force-conflicts` does.
    pub force: bool,
}

impl Default for Update {
    fn default() -> Self {
        Self::Patch(Vec::new())
    }
}

/// How a patch treats lists.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum MergeType {
    /// A JSON merge patch, which replaces a list whole.
    Merge,
    /// A strategic merge patch, which merges the lists that have a merge key.
    Strategic,
}

/// One write, or none.
#[derive(Debug, PartialEq)]
pub enum Step {
    /// A write would provably change nothing.
    Keep,
    /// Create this object.
    Create(Value),
    /// Send the first of these patches that the server takes.
    Patch(Vec<Patch>),
    /// Apply this object on the server.
    ServerSideApply(Value, Applier),
    /// Put this object in the place of the live one.
    Replace(Value),
}

/// A patch, and how the server is to read it.
#[derive(Debug, PartialEq)]
pub struct Patch {
    /// The type of the patch.
    pub merge_type: MergeType,
    /// The body of the request.
    pub body: Value,
    /// Whether the patch drops the items that the definition's lists leave out.
    pub replaces_lists: bool,
}

impl Patch {
    /// Whether the patch holds a list that was merged from the live object, and so is right for that version alone.
    pub fn depends_on_live(&self) -> bool {
        self.merge_type == MergeType::Merge && has_list(&self.body)
    }
}

/// A definition, with the fields of it that are written only to a new object.
#[derive(Clone, Copy)]
pub struct Desired<'a> {
    /// The object as the task gives it.
    pub definition: &'a Value,
    /// The fields that an object which exists keeps as they are.
    pub ignored: &'a IgnoredFields,
}

impl<'a> From<&'a Value> for Desired<'a> {
    fn from(definition: &'a Value) -> Self {
        Self { definition, ignored: IgnoredFields::NONE }
    }
}

impl<'a> Desired<'a> {
    /// What `update` is to lay over `live`.
    fn over(self, live: Option<&Value>, update: &Update) -> Cow<'a, Value> {
        match (live, update) {
            (None, _) => Cow::Borrowed(self.definition),
            (Some(live), Update::ServerSideApply(applier)) => {
                self.ignored.as_in(live, self.definition, Some(&applier.manager))
            }
            (Some(live), _) => self.ignored.as_in(live, self.definition, None),
        }
    }

    /// What an apply records. With the ignored fields in it, the record would change whenever those do.
    fn recorded(self) -> Cow<'a, Value> {
        self.ignored.left_out_of(self.definition)
    }
}

/// The step from `live`, which is `None` for an object that does not exist, to `desired`.
pub fn step<'a>(desired: impl Into<Desired<'a>>, live: Option<&Value>, update: &Update) -> Step {
    step_to(desired.into(), live, update)
}

fn step_to(desired: Desired, live: Option<&Value>, update: &Update) -> Step {
    let Some(live) = live else {
        let mut new = without_nulls(predict(desired, None, update), update);
        // The server refuses a resourceVersion on a new object; kubectl drops it too.
        new.remove_at(&["metadata", "resourceVersion"]);
        return match update {
            Update::ServerSideApply(applier) => Step::ServerSideApply(new, applier.clone()),
            Update::Patch(_) | Update::Apply | Update::Replace | Update::Keys(_) => Step::Create(new),
        };
    };
    let patches = match update {
        Update::Replace => return Step::Replace(without_nulls(predict(desired, Some(live), update), update)),
        Update::ServerSideApply(applier) => {
            let mut applied = without_nulls(desired.over(Some(live), update).into_owned(), update);
            // The aggregation controller owns these rules, so to apply them would be a conflict.
            if is_aggregated(desired.definition) && is_aggregated(live) {
                applied.remove_at(&["rules"]);
            }
            return Step::ServerSideApply(applied, applier.clone());
        }
        Update::Apply | Update::Keys(_) => {
            merge_patch(live, &predict(desired, Some(live), update)).into_iter().collect()
        }
        Update::Patch(merge_types) => patches(&desired.over(Some(live), update), live, merge_types),
    };
    if patches.is_empty() { Step::Keep } else { Step::Patch(patches) }
}

/// Fails where a later task could not remove what this one sets, or where `update` would remove keys by mistake.
pub fn check(desired: &Value, live: Option<&Value>, update: &Update) -> Result<()> {
    let live = live.unwrap_or(&Value::Null);
    match update {
        Update::Apply => last_applied::check(desired, live),
        Update::Keys(rules) => keys::check(live, desired, rules),
        Update::Patch(_) | Update::ServerSideApply(_) | Update::Replace => Ok(()),
    }
}

/// The object after the step, but for the server's defaults.
pub fn predict<'a>(desired: impl Into<Desired<'a>>, live: Option<&Value>, update: &Update) -> Value {
    prediction(desired.into(), live, update)
}

fn prediction(given: Desired, live: Option<&Value>, update: &Update) -> Value {
    let desired = &*given.over(live, update);
    let schema = Type::of(desired);
    let nothing = &Value::Null;
    let predicted = match (update, live) {
        (Update::Keys(rules), _) => keys::merge_keys(live.unwrap_or(nothing), desired, rules),
        (Update::Apply, None) => last_applied::annotate(desired, &given.recorded(), nothing),
        (_, None) | (Update::Replace, _) => desired.clone(),
        (Update::Apply, Some(live)) => {
            let last = last_applied::read(live);
            let mut annotated = last_applied::annotate(desired, &given.recorded(), live);
            AppliedPart::whole(live, &last, OwnedFields::by_others(live)).add_placeholders(&mut annotated);
            merge(live, &annotated, &last, schema)
        }
        (Update::Patch(merge_types), Some(live)) if merge_types.first() == Some(&MergeType::Merge) => {
            merge(live, desired, nothing, None)
        }
        (_, Some(live)) => merge(live, desired, nothing, schema),
    };
    keep_aggregated_rules(predicted, live.unwrap_or(nothing))
}

/// A whole object without the nulls that stand for a field that is not to be there. The server would store them, as
/// empty texts or as they are, and the next run would have a change to make.
fn without_nulls(mut object: Value, update: &Update) -> Value {
    if let Update::Patch(_) | Update::Apply | Update::Keys(_) = update {
        return merge(&Value::Null, &object, &Value::Null, Type::of(&object));
    }
    // Replace and server-side apply send the same object every time, and a custom resource may want a null.
    for field in ["labels", "annotations"] {
        if object["metadata"][field].is_object() {
            object.mapping_at(&["metadata", field]).retain(|_, value| !value.is_null());
        }
    }
    object
}

/// The patches to try in turn, one for each of `merge_types`; none where nothing is to change.
fn patches(desired: &Value, live: &Value, merge_types: &[MergeType]) -> Vec<Patch> {
    let schema = Type::of(desired);
    let merge_types = match merge_types {
        [] if schema.is_some() => &[MergeType::Strategic],
        // An extension server may know the keys of its lists; a custom resource refuses the first attempt.
        [] => &[MergeType::Strategic, MergeType::Merge][..],
        given => given,
    };
    let merged_locally =
        |schema| merge_patch(live, &keep_aggregated_rules(merge(live, desired, &Value::Null, schema), live));
    let merged_by_server = || Patch { merge_type: MergeType::Strategic, body: desired.clone(), replaces_lists: false };
    let patch = |merge_type: &MergeType| match merge_type {
        MergeType::Merge => Some(Patch { replaces_lists: true, ..merged_locally(None)? }),
        MergeType::Strategic if has_directive(desired) => Some(merged_by_server()),
        MergeType::Strategic if schema.is_some() => merged_locally(schema),
        MergeType::Strategic => {
            let plain = merged_locally(None)?;
            // The two types differ in lists alone, whose merge keys only the server knows here.
            Some(if has_list(&plain.body) { merged_by_server() } else { plain })
        }
    };
    let mut patches: Vec<_> = merge_types.iter().map_while(patch).collect();
    patches.dedup_by(|later, earlier| (later.merge_type, &later.body) == (earlier.merge_type, &earlier.body));
    patches
}

fn merge_patch(live: &Value, merged: &Value) -> Option<Patch> {
    difference(live, merged).map(|body| Patch { merge_type: MergeType::Merge, body, replaces_lists: false })
}

fn has_list(value: &Value) -> bool {
    value.is_array() || value.as_object().is_some_and(|entries| entries.values().any(has_list))
}

/// Whether `value` holds a directive of a strategic merge patch, which only the server can follow.
pub(crate) fn has_directive(value: &Value) -> bool {
    const DIRECTIVES: [&str; 4] = ["$patch", "$retainKeys", "$setElementOrder/", "$deleteFromPrimitiveList/"];
    match value {
        Value::Array(members) => members.iter().any(has_directive),
        Value::Object(entries) => entries
            .iter()
            .any(|(key, member)| DIRECTIVES.iter().any(|name| key.starts_with(name)) || has_directive(member)),
        _ => false,
    }
}
