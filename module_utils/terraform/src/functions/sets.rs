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
    ("setunion", 1, NO_LIMIT, |args| Ok(set(sets(args)?.concat()))),
];

fn set(items: Vec<Value>) -> Value {
    Value::sequence(SequenceKind::Set, items)
}

/// The sorted members of each argument, all of one type.
fn sets(args: &Arguments) -> CallResult<Vec<Vec<Value>>> {
    let lists = args.values.iter().map(Value::items).collect::<CallResult<Vec<_>>>()?;
    let common = ValueType::common(lists.iter().copied().flatten()).ok_or("the elements must all have one type")?;
    let members = |list: &&[Value]| {
        Ok(set(list.iter().map(|item| common.conform(item)).collect::<CallResult<_>>()?).items()?.to_vec())
    };
    lists.iter().map(members).collect()
}

fn contains(sorted: &[Value], item: &Value) -> bool {
    sorted.binary_search_by(|member| member.order(item)).is_ok()
}

fn filter_first_set(args: &Arguments, keeps: fn(&Value, &[Vec<Value>]) -> bool) -> CallResult {
    let sets = sets(args)?;
    Ok(set(sets[0].iter().filter(|item| keeps(item, &sets[1..])).cloned().collect()))
}

fn product(args: &Arguments) -> CallResult {
    let mut rows = vec![Vec::new()];
    for list in args.values {
        let items = ValueType::Any.convert_all(list.items()?)?;
        check_size(rows.len().saturating_mul(list.summary().size).saturating_mul(args.values.len()))?;
        rows = rows
            .iter()
            .flat_map(|row| items.iter().map(move |item| [row, std::slice::from_ref(item)].concat()))
            .collect();
    }
    let has_set = args.values.iter().any(|list| list.sequence_kind() == Some(SequenceKind::Set));
    Ok(Value::sequence(
        if has_set { SequenceKind::Set } else { SequenceKind::List },
        rows.into_iter().map(Value::tuple),
    ))
}
