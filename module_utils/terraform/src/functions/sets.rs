//! Functions of sets.

use super::definition::{Arguments, CallResult, Function, List, NO_LIMIT, check_size};
use crate::types::ValueType;
use crate::value::{SequenceKind, Value};

pub(super) const ALL: &[Function] = &[
    ("setintersection", 1, NO_LIMIT, |args| {
        filter_first_set(args, |item, others| others.iter().all(|set| contains(set, item)))
    }),
    ("setproduct", 2, NO_LIMIT, product),
    ("setsubtract", 2, 2, |args| filter_first_set(args, |item, others| !contains(&others[0], item))),
    ("setunion", 1, NO_LIMIT, union),
];

/// The one type of the members of all the arguments, and the sorted members of each.
fn sets(args: &Arguments) -> CallResult<(ValueType, Vec<Vec<Value>>)> {
    let mut lists = Vec::new();
    for position in 0..args.values.len() {
        lists.push(args.list(position, ValueType::Any)?);
    }
    // `[]` has no say in the type.
    let typed_lists = lists.iter().filter(|list| list.member != ValueType::Any || !list.items.is_empty());
    let types: Vec<_> = typed_lists.map(|list| &list.member).collect();
    let member = if types.is_empty() {
        ValueType::Any
    } else {
        ValueType::unify(types).ok_or("the elements must all have one type")?
    };
    let set_type = ValueType::Set(member.clone().into());
    let mut sets = Vec::new();
    for list in lists {
        sets.push(set_type.convert(&Value::tuple(list.items))?.items()?.to_vec());
    }
    Ok((member, sets))
}

fn union(args: &Arguments) -> CallResult {
    let (member, sets) = sets(args)?;
    Ok(Value::sequence(SequenceKind::Set, member, sets.concat()))
}

fn contains(sorted: &[Value], item: &Value) -> bool {
    sorted.binary_search_by(|member| member.order(item)).is_ok()
}

/// The members of the first set that `keeps` accepts, given the other sets.
fn filter_first_set(args: &Arguments, keeps: fn(&Value, &[Vec<Value>]) -> bool) -> CallResult {
    let (member, sets) = sets(args)?;
    Ok(Value::sequence(SequenceKind::Set, member, sets[0].iter().filter(|item| keeps(item, &sets[1..])).cloned()))
}

fn product(args: &Arguments) -> CallResult {
    let mut rows = vec![Vec::new()];
    let mut types = Vec::new();
    for (position, list) in args.values.iter().enumerate() {
        let List { member, items } = args.list(position, ValueType::Any)?;
        // The rows multiply with each argument, so the size is checked before each round.
        check_size(rows.len().saturating_mul(list.summary().size).saturating_mul(args.values.len()))?;
        types.push(member);
        rows = rows
            .iter()
            .flat_map(|row| items.iter().map(move |item| [row, std::slice::from_ref(item)].concat()))
            .collect();
    }
    let has_set = args.values.iter().any(|list| list.sequence_kind() == Some(SequenceKind::Set));
    let kind = if has_set { SequenceKind::Set } else { SequenceKind::List };
    Ok(Value::sequence(kind, ValueType::Tuple(types.into()), rows.into_iter().map(Value::tuple)))
}
