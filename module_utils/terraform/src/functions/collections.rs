//! Functions of lists and maps.

use std::collections::BTreeMap;

use unicode_segmentation::UnicodeSegmentation;

use super::definition::{Arguments, CallResult, Function, List, NO_LIMIT};
use crate::types::ValueType;
use crate::value::{Entries, MappingKind, SequenceKind, Value};

pub(super) const ALL: &[Function] = &[
    ("alltrue", 1, 1, |args| Ok(truths(args)?.iter().all(|truth| *truth).into())),
    ("anytrue", 1, 1, |args| Ok(truths(args)?.contains(&true).into())),
    ("chunklist", 2, 2, chunks),
    ("coalesce", 1, NO_LIMIT, coalesce),
    ("coalescelist", 1, NO_LIMIT, coalesce_list),
    ("compact", 1, 1, compact),
    ("concat", 1, NO_LIMIT, concat),
    ("contains", 2, 2, |args| Ok(position(args[0].items()?, &args[1])?.is_some().into())),
    ("distinct", 1, 1, distinct),
    ("element", 2, 2, element),
    ("flatten", 1, 1, flatten),
    ("index", 2, 2, index),
    ("keys", 1, 1, keys),
    ("length", 1, 1, length),
    ("lookup", 2, 3, lookup),
    ("matchkeys", 3, 3, match_keys),
    ("merge", 0, NO_LIMIT, merge),
    ("one", 1, 1, one),
    ("reverse", 1, 1, |args| Ok(sequence_like(&args[0], args[0].items()?.iter().rev().cloned()))),
    ("slice", 3, 3, slice),
    ("sort", 1, 1, sort),
    ("transpose", 1, 1, transpose),
    ("values", 1, 1, |args| Ok(sequence_like(&args[0], args[0].entries()?.values().cloned()))),
    ("zipmap", 2, 2, zip),
];

/// A list if the members of `source` have one type, and else a tuple.
fn sequence_like(source: &Value, items: impl Iterator<Item = Value>) -> Value {
    match source.member_type() {
        Some(member) => Value::list(member.clone(), items),
        None => Value::tuple(items),
    }
}

/// The items of a list or a tuple. A set has no positions.
fn ordered_items(list: &Value) -> CallResult<&[Value]> {
    if list.sequence_kind() == Some(SequenceKind::Set) { Err(list.expected("a list")) } else { list.items() }
}

fn position(items: &[Value], wanted: &Value) -> CallResult<Option<usize>> {
    if wanted.is_null() {
        Err(wanted.expected("a value"))
    } else {
        Ok(items.iter().position(|item| item.equals(wanted)))
    }
}

/// The argument of `alltrue` or `anytrue`, in which a null counts as false.
fn truths(args: &Arguments) -> CallResult<Vec<bool>> {
    Ok(args.list(0, ValueType::Bool)?.items.iter().map(|item| matches!(item, Value::Bool(true))).collect())
}

fn is_null_or_empty_string(value: &Value) -> bool {
    value.is_null() || value.is_empty_string()
}

fn compact(args: &Arguments) -> CallResult {
    let mut items = args.list(0, ValueType::String)?.items;
    items.retain(|item| !is_null_or_empty_string(item));
    Ok(Value::strings(items))
}

fn index(args: &Arguments) -> CallResult {
    let found = position(ordered_items(&args[0])?, &args[1])?;
    Ok(found.ok_or("it is not in the list")?.into())
}

fn length(args: &Arguments) -> CallResult {
    match &args[0] {
        Value::String(text) => Ok(text.graphemes(true).count().into()),
        Value::Mapping(mapping) => Ok(mapping.entries.len().into()),
        other => Ok(other.items()?.len().into()),
    }
}

fn keys(args: &Arguments) -> CallResult {
    let keys = args[0].entries()?.keys().map(|key| Value::from(key.as_str()));
    Ok(if args[0].member_type().is_some() { Value::strings(keys) } else { Value::tuple(keys) })
}

fn lookup(args: &Arguments) -> CallResult {
    let found = args[0].entries()?.get(&*args.string(1)?);
    // The default must take the type of a map's members, even where it is not needed.
    let default = match (args.values.get(2), args[0].member_type()) {
        (Some(default), Some(member)) => match member.convert(default) {
            // The type of the members is only a guess, so Terraform may well have taken this default.
            Err(_) if args[0].summary().is_loosely_typed => Some(default.clone()),
            converted => Some(converted.map_err(|cause| cause.within("the default"))?),
        },
        (default, _) => default.cloned(),
    };
    Ok(found.cloned().or(default).ok_or("there is no such key")?)
}

fn element(args: &Arguments) -> CallResult {
    let items = ordered_items(&args[0])?;
    // The index wraps around, and a negative one counts from the end.
    let index = args[1].integer()?.checked_rem_euclid(items.len() as i64).ok_or("the list is empty")?;
    Ok(items[index as usize].clone())
}

fn one(args: &Arguments) -> CallResult {
    match args[0].items()? {
        [] => Ok(Value::null(args[0].member_type().cloned().unwrap_or(ValueType::Any))),
        [only] => Ok(only.clone()),
        _ => Err("the list has more than one element".into()),
    }
}

fn coalesce(args: &Arguments) -> CallResult {
    let first =
        args.values.iter().find(|value| !is_null_or_empty_string(value)).ok_or("every argument is null or empty")?;
    if first.is_unknown() {
        // The unknown argument may turn out to be null or empty, and then the later ones count.
        return Ok(Value::unknown_among(args.values).unwrap_or_else(|| first.clone()));
    }
    match ValueType::common(args.values) {
        Some(common) => common.convert(first),
        None if args.values.iter().any(|value| value.summary().is_loosely_typed) => Ok(first.clone()),
        None => Err("the arguments must all have one type".into()),
    }
}

fn coalesce_list(args: &Arguments) -> CallResult {
    let is_list =
        |value: &Value| matches!(ValueType::of(value), ValueType::List(_) | ValueType::Tuple(_) | ValueType::Unknown);
    if let Some(other) = args.values.iter().find(|value| !is_list(value)) {
        return Err(other.expected("a list"));
    }
    let first = args.values.iter().find(|list| list.members().next().is_some());
    Ok(first.ok_or("every argument is null or empty")?.clone())
}

fn concat(args: &Arguments) -> CallResult {
    let items = args.values.iter().map(ordered_items).collect::<CallResult<Vec<_>>>()?.concat();
    let are_lists = args.values.iter().all(|list| list.sequence_kind() == Some(SequenceKind::List));
    let tuple = Value::tuple(items);
    if are_lists && let Some(list_type) = ValueType::common(args.values) {
        return list_type.convert(&tuple);
    }
    Ok(tuple)
}

fn chunks(args: &Arguments) -> CallResult {
    let size = usize::try_from(args[1].integer()?).map_err(|_| "the size is negative")?;
    let List { member, items } = args.list(0, ValueType::Any)?;
    // A size of zero puts all the items into one chunk.
    let size = if size == 0 { usize::MAX } else { size };
    let chunks = items.chunks(size).map(|chunk| Value::list(member.clone(), chunk.to_vec()));
    Ok(Value::list(ValueType::List(member.clone().into()), chunks))
}

fn distinct(args: &Arguments) -> CallResult {
    let List { member, items } = args.list(0, ValueType::Any)?;
    // Sorting finds the repeats without comparing every pair; the positions restore the order.
    let mut items: Vec<_> = items.into_iter().enumerate().collect();
    items.sort_by(|(_, one), (_, other)| one.order(other));
    items.dedup_by(|(_, one), (_, other)| one.order(other).is_eq());
    items.sort_by_key(|(position, _)| *position);
    Ok(Value::list(member, items.into_iter().map(|(_, item)| item)))
}

fn flatten(args: &Arguments) -> CallResult {
    // `pending` is a stack, so items go onto it in reverse to come off in order.
    let mut flat = Vec::new();
    let mut pending = Vec::from_iter(args[0].items()?.iter().rev());
    while let Some(item) = pending.pop() {
        match item {
            Value::Sequence(inner) => pending.extend(inner.items.iter().rev()),
            _ => flat.push(item.clone()),
        }
    }
    // An unknown item may be a list itself.
    Ok(Value::unknown_among(flat.iter().filter(|item| item.is_unknown())).unwrap_or_else(|| Value::tuple(flat)))
}

fn merge(args: &Arguments) -> CallResult {
    let mut merged = Entries::new();
    for map in args.values.iter().filter(|map| !map.is_null()) {
        merged.extend(map.entries()?.clone());
    }
    // Only maps of one type give a map. An object's type is left alone, since finding it would walk the whole.
    let map_type = |value: &Value| match value {
        Value::Null(_) => Some(ValueType::of(value)),
        _ => value.member_type().map(|member| ValueType::Map(member.clone().into())),
    };
    let mut types = args.values.iter().map(map_type);
    let first = types.next().flatten();
    if let Some(ValueType::Map(member)) = &first
        && types.all(|other| other == first)
    {
        return Ok(Value::mapping(MappingKind::Map((**member).clone()), merged));
    }
    Ok(Value::mapping(MappingKind::Object, merged))
}

fn slice(args: &Arguments) -> CallResult {
    let items = ordered_items(&args[0])?;
    // A negative bound becomes one that no list reaches.
    let start = usize::try_from(args[1].integer()?).unwrap_or(usize::MAX);
    let end = usize::try_from(args[2].integer()?).unwrap_or(usize::MAX);
    let items = items.get(start..end).ok_or("the bounds are outside the list")?;
    Ok(sequence_like(&args[0], items.iter().cloned()))
}

fn sort(args: &Arguments) -> CallResult {
    let mut items = args.strings(0)?;
    items.sort();
    Ok(Value::strings(items.into_iter().map(Value::String)))
}

fn zip(args: &Arguments) -> CallResult {
    let keys = args[0].items()?;
    let values = ordered_items(&args[1])?;
    if let Some(unknown) = Value::unknown_among(keys) {
        return Ok(unknown);
    }
    if keys.len() != values.len() {
        return Err("the lists differ in length".into());
    }
    let mut entries = Vec::new();
    for (key, value) in keys.iter().zip(values) {
        entries.push((key.string()?.to_string(), value.clone()));
    }
    Ok(match args[1].member_type() {
        Some(member) => Value::map(member.clone(), entries),
        None => Value::object(entries),
    })
}

fn transpose(args: &Arguments) -> CallResult {
    let mut transposed = BTreeMap::<String, Vec<Value>>::new();
    let texts = ValueType::List(ValueType::String.into());
    for (key, list) in ValueType::Map(texts.clone().into()).convert(&args[0])?.pairs()? {
        for item in list.items()? {
            transposed.entry(item.string()?.to_string()).or_default().push(key.clone());
        }
    }
    Ok(Value::map(texts, transposed.into_iter().map(|(key, list)| (key, Value::strings(list)))))
}

fn match_keys(args: &Arguments) -> CallResult {
    let values = args.list(0, ValueType::Any)?;
    let keys = args.list(1, ValueType::Any)?;
    let search_set = args.list(2, ValueType::Any)?;
    if values.items.len() != keys.items.len() {
        return Err("the lists differ in length".into());
    }
    let key_type = ValueType::unify(vec![&keys.member, &search_set.member]).ok_or("the keys must all have one type")?;
    let keys = key_type.convert_each(&keys.items)?;
    let mut search_set = key_type.convert_each(&search_set.items)?;
    search_set.sort_by(Value::order);
    let mut matching = Vec::new();
    for (value, key) in values.items.into_iter().zip(keys) {
        if search_set.binary_search_by(|wanted| wanted.order(&key)).is_ok() {
            matching.push(value);
        }
    }
    Ok(Value::list(values.member, matching))
}
