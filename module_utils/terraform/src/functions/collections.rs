//! Functions of lists and maps.

use std::collections::BTreeMap;

use unicode_segmentation::UnicodeSegmentation;

use super::definition::{Arguments, CallResult, Function, NO_LIMIT};
use crate::types::ValueType;
use crate::value::{Entries, SequenceKind, Value};

pub(super) const ALL: &[Function] = &[
    ("alltrue", 1, 1, |args| Ok(truths(args)?.iter().all(|truth| *truth).into())),
    ("anytrue", 1, 1, |args| Ok(truths(args)?.contains(&true).into())),
    ("chunklist", 2, 2, chunks),
    ("coalesce", 1, NO_LIMIT, coalesce),
    ("coalescelist", 1, NO_LIMIT, coalesce_list),
    ("compact", 1, 1, |args| {
        Ok(Value::texts(args.list(0, ValueType::Text)?.1.into_iter().filter(|text| !is_blank(text))))
    }),
    ("concat", 1, NO_LIMIT, concat),
    ("contains", 2, 2, |args| Ok(position(args[0].items()?, &args[1])?.is_some().into())),
    ("distinct", 1, 1, distinct),
    ("element", 2, 2, element),
    ("flatten", 1, 1, flatten),
    ("index", 2, 2, |args| Ok(position(ordered_items(&args[0])?, &args[1])?.ok_or("it is not in the list")?.into())),
    ("keys", 1, 1, keys),
    ("length", 1, 1, length),
    ("lookup", 2, 3, lookup),
    ("matchkeys", 3, 3, match_keys),
    ("merge", 0, NO_LIMIT, merge),
    ("one", 1, 1, one),
    ("reverse", 1, 1, |args| Ok(like(&args[0], args[0].items()?.iter().rev().cloned()))),
    ("slice", 3, 3, slice),
    ("sort", 1, 1, sort),
    ("transpose", 1, 1, transpose),
    ("values", 1, 1, |args| Ok(like(&args[0], args[0].entries()?.values().cloned()))),
    ("zipmap", 2, 2, zip),
];

/// A list if the members of `source` have one type, and else a tuple.
fn like(source: &Value, items: impl Iterator<Item = Value>) -> Value {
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

fn truths(args: &Arguments) -> CallResult<Vec<bool>> {
    Ok(args.list(0, ValueType::Bool)?.1.iter().map(|item| matches!(item, Value::Bool(true))).collect())
}

fn is_blank(value: &Value) -> bool {
    value.is_null() || value.is_empty_text()
}

fn length(args: &Arguments) -> CallResult {
    match &args[0] {
        Value::Text(text) => Ok(text.graphemes(true).count().into()),
        Value::Mapping(mapping) => Ok(mapping.entries.len().into()),
        other => Ok(other.items()?.len().into()),
    }
}

fn keys(args: &Arguments) -> CallResult {
    let keys = args[0].entries()?.keys().map(|key| Value::from(key.as_str()));
    Ok(if args[0].member_type().is_some() { Value::texts(keys) } else { Value::tuple(keys) })
}

fn lookup(args: &Arguments) -> CallResult {
    let found = args[0].entries()?.get(&*args.text(1)?);
    // The default must take the type of a map's members, even where it is not needed.
    let default = match (args.values.get(2), args[0].member_type()) {
        (Some(default), Some(member)) => match member.convert(default) {
            Err(_) if args[0].summary().is_loosely_typed => Some(default.clone()),
            converted => Some(converted.map_err(|cause| format!("the default: {cause}"))?),
        },
        (default, _) => default.cloned(),
    };
    Ok(found.cloned().or(default).ok_or("there is no such key")?)
}

fn element(args: &Arguments) -> CallResult {
    let items = ordered_items(&args[0])?;
    Ok(items[args[1].integer()?.checked_rem_euclid(items.len() as i64).ok_or("the list is empty")? as usize].clone())
}

fn one(args: &Arguments) -> CallResult {
    match args[0].items()? {
        [] => Ok(Value::null(args[0].member_type().cloned().unwrap_or(ValueType::Any))),
        [only] => Ok(only.clone()),
        _ => Err("the list has more than one element".into()),
    }
}

fn coalesce(args: &Arguments) -> CallResult {
    let first = args.values.iter().find(|value| !is_blank(value)).ok_or("every argument is null or empty")?;
    if first.is_unknown() {
        // It may turn out to be blank, and then the later ones count.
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
        |it: &Value| matches!(ValueType::of(it), ValueType::List(_) | ValueType::Tuple(_) | ValueType::Unknown);
    if let Some(other) = args.values.iter().find(|value| !is_list(value)) {
        return Err(other.expected("a list"));
    }
    let first = args.values.iter().find(|list| list.members().next().is_some());
    Ok(first.ok_or("every argument is null or empty")?.clone())
}

fn concat(args: &Arguments) -> CallResult {
    let items = args.values.iter().map(ordered_items).collect::<CallResult<Vec<_>>>()?.concat();
    let are_lists = args.values.iter().all(|list| list.sequence_kind() == Some(SequenceKind::List));
    match are_lists.then(|| ValueType::common(args.values)).flatten() {
        Some(list) => list.convert(&Value::tuple(items)),
        None => Ok(Value::tuple(items)),
    }
}

fn chunks(args: &Arguments) -> CallResult {
    let size = usize::try_from(args[1].integer()?).map_err(|_| "the size is negative")?;
    let (member, items) = args.list(0, ValueType::Any)?;
    let chunks = items.chunks(if size == 0 { usize::MAX } else { size });
    Ok(Value::list(ValueType::List(member.clone().into()), chunks.map(|it| Value::list(member.clone(), it.to_vec()))))
}

fn distinct(args: &Arguments) -> CallResult {
    let (member, items) = args.list(0, ValueType::Any)?;
    // Sorting finds the repeats without comparing every pair; the positions restore the order.
    let mut items: Vec<_> = items.into_iter().enumerate().collect();
    items.sort_by(|(_, one), (_, other)| one.order(other));
    items.dedup_by(|(_, one), (_, other)| one.order(other).is_eq());
    items.sort_by_key(|(position, _)| *position);
    Ok(Value::list(member, items.into_iter().map(|(_, item)| item)))
}

fn flatten(args: &Arguments) -> CallResult {
    let (mut flat, mut pending) = (Vec::new(), Vec::from_iter(args[0].items()?.iter().rev()));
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
    match types.next().flatten().filter(|first| types.all(|other| other.as_ref() == Some(first))) {
        Some(ValueType::Map(member)) => Ok(Value::map((*member).clone(), merged)),
        _ => Ok(Value::object(merged)),
    }
}

fn slice(args: &Arguments) -> CallResult {
    let bound = |position: usize| Ok::<_, String>(usize::try_from(args[position].integer()?).unwrap_or(usize::MAX));
    let items = ordered_items(&args[0])?.get(bound(1)?..bound(2)?).ok_or("the bounds are outside the list")?;
    Ok(like(&args[0], items.iter().cloned()))
}

fn sort(args: &Arguments) -> CallResult {
    let mut items = args.list(0, ValueType::Text)?.1.iter().map(Value::text).collect::<CallResult<Vec<_>>>()?;
    items.sort();
    Ok(Value::texts(items.into_iter().map(Value::Text)))
}

fn zip(args: &Arguments) -> CallResult {
    let (keys, values) = (args[0].items()?, ordered_items(&args[1])?);
    if let Some(unknown) = Value::unknown_among(keys) {
        return Ok(unknown);
    }
    if keys.len() != values.len() {
        return Err("the lists differ in length".into());
    }
    let entries = keys.iter().zip(values).map(|(key, value)| Ok((key.text()?.to_string(), value.clone())));
    let entries: Entries = entries.collect::<CallResult<_>>()?;
    Ok(match args[1].member_type() {
        Some(member) => Value::map(member.clone(), entries),
        None => Value::object(entries),
    })
}

fn transpose(args: &Arguments) -> CallResult {
    let (mut transposed, texts) = (BTreeMap::<String, Vec<Value>>::new(), ValueType::List(ValueType::Text.into()));
    for (key, list) in ValueType::Map(texts.clone().into()).convert(&args[0])?.pairs()? {
        for item in list.items()? {
            transposed.entry(item.text()?.to_string()).or_default().push(key.clone());
        }
    }
    Ok(Value::map(texts, transposed.into_iter().map(|(key, list)| (key, Value::texts(list)))))
}

fn match_keys(args: &Arguments) -> CallResult {
    let list = |position| args.list(position, ValueType::Any);
    let ((member, values), (key_type, keys), (wanted_type, wanted)) = (list(0)?, list(1)?, list(2)?);
    if values.len() != keys.len() {
        return Err("the lists differ in length".into());
    }
    let common = ValueType::unify(vec![&key_type, &wanted_type]).ok_or("the keys must all have one type")?;
    let (keys, mut wanted) = (common.convert_each(&keys)?, common.convert_each(&wanted)?);
    wanted.sort_by(Value::order);
    let kept = values.into_iter().zip(keys).filter(|(_, key)| wanted.binary_search_by(|it| it.order(key)).is_ok());
    Ok(Value::list(member, kept.map(|(value, _)| value)))
}
