//! Values that cannot be computed yet, and what each of them waits for.

use std::collections::HashSet;
use std::rc::Rc;

use super::Value;
use crate::error::Location;

/// A value that depends on missing ones. It is no error until an object needs it.
#[derive(Debug)]
pub(crate) struct Unknown {
    /// The missing values that this one waits for, of which there is at least one.
    pub missing_values: Vec<Rc<MissingValue>>,
    /// Whether this is the missing value itself, and not one computed from it.
    is_direct: bool,
    pub(super) size: usize,
}

/// A value that is missing, and that the user can supply.
#[derive(Clone, Debug)]
pub(crate) struct MissingValue {
    pub reference: String,
    pub origin: Origin,
    pub at: Location,
}

/// Where a missing value would have come from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Origin {
    /// An attribute of a converted resource that the server or the provider computes.
    Apply,
    DataSource,
    OtherProvider,
    SkippedResource,
    SkippedModule,
    /// The name of an object that has `generate_name`.
    GeneratedName,
    /// The version of a chart, where the configuration has none.
    UnpinnedVersion,
    /// A field under `ignore_changes`.
    Ignored,
    /// A field that Terraform ignores, and of which no state has what the cluster has.
    NotInState,
    /// An ignored field of a list's item, where the state has another item at that index.
    OtherItemInState,
    /// An attribute of another provider's resource, on which the configuration and the state disagree.
    ConflictingState,
    /// A function such as `timestamp`.
    ImpureFunction,
    /// An input variable of the root module.
    Variable,
}

impl Origin {
    pub fn may_be_in_state(self) -> bool {
        !matches!(
            self,
            Self::NotInState | Self::OtherItemInState | Self::ConflictingState | Self::SkippedModule | Self::Variable
        )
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
            Self::UnpinnedVersion => "is not set, so Terraform stays at the installed one",
            Self::Ignored => "is under ignore_changes, so the cluster may have another value",
            Self::NotInState => "is ignored by Terraform, and a state does not show what the cluster has",
            Self::ConflictingState => "has one value in the configuration and another in the state",
            Self::OtherItemInState => {
                "is under ignore_changes, and the state has an item of another name at that index"
            }
            Self::ImpureFunction => "differs from run to run",
            Self::Variable => "has no value",
        }
    }
}

impl Unknown {
    /// The missing value that this is, if a longer reference can be supplied in its place.
    pub fn direct(&self) -> Option<&MissingValue> {
        let missing = self.missing_values.first()?;
        if self.is_direct && missing.origin != Origin::Variable { Some(missing) } else { None }
    }
}

impl Value {
    /// The unknown value that stands for `reference`, which is used at `at`.
    pub fn missing(reference: String, origin: Origin, at: &Location) -> Self {
        let size = reference.len();
        let missing = MissingValue { reference, origin, at: at.clone() };
        Self::Unknown(Unknown { missing_values: vec![missing.into()], is_direct: true, size }.into())
    }

    /// The unknown result of computing with `values`, if any part of one is unknown.
    pub fn unknown_among<'a>(values: impl IntoIterator<Item = &'a Self>) -> Option<Self> {
        let mut missing_values = Vec::new();
        let mut seen = HashSet::new();
        for value in values {
            value.gather_missing(&mut missing_values, &mut seen);
        }
        if missing_values.is_empty() {
            return None;
        }
        let size = missing_values.iter().map(|missing| missing.reference.len()).sum();
        Some(Self::Unknown(Unknown { missing_values, is_direct: false, size }.into()))
    }

    fn gather_missing<'a>(&'a self, missing_values: &mut Vec<Rc<MissingValue>>, seen: &mut HashSet<&'a str>) {
        if let Self::Unknown(unknown) = self {
            for missing in &unknown.missing_values {
                if seen.insert(&missing.reference) {
                    missing_values.push(missing.clone());
                }
            }
        } else if self.summary().has_unknown {
            for member in self.members() {
                member.gather_missing(missing_values, seen);
            }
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
