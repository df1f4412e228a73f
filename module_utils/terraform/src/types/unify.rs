//! Finds the one type that several convert to, as for the two results of a conditional.

use super::ValueType;
use crate::value::Value;

/// How many candidates for the common type are tried. Each is tried against every type, so only the likeliest are.
const MAX_CANDIDATES: usize = 64;

impl ValueType {
    /// The one type that all of `values` convert to, if there is one.
    pub fn common<'a>(values: impl IntoIterator<Item = &'a Value>) -> Option<Self> {
        let types: Vec<_> = values.into_iter().map(Self::of).collect();
        Self::unify(types.iter().collect())
    }

    /// The one type that all of `types` convert to, if there is one.
    pub fn unify(mut types: Vec<&Self>) -> Option<Self> {
        if types.is_empty() {
            return None;
        }
        types.retain(|of| **of != Self::Unknown);
        types.dedup();
        let typed: Vec<_> = types.iter().copied().filter(|of| **of != Self::Any).collect();
        let first = match typed.as_slice() {
            [] if types.is_empty() => return Some(Self::Unknown),
            [] => return Some(Self::Any),
            [only] if types.len() == 1 => return Some((*only).clone()),
            [first, ..] => *first,
        };
        let has_any = typed.len() < types.len();
        let all = |test: fn(&Self) -> bool| typed.iter().all(|of| test(of));
        let any = |test: fn(&Self) -> bool| typed.iter().any(|of| test(of));
        if !first.is_primitive() && typed.iter().all(|of| std::mem::discriminant(*of) == std::mem::discriminant(first))
        {
            // A bare null takes the type of a primitive beside it, but not that of a collection.
            return if has_any { Some(Self::Any) } else { Self::unify_one_kind(&typed) };
        }
        if any(|of| matches!(of, Self::Object(_))) && any(|of| matches!(of, Self::Tuple(_))) {
            return None;
        }
        let are_maps = all(|of| matches!(of, Self::Map(_) | Self::Object(_)));
        let are_lists = all(|of| matches!(of, Self::List(_) | Self::Tuple(_)));
        // Objects beside maps become maps, and tuples beside lists become lists.
        if (are_maps || are_lists) && !has_any {
            let (structures, mut collections): (Vec<_>, Vec<_>) =
                typed.iter().partition(|of| matches!(of, Self::Object(_) | Self::Tuple(_)));
            if let Some(collection) = Self::as_collection(&structures) {
                collections.push(&collection);
                if let Some(unified) = Self::unify_one_kind(&collections) {
                    return Some(unified);
                }
            }
        }
        match Self::most_general(typed) {
            None if has_any => Some(Self::Any),
            found => found,
        }
    }

    /// Unifies types that are all lists, all tuples or the like, member by member.
    fn unify_one_kind(types: &[&Self]) -> Option<Self> {
        if !types.iter().all(|of| of.has_shape_of(types[0])) {
            return Self::as_collection(types);
        }
        let rows: Vec<_> = types.iter().map(|of| of.members()).collect();
        let column = |index| Self::unify(rows.iter().map(|row| row[index]).collect());
        Some(types[0].with_members((0..rows[0].len()).map(column).collect::<Option<_>>()?))
    }

    /// The list type for tuples, or the map type for objects, that takes all their members.
    fn as_collection(structures: &[&Self]) -> Option<Self> {
        let member = Self::unify(structures.iter().flat_map(|of| of.members()).collect())?.into();
        let collection = if matches!(structures[0], Self::Tuple(_)) { Self::List(member) } else { Self::Map(member) };
        if structures.iter().all(|of| of.converts_to(&collection)) { Some(collection) } else { None }
    }

    /// The first of `types`, in Terraform's order of preference, that all the others convert to.
    fn most_general(mut types: Vec<&Self>) -> Option<Self> {
        types.sort_by_cached_key(|of| of.preference());
        types.dedup();
        let takes_all = |wanted: &&&Self| types.iter().all(|of| of.converts_to(wanted));
        types.iter().take(MAX_CANDIDATES).find(takes_all).map(|found| (*found).clone())
    }

    /// The rank of this type among the candidates for a common one. The lowest is preferred.
    fn preference(&self) -> Vec<u8> {
        let own = match self {
            Self::String => 0,
            Self::Number | Self::Bool => 1,
            Self::List(_) => 2,
            Self::Tuple(_) => 3,
            Self::Set(_) => 4,
            Self::Map(_) => 5,
            Self::Object(_) => 6,
            Self::Any | Self::Unknown => 7,
        };
        std::iter::once(own).chain(self.members().into_iter().flat_map(Self::preference)).collect()
    }

    /// Whether a number or a bool in this type meets an unknown part of `other`, which may turn out to be a string.
    pub fn could_be_converted_by(&self, other: &Self) -> bool {
        if self.has_shape_of(other) {
            return self
                .members()
                .into_iter()
                .zip(other.members())
                .any(|(own, other)| own.could_be_converted_by(other));
        }
        self.holds(|inner| matches!(inner, Self::Number | Self::Bool)) && other.holds(|inner| *inner == Self::Unknown)
    }

    /// Whether a value of this type may convert to `wanted`. A string may still hold no number.
    pub(super) fn converts_to(&self, wanted: &Self) -> bool {
        match (self, wanted) {
            _ if self.is_open() || wanted.is_open() => true,
            (Self::String, _) => wanted.is_primitive(),
            (Self::Number | Self::Bool, _) => self == wanted || *wanted == Self::String,
            (Self::List(from) | Self::Set(from), Self::List(to) | Self::Set(to)) | (Self::Map(from), Self::Map(to)) => {
                from.converts_to(to)
            }
            (Self::Tuple(from), Self::Tuple(to)) => {
                from.len() == to.len() && from.iter().zip(to.iter()).all(|(from, to)| from.converts_to(to))
            }
            (Self::Object(from), Self::Object(to)) => {
                to.iter().all(|(name, to)| from.get(name).is_some_and(|from| from.converts_to(to)))
            }
            (Self::Map(from), Self::Object(to)) => to.values().all(|to| from.converts_to(to)),
            (Self::Tuple(_), Self::List(to) | Self::Set(to)) | (Self::Object(_), Self::Map(to)) => {
                self.member_for(to).is_some_and(|to| self.members().iter().all(|from| from.converts_to(&to)))
            }
            _ => false,
        }
    }

    /// The type that the members of this tuple or object get in a collection of `wanted`.
    pub(super) fn member_for(&self, wanted: &Self) -> Option<Self> {
        let members = self.members();
        if !wanted.is_open() || members.is_empty() {
            return Some(wanted.clone());
        }
        let is_untyped = members.iter().all(|member| member.is_open());
        Self::unify(members).filter(|unified| *unified != Self::Any || is_untyped || matches!(self, Self::Object(_)))
    }
}
