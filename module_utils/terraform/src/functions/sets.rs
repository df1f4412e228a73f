//! Functions of sets.

use super::definition::{ANY, Arguments, Function, Outcome, fits};
use crate::types::Type;
use crate::value::{SequenceKind, Value};

pub(super) const ALL: &[Function] = &[
    ("setintersection", 1, ANY, |it| combine(it, |item, others| others.iter().all(|set| holds(set, item)))),
    ("setproduct", 2, ANY, product),
    ("setsubtract", 2, 2, |it| combine(it, |item, others| !holds(&others[0], item))),
    ("setunion", 1, ANY, |it| Ok(set(sets(it)?.concat()))),
];

fn set(items: Vec<Value>) -> Value {
    Value::sequence(SequenceKind::Set, items)
}

/// The sorted members of each argument, all of one type.
fn sets(it: &Arguments) -> Outcome<Vec<Vec<Value>>> {
    let lists = it.values.iter().map(Value::items).collect::<Outcome<Vec<_>>>()?;
    let common = Type::common(lists.iter().copied().flatten()).ok_or("the elements must all have one type")?;
    let members =
        |list: &&[Value]| Ok(set(list.iter().map(|it| common.conform(it)).collect::<Outcome<_>>()?).items()?.to_vec());
    lists.iter().map(members).collect()
}

fn holds(sorted: &[Value], item: &Value) -> bool {
    sorted.binary_search_by(|member| member.order(item)).is_ok()
}

fn combine(it: &Arguments, keeps: fn(&Value, &[Vec<Value>]) -> bool) -> Outcome {
    let sets = sets(it)?;
    Ok(set(sets[0].iter().filter(|item| keeps(item, &sets[1..])).cloned().collect()))
}

fn product(it: &Arguments) -> Outcome {
    let mut rows = vec![Vec::new()];
    for list in it.values {
        let items = Type::Any.convert_all(list.items()?)?;
        fits(rows.len().saturating_mul(list.summary().weight).saturating_mul(it.values.len()))?;
        rows = rows
            .iter()
            .flat_map(|row| items.iter().map(move |item| [row, std::slice::from_ref(item)].concat()))
            .collect();
    }
    let has_set = it.values.iter().any(|list| list.sequence_kind() == Some(SequenceKind::Set));
    Ok(Value::sequence(
        if has_set { SequenceKind::Set } else { SequenceKind::List },
        rows.into_iter().map(Value::tuple),
    ))
}
