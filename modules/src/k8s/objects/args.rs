//! The options of the module `k8s`, and what they ask of the engine.

use anyhow::{Context, Result, bail, ensure};
use cluster::DeleteParams;
use manifest::definition::{Definition, Definitions};
use manifest::field_path::HiddenFields;
use manifest::selector::Selector;
use plan::{IgnoredFields, MergeType, Update};
use reconcile::prune::{Prune, Sharing};
use reconcile::select::{EMPTY_NAME, Selection};
use reconcile::{Access, DataLoss, IfMissing, Instructions, Intent, Overrides, StatusUpdate};
use schemars::JsonSchema;
use serde::Deserialize;
use task::Task;

use crate::options::batch::Batch;
use crate::options::connection::Connection;
use crate::options::delete::DeleteOptions;
use crate::options::empty::{check_entries, check_option, selector_for_writing};
use crate::options::object::ObjectOptions;
use crate::options::source::SourceOrTemplate;
use crate::options::update::{ServerSideApply, UpdateOptions};
use crate::options::validate::Validate;
use crate::options::wait::WaitOptions;

/// Create, update and delete Kubernetes objects of any kind.
///
/// Every definition is read and every kind is looked up before the first write. Writes stop at the first failure,
/// and what was done until then is reported with it.
#[derive(Deserialize, JsonSchema)]
#[schemars(transform = name_excludes_generate_name)]
pub struct Args {
    #[serde(flatten)]
    pub connection: Connection,
    #[serde(flatten)]
    object: ObjectOptions,
    #[serde(flatten)]
    source: SourceOrTemplate,
    #[serde(flatten)]
    update: UpdateOptions,
    #[serde(flatten)]
    wait: WaitOptions,
    #[serde(flatten)]
    batch: Batch,
    /// `present` creates or updates the object, `created` only creates it, `patched` only updates it, and `absent` deletes it.
    ///
    /// `restarted` gives a Deployment, a StatefulSet or a DaemonSet new Pods, as `kubectl rollout restart` does.
    #[schemars(extend("default" = "present"))]
    state: State,
    /// The kinds of patch to try, in order. `strategic-merge` merges the lists of built-in kinds by key, and `merge`
    /// replaces lists whole. The default is the first for built-in kinds and the second for custom resources.
    /// `merge` follows `strategic-merge` only where the server does not support that.
    #[schemars(extend("x-excludes" = ["apply"]))]
    merge_type: Option<Vec<PatchKind>>,
    /// With `apply`, let the server merge and record who owns each field.
    server_side_apply: Option<ServerSideApply>,
    /// Add a hash of its `data` to the name of a ConfigMap or Secret, so that new data gives a new object.
    #[serde(default)]
    append_hash: bool,
    /// Create an object whose name is this prefix and five random characters.
    generate_name: Option<String>,
    /// Pass over definitions whose labels do not match all of these.
    ///
    /// With `patched`, `restarted` or `absent`, a `kind` and no name, act on the objects that match.
    label_selectors: Option<Vec<String>>,
    /// With `absent`, a `kind` and neither a name nor a definition, delete every object of the kind in the namespace.
    #[serde(default)]
    #[schemars(extend("x-aliases" = ["all"]))]
    delete_all: bool,
    /// How `absent` deletes.
    delete_options: Option<DeleteOptions>,
    /// Fields to leave out of the result and the diff, such as `metadata.managedFields`, `spec.containers[0].env` or
    /// `metadata.annotations[example.com/key]`. A change to these alone is reported only if it shows in
    /// `metadata.managedFields`, as a new key does.
    hidden_fields: Option<Vec<String>>,
    /// Fields that are written when the object is created, and then left to others in every way of updating, such as
    /// `spec.replicas` under an autoscaler.
    ///
    /// `*` stands for any key or index, as in `spec.template.spec.containers[*].image`. A key with a dot goes in
    /// brackets: `metadata.annotations[example.com/key]`.
    #[serde(default)]
    ignore_fields: Vec<String>,
    /// Check every definition against its schema before the first write.
    ///
    /// Without this, a field that the cluster does not know fails the task. With it, that is for `fail_on_error` to say.
    validate: Option<Validate>,
    /// Make the task's objects the set of this name, and delete its members that are no longer listed.
    ///
    /// The set is recorded in a Secret of this name in `namespace`. Nothing is pruned after a failure.
    /// A task is refused that would prune what an earlier one of the run has listed, or in a loop what another item may list.
    /// With `absent`, the whole set is deleted, or all of it that `label_selectors` matches.
    #[schemars(length(min = 1), extend("x-excludes" = ["subresource"], "x-controller" = "prune"))]
    prune: Option<String>,
    /// Let `prune` and `recreate` delete what takes data with it: a Namespace, a CRD, a volume, a claim, or a
    /// StatefulSet that deletes its claims. Without this, such a task fails before its first write.
    #[serde(default)]
    allow_data_loss: bool,
    /// Write the definition's `status`, and nothing else, to an object that exists.
    subresource: Option<Subresource>,
}

/// `name` is shared with modules that have no `generate_name`, so the rule is added here.
fn name_excludes_generate_name(options: &mut schemars::Schema) {
    if let Some(name) = options.pointer_mut("/properties/name") {
        name["x-excludes"] = ["generate_name"].into();
    }
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum State {
    Present,
    Created,
    Patched,
    Restarted,
    Absent,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Subresource {
    Status,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum PatchKind {
    Merge,
    StrategicMerge,
}

impl Args {
    /// What the engine is to do to the objects.
    pub fn instructions(&self, task: &Task) -> Result<Instructions> {
        let selectors = self.label_selectors.as_deref().unwrap_or_default();
        let filter = selector_for_writing(selectors)?;
        let intent = self.intent()?;
        // To take `apply` as implied could remove fields that a task has left alone so far.
        ensure!(
            self.server_side_apply.is_none() || self.update.apply.is_some() || intent.needs_only_names(),
            "server_side_apply needs apply: true; with apply: false the object is patched, and the option is not used"
        );
        check_entries("label_selectors", selectors, Access::of(&intent), task)?;
        Ok(Instructions {
            filter,
            overrides: Some(Overrides::Names {
                generate_name: self.generate_name.clone(),
                append_hash: self.append_hash,
            }),
            hidden: HiddenFields::parse(self.hidden_fields.as_deref().unwrap_or_default())?,
            ignored: IgnoredFields::parse(&self.ignore_fields)?,
            wait: self.wait.resolve()?,
            deletion_timeout: self.wait.timeout(),
            batch: self.batch.into(),
            prune: self.prune(task)?,
            validation: self.validate.as_ref().and_then(|validate| validate.resolve(&intent, task)),
            intent,
        })
    }

    /// The ApplySet that the objects are, if they are one.
    fn prune(&self, task: &Task) -> Result<Option<Prune>> {
        let Some(name) = self.prune.clone() else { return Ok(None) };
        let namespace = check_option("namespace", self.object.namespace.clone(), Access::Delete, task)?;
        let known = &task.context().prune;
        let sharing =
            Sharing { with_other_items: known.shares_with_items, listed: known.listed.iter().cloned().collect() };
        Ok(Some(Prune { name, namespace, delete: self.delete_params(), data_loss: self.data_loss(), sharing }))
    }

    /// Which objects the task is about, given the definitions that were `loaded`.
    pub fn selection(
        &self,
        loaded: Option<Vec<Definition>>,
        instructions: &Instructions,
        task: &Task,
    ) -> Result<Selection> {
        let Instructions { intent, filter, .. } = instructions;
        // Beside a definition or a name, or in another state, `delete_all` has no effect.
        let may_delete_all = self.delete_all && intent.deletes() && loaded.is_none();
        let can_select_by_labels = intent.needs_only_names() || matches!(intent, Intent::Patched(_));
        let selection = match self.object.name.as_deref() {
            None if may_delete_all => Selection::All(self.object.kind_ref()?, filter.clone()),
            Some(name) if may_delete_all && text::is_blank(name) => {
                bail!("name is empty; leave it out if delete_all is to delete every object")
            }
            None | Some(_) => match (self.object.named(loaded)?, filter) {
                (Selection::Definitions(definitions), Some(selector))
                    if can_select_by_labels && definitions.is_one_without_a_name() =>
                {
                    self.by_labels(definitions, selector.clone(), intent)?
                }
                (named, _) => named,
            },
        };
        // A selection that lists has no name, so one that is given is empty.
        if selection.lists() && self.object.name.is_some() {
            Access::of(intent).found_empty("name", task)?;
        }
        Ok(selection)
    }

    fn by_labels(&self, definitions: Definitions, selector: Selector, intent: &Intent) -> Result<Selection> {
        let Intent::Patched(update) = intent else { return Ok(Selection::Labels(definitions, selector)) };
        ensure!(self.object.name.is_none(), EMPTY_NAME);
        ensure!(
            !matches!(update, Update::Apply | Update::Replace),
            "apply and force would remove from each match of label_selectors what the definition leaves out; \
             patch without them"
        );
        Ok(Selection::EachMatch(definitions, selector))
    }

    /// Takes the definitions out of the options; `None` if the task has none.
    pub async fn load(&mut self, task: &Task) -> Result<Option<Vec<Definition>>> {
        let loaded = std::mem::take(&mut self.source).load(&self.connection, task).await?;
        // A set can be deleted by its name alone.
        if loaded.is_none() && self.prune.is_some() && self.object.kind.is_none() {
            return Ok(Some(Vec::new()));
        }
        Ok(loaded)
    }

    /// The one place where `state` and the options that qualify it are put together. The schema cannot refuse their
    /// contradictions, since these depend on values.
    fn intent(&self) -> Result<Intent> {
        let merge_types = self.merge_type.iter().flatten().map(|kind| match kind {
            PatchKind::Merge => MergeType::Merge,
            PatchKind::StrategicMerge => MergeType::Strategic,
        });
        let update = self.update.update(merge_types, self.server_side_apply.as_ref());
        // With `absent`, `recreate` is let through, since one task often serves both states.
        ensure!(
            !self.update.recreate || matches!(self.state, State::Present | State::Absent),
            "recreate needs state: present"
        );
        let status = |update, if_missing| {
            ensure!(!self.update.recreate, "parameters are mutually exclusive: subresource|recreate");
            let update = StatusUpdate::new(update).context("subresource with apply needs server_side_apply")?;
            Ok(Intent::Status { update, if_missing })
        };
        match (self.state, self.subresource) {
            (State::Present, None) => {
                Ok(Intent::Present { update, on_immutable: self.update.on_immutable(self.data_loss()) })
            }
            (State::Created, None) => Ok(Intent::Created(update)),
            (State::Patched, None) => Ok(Intent::Patched(update)),
            (State::Restarted, None) => Ok(Intent::Restarted),
            (State::Absent, None) => Ok(Intent::Absent(self.delete_params())),
            (State::Present, Some(Subresource::Status)) => status(update, IfMissing::Fail),
            (State::Patched, Some(Subresource::Status)) => status(update, IfMissing::Skip),
            (State::Created | State::Restarted | State::Absent, Some(_)) => {
                bail!("subresource needs state present or patched")
            }
        }
    }

    fn delete_params(&self) -> DeleteParams {
        self.delete_options.clone().map(DeleteParams::from).unwrap_or_default()
    }

    fn data_loss(&self) -> DataLoss {
        if self.allow_data_loss { DataLoss::Allowed } else { DataLoss::Refused }
    }
}
