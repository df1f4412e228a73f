//! A target at its turn: its kind is settled, and its definition is cut down to what the task writes.

use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use cluster::{Address, Cluster, Collection, Resource};
use manifest::Object;
use manifest::selector::Selector;
use plan::{Desired, IgnoredFields};
use serde_json::{Value, json};

use crate::instructions::Instructions;
use crate::intent::Intent;
use crate::select::{Target, set_kind_and_namespace};

/// The object that is being converged.
pub struct Subject<'a> {
    pub resource: Rc<Resource>,
    /// The part of the definition that the task writes.
    pub desired: Value,
    /// The fields of it that are written only to a new object.
    pub ignored: &'a IgnoredFields,
    /// What the live object must match, where the definition has no labels to be judged by.
    live_filter: Option<&'a Selector>,
    /// In check mode, whether the server cannot know the object as the task would have left it by now.
    pub is_simulated: bool,
    /// Whether the name was generated here, so that a live object of that name is not the task's.
    pub has_generated_name: bool,
    /// Whether the write takes a finalizer off an object that is being deleted, so that the task expects it to go.
    pub removes_finalizer: bool,
}

impl<'a> Subject<'a> {
    pub fn new(cluster: &Cluster, instructions: &'a Instructions, resource: Rc<Resource>, target: &Target) -> Self {
        let mut desired = part_to_write(&instructions.intent, &target.desired);
        set_kind_and_namespace(&mut desired, &resource, cluster);
        let live_filter = if is_judged_live(instructions, target) { instructions.filter.as_ref() } else { None };
        // A restart writes nothing of the definition, and its own annotation is one that people ignore.
        let is_restart = matches!(instructions.intent, Intent::Restarted);
        Self {
            resource,
            desired,
            ignored: if is_restart { IgnoredFields::NONE } else { &instructions.ignored },
            live_filter,
            is_simulated: false,
            has_generated_name: false,
            removes_finalizer: false,
        }
    }

    /// What a write is planned from.
    pub fn planned_from(&self) -> Desired<'_> {
        Desired { definition: &self.desired, ignored: self.ignored }
    }

    pub fn collection(&self) -> Result<Collection> {
        Collection::in_namespace(&self.resource, self.desired.namespace()).with_context(|| self.desired.id())
    }

    pub fn address(&self) -> Result<Address> {
        Address::of(&self.resource, &self.desired).with_context(|| self.desired.id())
    }

    /// Whether the labels of the live object decide if the task acts on it.
    pub fn is_chosen_by_labels(&self) -> bool {
        self.live_filter.is_some()
    }

    /// Whether the task's selector is to be matched against `live`, and does not match.
    pub fn is_excluded_by_selector(&self, live: &Value) -> bool {
        self.live_filter.is_some_and(|filter| !filter.matches(live))
    }

    /// Names an object that has only `generateName`, by the server's own scheme. A create whose answer is lost
    /// can then be looked up and sent again, with no risk of a duplicate.
    pub fn generate_name(&mut self) {
        const LETTERS: &[u8] = b"bcdfghjklmnpqrstvwxz2456789";
        const LONGEST_PREFIX: usize = 58;
        let prefix = self.desired.meta("generateName");
        if self.desired.name().is_empty() && !prefix.is_empty() {
            let random = (0..5).map(|_| char::from(LETTERS[fastrand::usize(..LETTERS.len())]));
            let name: String = prefix.chars().take(LONGEST_PREFIX).chain(random).collect();
            self.desired.set_meta("name", name);
            self.has_generated_name = true;
        }
    }
}

/// Whether the task passes over a target for the labels in its definition, as kubectl does.
pub fn is_filtered_out(instructions: &Instructions, target: &Target) -> bool {
    !is_judged_live(instructions, target)
        && instructions.filter.as_ref().is_some_and(|filter| !filter.matches(&target.desired))
}

/// Whether the task's selector is matched against the live object, and not against the definition.
fn is_judged_live(instructions: &Instructions, target: &Target) -> bool {
    // Where the selector has found the object, labels in the definition are to be set.
    let is_found_by_selector = target.listed.is_some();
    // A deletion or a restart by name alone has no labels.
    let is_name_alone = instructions.intent.needs_only_names() && target.desired["metadata"]["labels"].is_null();
    is_found_by_selector || is_name_alone
}

/// Fails where a definition without a name is to change what exists. This is checked before the task's selector, which
/// would pass over a definition that was meant for the objects that match.
pub fn check_name(instructions: &Instructions, target: &Target, is_only: bool) -> Result<()> {
    let id = target.desired.id();
    let lacks_name = match instructions.intent {
        Intent::Patched(_) | Intent::Status { .. } => target.desired.name().is_empty(),
        Intent::Present { .. } | Intent::Created(_) => {
            is_only && id.name.is_empty() && is_filtered_out(instructions, target)
        }
        Intent::Restarted | Intent::Absent(_) => false,
    };
    ensure!(
        !lacks_name,
        "{id}: it has no name; \
         label_selectors finds objects only for one definition, and state patched, restarted or absent"
    );
    Ok(())
}

/// Fails where what the task asks cannot be done to this object of this kind.
pub fn check_supported(intent: &Intent, resource: &Rc<Resource>, definition: &Value) -> Result<()> {
    let id = definition.id();
    // Building the address refuses a name or a namespace that cannot be part of a path.
    let collection = Collection::in_namespace(resource, &id.namespace).with_context(|| id.clone())?;
    if !definition.name().is_empty() {
        collection.object(definition.name()).with_context(|| id.clone())?;
    }
    match intent {
        Intent::Present { .. } | Intent::Created(_) => {
            let needs_name = resource.is_stored();
            ensure!(
                !needs_name || !id.name.is_empty(),
                "{id}: Failed to create object: name or generateName is required"
            );
        }
        Intent::Restarted => {
            let rolls_out =
                id.group == "apps" && matches!(id.kind.as_str(), "Deployment" | "StatefulSet" | "DaemonSet");
            ensure!(rolls_out, "{id}: only a Deployment, a StatefulSet or a DaemonSet can be restarted");
            ensure!(
                !definition.name().is_empty(),
                "{id}: give a name or label_selectors to say what is to be restarted"
            );
        }
        Intent::Status { .. } => {
            ensure!(
                resource.has_subresource("status"),
                "{id}: this kind has no status subresource; leave out subresource"
            );
            ensure!(definition["status"].is_object(), "{id}: subresource is status, and the definition has no status");
        }
        Intent::Absent(_) => {
            ensure!(
                !resource.is_stored() || !id.name.is_empty(),
                "{id}: give a name, label_selectors or delete_all to say what is to be deleted"
            );
        }
        Intent::Patched(_) => {}
    }
    Ok(())
}

/// What `intent` sends of `definition`.
fn part_to_write(intent: &Intent, definition: &Value) -> Value {
    let mut part = json!({"metadata": {"name": definition.name(), "namespace": definition.namespace()}});
    match intent {
        Intent::Restarted => {
            // With fractions of a second, so that two restarts in a row are two.
            let annotations = json!({"kubectl.kubernetes.io/restartedAt": format!("{:.3}", jiff::Timestamp::now())});
            part["spec"] = json!({"template": {"metadata": {"annotations": annotations}}});
            part
        }
        Intent::Status { .. } => {
            part["status"] = definition["status"].clone();
            if !definition.resource_version().is_empty() {
                part.set_meta("resourceVersion", definition.resource_version());
            }
            part
        }
        Intent::Present { .. } | Intent::Created(_) | Intent::Patched(_) | Intent::Absent(_) => definition.clone(),
    }
}
