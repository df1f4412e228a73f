//! The ways in which a task says which objects it is about.

use std::borrow::Cow;
use std::rc::Rc;

use anyhow::{Context, Result, bail, ensure};
use cluster::{Cluster, Collection, Resource, Selectors};
use manifest::Object;
use manifest::definition::{self, Definitions};
use manifest::selector::Selector;
use serde_json::Value;

use super::first_reads::{Listing, first_reads};
use super::kinds::KindRef;
use super::target::{self, Kind, Target};
use crate::engine::Engine;

/// An empty name is usually a variable that was not set, and the patch was meant for one object.
pub const EMPTY_NAME: &str =
    "name is empty; leave it out if every object that label_selectors matches is to be patched";

/// Which objects a task is about.
pub enum Selection {
    /// Those that are defined. One without a name stands for no live object.
    Definitions(Definitions),
    /// The object of this kind and name.
    Name(KindRef, String),
    /// The same as `Definitions`, but one without a name stands for the live objects of its kind that match.
    Labels(Definitions, Selector, NoNamespace),
    /// The same as `Labels`, and each object that matches is given the definition as its own.
    EachMatch(Definitions, Selector, NoNamespace),
    /// The objects of this kind in its namespace, which the task or its context must name. A selector narrows them.
    All(KindRef, Option<Selector>),
}

/// Where to list if the context names no namespace.
#[derive(Clone, Copy)]
pub enum NoNamespace {
    /// In that of the definition, or else in `default`.
    UseOwn,
    /// In all namespaces.
    Everywhere,
    /// Nowhere: the task fails.
    Refuse,
}

impl Selection {
    /// What it says before the cluster is asked, as definitions.
    pub fn definitions(&self) -> Cow<'_, Definitions> {
        match self {
            Self::Definitions(definitions) | Self::Labels(definitions, ..) | Self::EachMatch(definitions, ..) => {
                Cow::Borrowed(definitions)
            }
            Self::Name(kind, name) => Cow::Owned(kind.clone().define(Some(name.clone()))),
            Self::All(kind, _) => Cow::Owned(kind.clone().define(None)),
        }
    }

    /// Whether it finds its objects by listing.
    pub fn lists(&self) -> bool {
        match self {
            Self::Labels(..) | Self::EachMatch(..) | Self::All(..) => true,
            Self::Definitions(_) | Self::Name(..) => false,
        }
    }

    /// Its objects. A definition whose kind the cluster lacks stays among them, since nothing can be listed for it.
    pub async fn targets(self, engine: &Engine) -> Result<Vec<Target>> {
        self.checked_targets(engine, async |_| Ok(())).await
    }

    /// The same, if `check` accepts each definition. It is asked before a listing, which might find nothing to check.
    pub(crate) async fn checked_targets(
        self,
        engine: &Engine,
        check: impl AsyncFn(&Target) -> Result<()>,
    ) -> Result<Vec<Target>> {
        let shares_definition = matches!(self, Self::EachMatch(..));
        let (definitions, listing) = match self {
            Self::Definitions(definitions) => (definitions, None),
            Self::Name(kind, name) => (kind.define(Some(name)), None),
            Self::Labels(definitions, selector, rule) | Self::EachMatch(definitions, selector, rule) => {
                (definitions, Some((Some(selector), rule)))
            }
            Self::All(kind, selector) => {
                let rule = if kind.namespace.is_some() { NoNamespace::UseOwn } else { NoNamespace::Refuse };
                (kind.define(None), Some((selector, rule)))
            }
        };
        let cluster = &engine.cluster;
        let by_labels = listing.as_ref().map(|(selector, _)| Listing {
            selectors: Selectors::by_labels(selector.as_ref()),
            namespace: cluster.default_namespace(),
        });
        cluster.read_early(&first_reads(&definitions, by_labels.as_ref())).await;
        let mut targets = Vec::new();
        for defined in target::resolve(engine, definitions).await? {
            check(&defined).await?;
            match (&listing, &defined.kind) {
                (Some((selector, rule)), Kind::Served(resource)) if defined.desired.name().is_empty() => {
                    if definition::is_left_empty(&defined.desired, "name") {
                        ensure!(!shares_definition, "{}: {EMPTY_NAME}", defined.desired.id());
                        engine.access.found_empty("name", &engine.task).with_context(|| defined.desired.id())?;
                    }
                    let collection = where_to_list(cluster, resource, &defined.desired, *rule)?;
                    let listed = target::list(cluster, collection, selector.as_ref()).await?.into_iter();
                    let define =
                        |found: Target| if shares_definition { found.defined_as(&defined.desired) } else { found };
                    targets.extend(listed.map(define));
                }
                _ => targets.push(defined),
            }
        }
        Ok(targets)
    }
}

fn where_to_list(
    cluster: &Cluster,
    resource: &Rc<Resource>,
    definition: &Value,
    rule: NoNamespace,
) -> Result<Collection> {
    if resource.namespaced && cluster.endpoint().namespace.is_none() {
        match rule {
            NoNamespace::UseOwn => {}
            NoNamespace::Everywhere => return Ok(Collection::everywhere(resource)),
            NoNamespace::Refuse => bail!("Set namespace to say in which namespace to look for {}", resource.plural),
        }
    }
    Collection::in_namespace(resource, definition.namespace())
        .with_context(|| format!("Failed to list {}", resource.plural))
}
