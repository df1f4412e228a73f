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

/// An empty name is usually a variable that was not set, and the patch was meant for one object.
pub const EMPTY_NAME: &str =
    "name is empty; leave it out if every object that label_selectors matches is to be patched";

/// Which objects a task is about.
pub enum Selection {
    /// Those that are defined. One without a name stands for no live object.
    Definitions(Definitions),
    /// The object of this kind and name.
    Name(KindRef, String),
    /// The same as `Definitions`, but one without a name stands for the live objects of its kind that match, in a
    /// namespace that the task or its context must name.
    Labels(Definitions, Selector),
    /// The same as `Labels`, and each object that matches is given the definition as its own.
    EachMatch(Definitions, Selector),
    /// The objects of this kind in its namespace, which the task or its context must name. A selector narrows them.
    All(KindRef, Option<Selector>),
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
        let by_labels = lists.then(|| Listing {
            selectors: Selectors::by_labels(selector.as_ref()),
            namespace: cluster.default_namespace(),
        });
        cluster.read_early(&first_reads(&definitions, by_labels.as_ref())).await;
        let mut targets = Vec::new();
        for defined in target::resolve(engine, definitions).await? {
            check(&defined).await?;
            match &defined.kind {
                Kind::Served(resource) if lists && defined.desired.name().is_empty() => {
                    if definition::is_left_empty(&defined.desired, "name") {
                        ensure!(!shares_definition, "{}: {EMPTY_NAME}", defined.desired.id());
                        engine.access.found_empty("name", &engine.task).with_context(|| defined.desired.id())?;
                    }
                    let plural = &resource.plural;
                    ensure!(
                        has_namespace || !resource.namespaced,
                        "Set namespace to say in which namespace to look for {plural}"
                    );
                    let collection = Collection::in_namespace(resource, defined.desired.namespace())
                        .with_context(|| format!("Failed to list {plural}"))?;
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
