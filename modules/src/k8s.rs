//! The module `k8s`.

use anyhow::{Result, bail, ensure};
use cluster::Cluster;
use manifest::field_path::HiddenFields;
use manifest::selector::Selector;
use manifest::{Object, hash};
use plan::MergeType;
use raw_module::Task;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::batch::Pace;
use crate::options::connection::{Access, Connection};
use crate::options::delete::DeleteOptions;
use crate::options::identity::Identity;
use crate::options::source::Source;
use crate::options::template;
use crate::options::update::{ServerSideApply, UpdateOptions};
use crate::options::validate::Validate;
use crate::options::wait::WaitOptions;
use crate::outcome::{self, Method, Outcome};
use crate::reconcile::{self, Intent, State};
use crate::schemas::Schemas;
use crate::targets::{self, KIND_REQUIRED, Target};

pub const EXAMPLES: &str = include_str!("examples/k8s.yml");

pub type Output = Outcome;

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
    /// `present` creates or updates the object, `patched` updates it only if it exists, and `absent` deletes it.
    #[schemars(extend("default" = "present"))]
    state: Wanted,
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
    /// With `absent`, a `kind` and no name, delete the objects that match.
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
}

/// `name` is shared with modules that have no `generate_name`, so the rule is added here.
fn name_excludes_generate_name(options: &mut schemars::Schema) {
    if let Some(name) = options.pointer_mut("/properties/name") {
        name["x-excludes"] = ["generate_name"].into();
    }
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Wanted {
    Present,
    Patched,
    Absent,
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
        state: match args.state {
            Wanted::Present => State::Present,
            Wanted::Patched => State::Patched,
            Wanted::Absent => State::Absent,
        },
        update: args.update.resolve(merge_types, args.server_side_apply.is_some()),
        server_side: args.server_side_apply.filter(|_| args.update.apply),
        delete: args.delete_options.unwrap_or_default(),
        selector: targets::selector_for_writing(&args.label_selectors.unwrap_or_default())?,
        hidden: HiddenFields::parse(&args.hidden_fields.unwrap_or_default())?,
        wait: args.wait.resolve(task)?,
        pace: args.pace,
    };
    let definitions = match args.template {
        Some(rendered) => Some(template::load(rendered, task)?),
        None => args.source.load(&args.connection, task).await?,
    };
    let unnamed = intent.state == State::Absent && !args.identity.has_name();
    let deletes_all = unnamed && args.delete_all && definitions.is_none();
    ensure!(
        !deletes_all || args.identity.name.is_none(),
        "name is empty; leave it out if delete_all is to delete every object"
    );
    ensure!(definitions.is_some() || args.identity.kind.is_some(), KIND_REQUIRED);

    let cluster = args.connection.open(task, Access::Write).await?;
    let definitions = targets::or_options(definitions);
    let names_namespace = args.identity.namespace.as_ref().is_some_and(|namespace| !namespace.is_empty())
        || definitions.iter().all(|definition| !definition.object.namespace().is_empty());
    let mut targets = targets::resolve(&cluster, definitions, &args.identity, task).await?;
    let deletes_by_label =
        unnamed && !intent.selector.is_empty() && matches!(&targets[..], [only] if only.desired.name().is_empty());
    if deletes_all || deletes_by_label {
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
    if let Some(validate) = args.validate.filter(|_| intent.state != State::Absent) {
        let schemas = Schemas::fetch(&cluster, &targets, |_| true).await;
        validate.check(
            targets.iter().map(|target| (&target.desired, schemas.type_of(&target.desired))),
            intent.state == State::Patched,
            task,
        )?;
    }

    let mut outcomes = reconcile::run(&cluster, task, &intent, targets).await?;
    if deletes_all || !deletes_by_label {
        return Ok(outcomes.summarize(outcome::as_results));
    }
    // kubernetes.core reports a deletion by label as one outcome, whose result lists the server's answers.
    outcomes.single = false;
    let duration = intent.wait.map(|_| outcomes.each.iter().filter_map(|outcome| outcome.duration).max().unwrap_or(0));
    let answers = |each: Vec<Outcome>| {
        if each.is_empty() {
            Outcome::unchanged(None).result
        } else {
            each.into_iter().map(|outcome| outcome.result).collect()
        }
    };
    Ok(Outcome { method: Some(Method::Delete), duration, ..outcomes.summarize(answers) })
}

/// The live objects to delete, of the kind and in the namespace of `pattern`.
async fn select(
    cluster: &Cluster,
    pattern: &Target,
    names_namespace: bool,
    selector: &Selector,
) -> Result<Vec<Target>> {
    let Some(resource) = pattern.kind.resource() else { return Ok(Vec::new()) };
    if resource.namespaced && !names_namespace && cluster.endpoint().namespace.is_none() {
        bail!("Set namespace to say where {} are to be deleted", resource.plural);
    }
    targets::select(cluster, resource, pattern.desired.namespace(), selector).await
}
