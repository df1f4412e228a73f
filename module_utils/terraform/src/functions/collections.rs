//! Functions of lists and maps.

use std::collections::{BTreeMap, BTreeSet};

use unicode_segmentation::UnicodeSegmentation;

use super::definition::{Arguments, CallResult, Function, NO_LIMIT};
use super::json_writer::to_json;
use crate::types::ValueType;
use crate::value::{Entries, MappingKind, SequenceKind, Value};

pub(super) const ALL: &[Function] = &[
    ("alltrue", 1, 1, |args| Ok(truths(&args[0])?.iter().all(|truth| *truth).into())),
    ("anytrue", 1, 1, |args| Ok(truths(&args[0])?.contains(&true).into())),
    ("chunklist", 2, 2, chunks),
    ("coalesce", 1, NO_LIMIT, coalesce),
    ("coalescelist", 1, NO_LIMIT, coalesce_list),
    ("compact", 1, 1, |args| Ok(Value::list(texts(&args[0])?.into_iter().filter(|text| !is_blank(text))))),
    ("concat", 1, NO_LIMIT, concat),
    ("contains", 2, 2, |args| Ok(args[0].items()?.iter().any(|item| item.equals(&args[1])).into())),
    ("distinct", 1, 1, distinct),
    ("element", 2, 2, element),
    ("flatten", 1, 1, flatten),
    ("index", 2, 2, |args| {
        Ok(ordered_items(&args[0])?.iter().position(|one| one.equals(&args[1])).ok_or("it is not in the list")?.into())
    }),
    ("keys", 1, 1, |args| Ok(like_map(&args[0], args[0].entries()?.keys().map(|key| key.as_str().into())))),
    ("length", 1, 1, length),
    ("lookup", 2, 3, lookup),
    ("matchkeys", 3, 3, match_keys),
    ("merge", 0, NO_LIMIT, merge),
    ("one", 1, 1, one),
    ("reverse", 1, 1, |args| Ok(like_list(&args[0], args[0].items()?.iter().rev().cloned()))),
    ("slice", 3, 3, slice),
    ("sort", 1, 1, sort),
    ("transpose", 1, 1, transpose),
    ("values", 1, 1, |args| Ok(like_map(&args[0], args[0].entries()?.values().cloned()))),
    ("zipmap", 2, 2, zip),
];

/// A list for a map, whose members have one type, and a tuple for an object.
fn like_map(source: &Value, items: impl Iterator<Item = Value>) -> Value {
    if source.is_map() { Value::list(items) } else { Value::tuple(items) }
}

fn like_list(source: &Value, items: impl Iterator<Item = Value>) -> Value {
    if source.sequence_kind() == Some(SequenceKind::Tuple) { Value::tuple(items) } else { Value::list(items) }
}

/// The items of a list or a tuple. A set has no positions.
fn ordered_items(list: &Value) -> CallResult<&[Value]> {
    if list.sequence_kind() == Some(SequenceKind::Set) { Err(list.expected("a list")) } else { list.items() }
}

fn texts(list: &Value) -> CallResult<Vec<Value>> {
    ValueType::Text.convert_all(list.items()?)
}

fn truths(list: &Value) -> CallResult<Vec<bool>> {
    list.items()?.iter().map(|item| if item.is_null() { Ok(false) } else { item.boolean() }).collect()
}

fn is_blank(value: &Value) -> bool {
    value.is_null() || matches!(value, Value::Text(text) if text.is_empty())
}

fn length(args: &Arguments) -> CallResult {
    match &args[0] {
        Value::Text(text) => Ok(text.graphemes(true).count().into()),
        Value::Mapping(mapping) => Ok(mapping.entries.len().into()),
        other => Ok(other.items()?.len().into()),
    }
}

fn lookup(args: &Arguments) -> CallResult {
    let entries = args[0].entries()?;
    if let Some(found) = entries.get(&*args.text(1)?) {
        return Ok(found.clone());
    }
    let default = args.values.get(2).ok_or("there is no such key")?;
    // The default takes the type of a map's values.
    if args[0].is_map()
        && let Some(member) = entries.values().next()
        && member.summary().depth == 0
        && let Some(member_type) = ValueType::common([member])
    {
        return member_type.convert(default);
    }
    Ok(default.clone())
}

fn element(args: &Arguments) -> CallResult {
    let items = ordered_items(&args[0])?;
    Ok(items[args[1].integer()?.checked_rem_euclid(items.len() as i64).ok_or("the list is empty")? as usize].clone())
}

fn one(args: &Arguments) -> CallResult {
    match args[0].items()? {
        [] => Ok(Value::Null),
        [only] => Ok(only.clone()),
        _ => Err("the list has more than one element".into()),
    }
}

fn coalesce(args: &Arguments) -> CallResult {
    let first = args.values.iter().find(|value| !is_blank(value)).ok_or("every argument is null or empty")?;
    ValueType::common(args.values).ok_or("the arguments must all have one type")?.conform(first)
}

fn coalesce_list(args: &Arguments) -> CallResult {
    for list in args.values.iter().filter(|list| !list.is_null()) {
        if !list.items()?.is_empty() {
            return Ok(list.clone());
        }
    }
    Err("every argument is null or empty".into())
}

fn concat(args: &Arguments) -> CallResult {
    let items = args.values.iter().map(ordered_items).collect::<CallResult<Vec<_>>>()?.concat();
    let are_lists = args.values.iter().all(|list| list.sequence_kind() == Some(SequenceKind::List));
    if are_lists && let Ok(unified) = ValueType::Any.convert_all(&items) {
        return Ok(Value::list(unified));
    }
    Ok(Value::tuple(items))
}

fn chunks(args: &Arguments) -> CallResult {
    let size = usize::try_from(args[1].integer()?).map_err(|_| "the size is negative")?;
    let items = ValueType::Any.convert_all(args[0].items()?)?;
    Ok(Value::list(items.chunks(if size == 0 { usize::MAX } else { size }).map(|chunk| Value::list(chunk.to_vec()))))
}

fn distinct(args: &Arguments) -> CallResult {
    // Sorting finds the repeats without comparing every pair; the positions restore the order.
    let mut items: Vec<_> = ValueType::Any.convert_all(args[0].items()?)?.into_iter().enumerate().collect();
    items.sort_by(|(_, one), (_, other)| one.order(other));
    items.dedup_by(|(_, one), (_, other)| one.order(other).is_eq());
    items.sort_by_key(|(position, _)| *position);
    Ok(Value::list(items.into_iter().map(|(_, item)| item)))
}

fn flatten(args: &Arguments) -> CallResult {
    let (mut flat, mut pending) = (Vec::new(), Vec::from_iter(args[0].items()?.iter().rev()));
    while let Some(item) = pending.pop() {
        match item {
            Value::Sequence(inner) => pending.extend(inner.items.iter().rev()),
            Value::Unknown(unknown) => return Ok(unknown.derived()),
            _ => flat.push(item.clone()),
        }
    }
    Ok(Value::tuple(flat))
}

fn merge(args: &Arguments) -> CallResult {
    let mut merged = Entries::new();
    for map in args.values.iter().filter(|map| !map.is_null()) {
        merged.extend(map.entries()?.clone());
    }
    let are_maps = !args.values.is_empty() && args.values.iter().all(Value::is_map);
    Ok(Value::mapping(if are_maps { MappingKind::Map } else { MappingKind::Object }, merged))
}

fn slice(args: &Arguments) -> CallResult {
    let bound = |position: usize| Ok::<_, String>(usize::try_from(args[position].integer()?).unwrap_or(usize::MAX));
    let items = ordered_items(&args[0])?.get(bound(1)?..bound(2)?).ok_or("the bounds are outside the list")?;
    Ok(like_list(&args[0], items.iter().cloned()))
}

fn sort(args: &Arguments) -> CallResult {
    let mut items = args[0].items()?.iter().map(Value::text).collect::<CallResult<Vec<_>>>()?;
    items.sort();
    Ok(Value::list(items.into_iter().map(Value::Text)))
}

fn zip(args: &Arguments) -> CallResult {
    let (keys, values) = (args[0].items()?, ordered_items(&args[1])?);
    if let Some(unknown) = args[0].first_unknown() {
        return Ok(unknown.derived());
    }
    if keys.len() != values.len() {
        return Err("the lists differ in length".into());
    }
    let entries = keys.iter().zip(values).map(|(key, value)| Ok((key.text()?.to_string(), value.clone())));
    let kind = if args[1].sequence_kind() == Some(SequenceKind::List) { MappingKind::Map } else { MappingKind::Object };
    Ok(Value::mapping(kind, entries.collect::<CallResult<_>>()?))
}

fn transpose(args: &Arguments) -> CallResult {
    let mut transposed = BTreeMap::<String, Vec<Value>>::new();
    for (key, list) in args[0].pairs()? {
        for item in list.items()? {
            transposed.entry(item.text()?.to_string()).or_default().push(key.clone());
        }
    }
    Ok(Value::mapping(MappingKind::Map, transposed.into_iter().map(|(key, list)| (key, Value::list(list))).collect()))
}

fn match_keys(args: &Arguments) -> CallResult {
    let (values, keys) = (args[0].items()?, args[1].items()?);
    if values.len() != keys.len() {
        return Err("the lists differ in length".into());
    }
    let spelled = |key: &Value| key.text().or_else(|_| to_json(key).map(Into::into));
    let wanted = args[2].items()?.iter().map(spelled).collect::<CallResult<BTreeSet<_>>>()?;
    let kept = values.iter().zip(keys).filter(|(_, key)| spelled(key).is_ok_and(|key| wanted.contains(&key)));
    Ok(Value::list(kept.map(|(value, _)| value.clone())))
}
