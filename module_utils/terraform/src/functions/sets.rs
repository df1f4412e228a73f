//! Functions of sets.

use super::definition::{Arguments, CallResult, Function, NO_LIMIT, check_size};
use crate::types::ValueType;
use crate::value::{SequenceKind, Value};

pub(super) const ALL: &[Function] = &[
    ("setintersection", 1, NO_LIMIT, |args| {
        filter_first_set(args, |item, others| others.iter().all(|set| contains(set, item)))
    }),
    ("setproduct", 2, NO_LIMIT, product),
    ("setsubtract", 2, 2, |args| filter_first_set(args, |item, others| !contains(&others[0], item))),
    ("setunion", 1, NO_LIMIT, |args| {
        sets(args).map(|(member, sets)| Value::sequence(SequenceKind::Set, member, sets.concat()))
    }),
];

/// The one type of the members of all the arguments, and the sorted members of each.
fn sets(args: &Arguments) -> CallResult<(ValueType, Vec<Vec<Value>>)> {
    let lists =
        (0..args.values.len()).map(|position| args.list(position, ValueType::Any)).collect::<CallResult<Vec<_>>>()?;
    // `[]` has no say in the type.
    let types: Vec<_> =
        lists.iter().filter(|(of, items)| *of != ValueType::Any || !items.is_empty()).map(|(of, _)| of).collect();
    let member = if types.is_empty() {
        ValueType::Any
    } else {
        ValueType::unify(types).ok_or("the elements must all have one type")?
    };
    let set = ValueType::Set(member.clone().into());
    let members = |(_, items): &(_, Vec<Value>)| Ok(set.convert(&Value::tuple(items.clone()))?.items()?.to_vec());
    Ok((member, lists.iter().map(members).collect::<CallResult<_>>()?))
}

fn contains(sorted: &[Value], item: &Value) -> bool {
    sorted.binary_search_by(|member| member.order(item)).is_ok()
}

fn filter_first_set(args: &Arguments, keeps: fn(&Value, &[Vec<Value>]) -> bool) -> CallResult {
    let (member, sets) = sets(args)?;
    Ok(Value::sequence(SequenceKind::Set, member, sets[0].iter().filter(|item| keeps(item, &sets[1..])).cloned()))
}

fn product(args: &Arguments) -> CallResult {
    let (mut rows, mut types) = (vec![Vec::new()], Vec::new());
    for (position, list) in args.values.iter().enumerate() {
        let (member, items) = args.list(position, ValueType::Any)?;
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
