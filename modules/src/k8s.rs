//! The module `k8s`.

use anyhow::{Result, bail, ensure};
use cluster::Cluster;
use manifest::field_path::HiddenFields;
use manifest::selector::Selector;
use manifest::{Object, hash};
use plan::apply_set::ApplySet;
use plan::{MergeType, Update};
use raw_module::Task;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::batch::Pace;
use crate::options::connection::{Access, Connection};
use crate::options::delete::DeleteOptions;
use crate::options::identity::Identity;
use crate::options::source::Source;
use crate::options::template;
use crate::options::update::{ServerSideApply, UpdateOptions};
use crate::options::validate::Validate;
use crate::options::wait::WaitOptions;
use crate::outcome::{self, Method, Outcome, Outcomes};
use crate::prune;
use crate::reconcile::{self, Intent, State};
use crate::schemas::Schemas;
use crate::targets::{self, KIND_REQUIRED, Target};

pub const EXAMPLES: &str = include_str!("examples/k8s.yml");

#[derive(JsonSchema, Serialize)]
pub struct Output {
    #[serde(flatten)]
    outcome: Outcome,
    /// With `prune`, the members that were deleted because they are no longer listed. A Secret comes without its data.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Vec<Map<String, Value>>>")]
    pruned: Option<Vec<Value>>,
}

/// Create, update and delete Kubernetes objects of any kind.
///
/// Every definition is read and every kind is looked up before the first write. Writes stop at the first failure,
/// and what was done until then is reported with it.
#[derive(Deserialize, JsonSchema)]
#[schemars(transform = name_excludes_generate_name)]
pub struct Args {
    #[serde(flatten)]
    connection: Connection,
    #[serde(flatten)]
    identity: Identity,
    #[serde(flatten)]
    source: Source,
    #[serde(flatten)]
    update: UpdateOptions,
    #[serde(flatten)]
    wait: WaitOptions,
    #[serde(flatten)]
    pace: Pace,
    /// `present` creates or updates the object, `created` only creates it, `patched` only updates it, and `absent` deletes it.
    ///
    /// `restarted` gives a Deployment, a StatefulSet or a DaemonSet new Pods, as `kubectl rollout restart` does.
    #[schemars(extend("default" = "present"))]
    state: State,
    /// A Jinja template of a manifest, on the controller: a path, a dictionary, or a list of these.
    ///
    /// A dictionary has `path`, and may have `variable_start_string`, `variable_end_string`, `block_start_string`,
    /// `block_end_string`, `trim_blocks`, `lstrip_blocks` and `newline_sequence`, as in `ansible.builtin.template`.
    #[schemars(extend("x-excludes" = ["resource_definition", "src"]))]
    template: Option<Value>,
    /// The kinds of patch to try, in order. `strategic-merge` merges the lists of built-in kinds by key, and `merge`
    /// replaces lists whole. The default is the first for built-in kinds and the second for custom resources.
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
    /// With `absent` or `restarted`, a `kind` and no name, act on the objects that match.
    label_selectors: Option<Vec<String>>,
    /// With `absent`, a `kind` and neither a name nor a definition, delete every object of the kind in the namespace.
    #[serde(default)]
    #[schemars(extend("x-aliases" = ["all"]))]
    delete_all: bool,
    /// How `absent` deletes.
    delete_options: Option<DeleteOptions>,
    /// Fields to leave out of the result and the diff, such as `metadata.managedFields`, `spec.containers[0].env` or
    /// `metadata.annotations[example.com/key]`. A change to these alone is not reported.
    hidden_fields: Option<Vec<String>>,
    /// Check every definition against its schema before the first write.
    validate: Option<Validate>,
    /// Make the task's objects the set of this name, and delete its members that are no longer listed.
    ///
    /// The set is recorded in a Secret of this name in `namespace`. Nothing is pruned after a failure.
    /// With `absent`, the whole set is deleted.
    #[schemars(length(min = 1), extend("x-excludes" = ["subresource"]))]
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

#[derive(Deserialize, JsonSchema)]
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

pub async fn run(args: Args, task: &Task) -> Result<Output> {
    let merge_types = args.merge_type.iter().flatten().map(|kind| match kind {
        PatchKind::Merge => MergeType::Merge,
        PatchKind::StrategicMerge => MergeType::Strategic,
    });
    if args.server_side_apply.is_some() && !args.update.apply {
        task.warn("server_side_apply has no effect without apply: true.");
    }
    let intent = Intent {
        state: args.state,
        update: match args.state {
            State::Restarted => Update::default(),
            _ => args.update.resolve(merge_types, args.server_side_apply.is_some()),
        },
        server_side: args.server_side_apply.filter(|_| args.update.apply),
        status_only: args.subresource.is_some(),
        recreate: args.update.recreate,
        allow_data_loss: args.allow_data_loss,
        delete: args.delete_options.unwrap_or_default(),
        selector: targets::selector_for_writing(&args.label_selectors.unwrap_or_default())?,
        hidden: HiddenFields::parse(&args.hidden_fields.unwrap_or_default())?,
        wait: args.wait.resolve(task)?,
        pace: args.pace,
    };
    refuse_contradictions(&intent, args.prune.is_some())?;
    let mut definitions = match args.template {
        Some(rendered) => Some(template::load(rendered, task)?),
        None => args.source.load(&args.connection, task).await?,
    };
    if args.prune.is_some() && args.identity.kind.is_none() {
        definitions.get_or_insert_default();
    }
    let selects = matches!(intent.state, State::Absent | State::Restarted) && !args.identity.has_name();
    let deletes_all = selects && intent.state == State::Absent && args.delete_all && definitions.is_none();
    ensure!(
        !deletes_all || args.identity.name.is_none(),
        "name is empty; leave it out if delete_all is to delete every object"
    );
    ensure!(definitions.is_some() || args.identity.kind.is_some(), KIND_REQUIRED);
    let definitions = targets::or_options(definitions);
    let validate = args.validate.filter(|validate| validate.only || intent.state != State::Absent);
    let partial = !matches!(intent.state, State::Present | State::Created) || intent.status_only;
    let only_checked = || Ok(Output { outcome: Outcome::unchanged(None), pruned: None });
    if let Some(validate) = &validate
        && validate.check_offline(&definitions, &args.identity, partial, task)?
        && validate.only
    {
        return only_checked();
    }

    let cluster = args.connection.open(task, Access::Write).await?;
    let namespace = args.identity.namespace.as_deref().filter(|namespace| !namespace.is_empty());
    let names_namespace =
        namespace.is_some() || definitions.iter().all(|definition| !definition.object.namespace().is_empty());
    let mut targets = targets::resolve(&cluster, definitions, &args.identity, task).await?;
    let by_label = selects
        && !deletes_all
        && !intent.selector.is_empty()
        && matches!(&targets[..], [only] if only.desired.name().is_empty());
    if deletes_all || by_label {
        ensure!(args.prune.is_none(), "prune takes definitions or names; it cannot be given with a deletion by kind");
        targets = select(&cluster, &targets[0], names_namespace, &intent.selector).await?;
    }
    for Target { desired, .. } in targets.iter_mut().filter(|target| target.listed.is_none()) {
        if let Some(prefix) = args.generate_name.as_deref().filter(|_| desired.id().name.is_empty()) {
            desired.set_meta("generateName", prefix);
        }
        if args.append_hash {
            hash::append(desired);
        }
    }
    reconcile::normalize(&cluster, &mut targets).await;
    if let Some(validate) = &validate {
        let schemas = Schemas::fetch(&cluster, &targets, |_| true).await;
        validate.check(
            targets.iter().map(|target| (&target.desired, schemas.type_of(&target.desired))),
            partial,
            task,
        )?;
        if validate.only {
            return only_checked();
        }
    }

    let Some(name) = args.prune else {
        let outcomes = reconcile::run(&cluster, task, &intent, &targets).await?;
        let outcome = if by_label && intent.state == State::Absent {
            as_one_deletion(outcomes)
        } else {
            outcomes.summarize(outcome::as_results)
        };
        return Ok(Output { outcome, pruned: None });
    };
    let set = ApplySet::new(&name, namespace.unwrap_or(cluster.default_namespace()));
    let (outcomes, upkeep) = prune::run(&cluster, task, &intent, set, targets).await?;
    let mut outcome = outcomes.summarize(outcome::as_results);
    upkeep.outcomes.into_iter().for_each(|other| outcome.absorb(other));
    Ok(Output { outcome, pruned: Some(upkeep.pruned) })
}

/// What the schema cannot say, since it depends on the options' values.
fn refuse_contradictions(intent: &Intent, prunes: bool) -> Result<()> {
    ensure!(
        !prunes || !matches!(intent.state, State::Patched | State::Restarted),
        "prune needs state present, created or absent"
    );
    ensure!(
        !intent.recreate || matches!(intent.state, State::Present | State::Absent),
        "recreate needs state: present"
    );
    if intent.status_only {
        ensure!(matches!(intent.state, State::Present | State::Patched), "subresource needs state present or patched");
        ensure!(!intent.recreate, "parameters are mutually exclusive: subresource|recreate");
        ensure!(!matches!(intent.update, Update::Apply), "subresource with apply needs server_side_apply");
    }
    Ok(())
}

/// kubernetes.core reports a deletion by label as one outcome, whose result lists the server's answers.
fn as_one_deletion(outcomes: Outcomes) -> Outcome {
    let duration = outcomes.each.iter().filter_map(|outcome| outcome.duration).max();
    let answers = |each: Vec<Outcome>| {
        if each.is_empty() {
            Outcome::unchanged(None).result
        } else {
            each.into_iter().map(|outcome| outcome.result).collect()
        }
    };
    Outcome { method: Some(Method::Delete), duration, ..Outcomes { single: false, ..outcomes }.summarize(answers) }
}

/// The live objects of the kind and in the namespace of `pattern`.
async fn select(
    cluster: &Cluster,
    pattern: &Target,
    names_namespace: bool,
    selector: &Selector,
) -> Result<Vec<Target>> {
    let Some(resource) = pattern.kind.resource() else { return Ok(Vec::new()) };
    if resource.namespaced && !names_namespace && cluster.endpoint().namespace.is_none() {
        bail!("Set namespace to say in which namespace to look for {}", resource.plural);
    }
    targets::select(cluster, resource, pattern.desired.namespace(), selector).await
}
