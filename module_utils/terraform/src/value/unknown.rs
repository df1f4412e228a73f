//! Values that cannot be computed yet, and what each of them waits for.

use std::collections::HashSet;
use std::rc::Rc;

use super::Value;
use crate::error::Place;

/// It is no error until an object needs it.
#[derive(Debug)]
pub(crate) struct Unknown {
    /// At least one.
    pub needs: Vec<Rc<Need>>,
    /// Whether this is the value of its one need, and not one computed from it.
    is_direct: bool,
    pub(super) size: usize,
}

/// A value that the user can supply.
#[derive(Clone, Debug)]
pub(crate) struct Need {
    pub reference: String,
    pub origin: Origin,
    pub at: Place,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Origin {
    Apply,
    DataSource,
    OtherProvider,
    SkippedResource,
    SkippedModule,
    GeneratedName,
    /// The version of a chart, where the configuration has none.
    Unpinned,
    /// A field under `ignore_changes`.
    Ignored,
    /// A field that Terraform ignores, and of which no state has what the cluster has.
    NotInState,
    /// An ignored field of a list's item, where the state has another item at that index.
    Displaced,
    /// An attribute of another provider's resource, on which the configuration and the state disagree.
    Disputed,
    /// A function such as `timestamp`.
    Volatile,
    Variable,
}

impl Origin {
    pub fn may_be_in_state(self) -> bool {
        !matches!(self, Self::NotInState | Self::Displaced | Self::Disputed | Self::SkippedModule | Self::Variable)
    }

    /// What to say after the reference.
    pub fn reason(self) -> &'static str {
        match self {
            Self::Apply => "is known only after an apply",
            Self::DataSource => "comes from a data source",
            Self::OtherProvider => "comes from another provider",
            Self::SkippedResource => "comes from a resource that is skipped",
            Self::SkippedModule => "comes from a module that is skipped",
            Self::GeneratedName => "is generated",
            Self::Unpinned => "is not set, so Terraform stays at the installed one",
            Self::Ignored => "is under ignore_changes, so the cluster may have another value",
            Self::NotInState => "is ignored by Terraform, and a state does not show what the cluster has",
            Self::Disputed => "has one value in the configuration and another in the state",
            Self::Displaced => "is under ignore_changes, and the state has an item of another name at that index",
            Self::Volatile => "differs from run to run",
            Self::Variable => "has no value",
        }
    }
}

impl Unknown {
    /// The need whose value this is, if a longer reference can be supplied in its place.
    pub fn direct(&self) -> Option<&Need> {
        self.needs.first().map(Rc::as_ref).filter(|need| self.is_direct && need.origin != Origin::Variable)
    }
}

impl Value {
    pub fn needing(need: Need) -> Self {
        Self::Unknown(Unknown { size: need.reference.len(), needs: vec![need.into()], is_direct: true }.into())
    }

    /// The unknown result of computing with `values`, if any part of one is unknown.
    pub fn unknown_among<'a>(values: impl IntoIterator<Item = &'a Self>) -> Option<Self> {
        let (mut needs, mut seen) = (Vec::new(), HashSet::new());
        values.into_iter().for_each(|value| value.gather_needs(&mut needs, &mut seen));
        let size = needs.iter().map(|need| need.reference.len()).sum();
        (!needs.is_empty()).then(|| Self::Unknown(Unknown { needs, is_direct: false, size }.into()))
    }

    fn gather_needs<'a>(&'a self, needs: &mut Vec<Rc<Need>>, seen: &mut HashSet<&'a str>) {
        if let Self::Unknown(unknown) = self {
            needs.extend(unknown.needs.iter().filter(|need| seen.insert(&need.reference)).cloned());
        } else if self.summary().has_unknown {
            self.members().for_each(|member| member.gather_needs(needs, seen));
        }
    }

    /// The unknown result of computing with this value, unless at least its outermost level is known.
    pub fn if_unknown(&self) -> Option<Self> {
        if self.is_unknown() { Self::unknown_among([self]) } else { None }
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self, Self::Unknown(_))
    }
}
