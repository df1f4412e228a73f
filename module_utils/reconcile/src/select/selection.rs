//! The ways in which a task says which objects it is about.

use std::borrow::Cow;

use anyhow::{Context, Result, ensure};
use cluster::{Collection, Selectors};
use manifest::Object;
use manifest::definition::{self, Definitions};
use manifest::selector::Selector;

use super::first_reads::{Listing, first_reads};
use super::kinds::KindRef;
use super::target::{self, Kind, Target};
use crate::engine::Engine;

/// The refusal of a patch by labels with an empty name. That is usually a variable that was not set, so the patch
/// was meant for one object.
pub const EMPTY_NAME: &str =
    "name is empty; leave it out if every object that label_selectors matches is to be patched";

/// Which objects a task is about.
pub enum Selection {
    /// The objects that are defined. A definition without a name stands for no live object.
    Definitions(Definitions),
    /// The object of this kind and name.
    Name(KindRef, String),
    /// The objects that are defined, where a definition without a name stands for the live objects of its kind that
    /// the selector matches. The task or its context must name the namespace.
    Labels(Definitions, Selector),
    /// The objects that [`Selection::Labels`] would find, each of which is given the definition as its own.
    EachMatch(Definitions, Selector),
    /// The objects of this kind in its namespace, which the task or its context must name. A selector narrows them.
    All(KindRef, Option<Selector>),
}

impl Selection {
    /// What the selection says before the cluster is asked, as definitions.
    pub(crate) fn definitions(&self) -> Cow<'_, Definitions> {
        match self {
            Self::Definitions(definitions) | Self::Labels(definitions, ..) | Self::EachMatch(definitions, ..) => {
                Cow::Borrowed(definitions)
            }
            Self::Name(kind, name) => Cow::Owned(kind.clone().define(Some(name.clone()))),
            Self::All(kind, _) => Cow::Owned(kind.clone().define(None)),
        }
    }

    /// Whether the objects are found by a list request.
    pub fn lists(&self) -> bool {
        match self {
            Self::Labels(..) | Self::EachMatch(..) | Self::All(..) => true,
            Self::Definitions(_) | Self::Name(..) => false,
        }
    }

    /// The selected objects. A definition whose kind the cluster lacks stays among them, since nothing can be listed
    /// for it.
    pub async fn targets(self, engine: &Engine) -> Result<Vec<Target>> {
        self.checked_targets(engine, async |_| Ok(())).await
    }

    /// The selected objects, if `check` accepts each definition. `check` is asked before a list request, which might
    /// find nothing to check.
    pub(crate) async fn checked_targets(
        self,
        engine: &Engine,
        check: impl AsyncFn(&Target) -> Result<()>,
    ) -> Result<Vec<Target>> {
        let shares_definition = matches!(self, Self::EachMatch(..));
        let lists = self.lists();
        let (definitions, selector) = match self {
            Self::Definitions(definitions) => (definitions, None),
            Self::Name(kind, name) => (kind.define(Some(name)), None),
            Self::Labels(definitions, selector) | Self::EachMatch(definitions, selector) => {
                (definitions, Some(selector))
            }
            Self::All(kind, selector) => (kind.define(None), selector),
        };
        let cluster = &engine.cluster;
        let has_namespace = cluster.endpoint().namespace.is_some() || (lists && definitions.all_name_a_namespace());
        let listing =
            Listing { selectors: Selectors::by_labels(selector.as_ref()), namespace: cluster.default_namespace() };
        cluster.read_early(&first_reads(&definitions, if lists { Some(&listing) } else { None })).await;

        let mut targets = Vec::new();
        for defined in target::resolve(engine, definitions).await? {
            check(&defined).await?;
            let resource = match &defined.kind {
                Kind::Served(resource) if lists && defined.desired.name().is_empty() => resource,
                _ => {
                    targets.push(defined);
                    continue;
                }
            };
            if definition::is_left_empty(&defined.desired, "name") {
                ensure!(!shares_definition, "{}: {EMPTY_NAME}", defined.desired.id());
                engine.access.found_empty("name", &engine.task).with_context(|| defined.desired.id())?;
            }
            let plural = &resource.plural;
            // Without this, a deletion by labels would go to `default`, which nobody has chosen.
            ensure!(
                has_namespace || !resource.namespaced,
                "Set namespace to say in which namespace to look for {plural}"
            );
            let collection = Collection::in_namespace(resource, defined.desired.namespace())
                .with_context(|| format!("Failed to list {plural}"))?;
            for found in target::list(cluster, collection, selector.as_ref()).await? {
                targets.push(if shares_definition { found.defined_as(&defined.desired) } else { found });
            }
        }
        Ok(targets)
    }
}
