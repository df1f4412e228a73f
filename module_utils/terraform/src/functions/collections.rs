//! Functions of lists and maps.

use std::collections::{BTreeMap, BTreeSet};

use unicode_segmentation::UnicodeSegmentation;

use super::definition::{ANY, Arguments, Function, Outcome};
use super::json_writer::to_json;
use crate::types::Type;
use crate::value::{Entries, MappingKind, SequenceKind, Value};

pub(super) const ALL: &[Function] = &[
    ("alltrue", 1, 1, |it| Ok(truths(&it[0])?.iter().all(|truth| *truth).into())),
    ("anytrue", 1, 1, |it| Ok(truths(&it[0])?.contains(&true).into())),
    ("chunklist", 2, 2, chunks),
    ("coalesce", 1, ANY, coalesce),
    ("coalescelist", 1, ANY, coalesce_list),
    ("compact", 1, 1, |it| Ok(Value::list(texts(&it[0])?.into_iter().filter(|text| !is_blank(text))))),
    ("concat", 1, ANY, concat),
    ("contains", 2, 2, |it| Ok(it[0].items()?.iter().any(|item| item.equals(&it[1])).into())),
    ("distinct", 1, 1, distinct),
    ("element", 2, 2, element),
    ("flatten", 1, 1, flatten),
    ("index", 2, 2, |it| {
        Ok(ordered(&it[0])?.iter().position(|one| one.equals(&it[1])).ok_or("it is not in the list")?.into())
    }),
    ("keys", 1, 1, |it| Ok(like_map(&it[0], it[0].entries()?.keys().map(|key| key.as_str().into())))),
    ("length", 1, 1, length),
    ("lookup", 2, 3, lookup),
    ("matchkeys", 3, 3, match_keys),
    ("merge", 0, ANY, merge),
    ("one", 1, 1, one),
    ("reverse", 1, 1, |it| Ok(like_list(&it[0], it[0].items()?.iter().rev().cloned()))),
    ("slice", 3, 3, slice),
    ("sort", 1, 1, sort),
    ("transpose", 1, 1, transpose),
    ("values", 1, 1, |it| Ok(like_map(&it[0], it[0].entries()?.values().cloned()))),
    ("zipmap", 2, 2, zip),
];

fn like_map(source: &Value, items: impl Iterator<Item = Value>) -> Value {
    if source.is_map() { Value::list(items) } else { Value::tuple(items) }
}

fn like_list(source: &Value, items: impl Iterator<Item = Value>) -> Value {
    if source.sequence_kind() == Some(SequenceKind::Tuple) { Value::tuple(items) } else { Value::list(items) }
}

fn ordered(list: &Value) -> Outcome<&[Value]> {
    if list.sequence_kind() == Some(SequenceKind::Set) { Err(list.expected("a list")) } else { list.items() }
}

fn texts(list: &Value) -> Outcome<Vec<Value>> {
    Type::Text.convert_all(list.items()?)
}

fn truths(list: &Value) -> Outcome<Vec<bool>> {
    list.items()?.iter().map(|item| if item.is_null() { Ok(false) } else { item.truth() }).collect()
}

fn is_blank(value: &Value) -> bool {
    value.is_null() || matches!(value, Value::Text(text) if text.is_empty())
}

fn length(it: &Arguments) -> Outcome {
    match &it[0] {
        Value::Text(text) => Ok(text.graphemes(true).count().into()),
        Value::Mapping(mapping) => Ok(mapping.entries.len().into()),
        other => Ok(other.items()?.len().into()),
    }
}

fn lookup(it: &Arguments) -> Outcome {
    let entries = it[0].entries()?;
    if let Some(found) = entries.get(&*it.text(1)?) {
        return Ok(found.clone());
    }
    let default = it.values.get(2).ok_or("there is no such key")?;
    // The default takes the type of a map's values.
    match Type::common(entries.values().take(1).filter(|member| it[0].is_map() && member.summary().depth == 0)) {
        Some(member) => member.convert(default),
        None => Ok(default.clone()),
    }
}

fn element(it: &Arguments) -> Outcome {
    let items = ordered(&it[0])?;
    Ok(items[it[1].whole()?.checked_rem_euclid(items.len() as i64).ok_or("the list is empty")? as usize].clone())
}

fn one(it: &Arguments) -> Outcome {
    match it[0].items()? {
        [] => Ok(Value::Null),
        [only] => Ok(only.clone()),
        _ => Err("the list has more than one element".into()),
    }
}

fn coalesce(it: &Arguments) -> Outcome {
    let first = it.values.iter().find(|value| !is_blank(value)).ok_or("every argument is null or empty")?;
    Type::common(it.values).ok_or("the arguments must all have one type")?.conform(first)
}

fn coalesce_list(it: &Arguments) -> Outcome {
    for list in it.values.iter().filter(|list| !list.is_null()) {
        if !list.items()?.is_empty() {
            return Ok(list.clone());
        }
    }
    Err("every argument is null or empty".into())
}

fn concat(it: &Arguments) -> Outcome {
    let items = it.values.iter().map(ordered).collect::<Outcome<Vec<_>>>()?.concat();
    let are_lists = it.values.iter().all(|list| list.sequence_kind() == Some(SequenceKind::List));
    Ok(are_lists.then(|| Type::Any.convert_all(&items).ok()).flatten().map_or_else(|| Value::tuple(items), Value::list))
}

fn chunks(it: &Arguments) -> Outcome {
    let size = usize::try_from(it[1].whole()?).map_err(|_| "the size is negative")?;
    let items = Type::Any.convert_all(it[0].items()?)?;
    Ok(Value::list(items.chunks(if size == 0 { usize::MAX } else { size }).map(|chunk| Value::list(chunk.to_vec()))))
}

fn distinct(it: &Arguments) -> Outcome {
    let mut items: Vec<_> = Type::Any.convert_all(it[0].items()?)?.into_iter().enumerate().collect();
    items.sort_by(|(_, one), (_, other)| one.order(other));
    items.dedup_by(|(_, one), (_, other)| one.order(other).is_eq());
    items.sort_by_key(|(position, _)| *position);
    Ok(Value::list(items.into_iter().map(|(_, item)| item)))
}

fn flatten(it: &Arguments) -> Outcome {
    let (mut flat, mut pending) = (Vec::new(), Vec::from_iter(it[0].items()?.iter().rev()));
    while let Some(item) = pending.pop() {
        match item {
            Value::Sequence(inner) => pending.extend(inner.items.iter().rev()),
            Value::Unknown(unknown) => return Ok(unknown.derived()),
            _ => flat.push(item.clone()),
        }
    }
    Ok(Value::tuple(flat))
}

fn merge(it: &Arguments) -> Outcome {
    let mut merged = Entries::new();
    for map in it.values.iter().filter(|map| !map.is_null()) {
        merged.extend(map.entries()?.clone());
    }
    let are_maps = !it.values.is_empty() && it.values.iter().all(Value::is_map);
    Ok(Value::mapping(if are_maps { MappingKind::Map } else { MappingKind::Object }, merged))
}

fn slice(it: &Arguments) -> Outcome {
    let bound = |position: usize| Ok::<_, String>(usize::try_from(it[position].whole()?).unwrap_or(usize::MAX));
    let items = ordered(&it[0])?.get(bound(1)?..bound(2)?).ok_or("the bounds are outside the list")?;
    Ok(like_list(&it[0], items.iter().cloned()))
}

fn sort(it: &Arguments) -> Outcome {
    let mut items = it[0].items()?.iter().map(Value::text).collect::<Outcome<Vec<_>>>()?;
    items.sort();
    Ok(Value::list(items.into_iter().map(Value::Text)))
}

fn zip(it: &Arguments) -> Outcome {
    let (keys, values) = (it[0].items()?, ordered(&it[1])?);
    if let Some(unknown) = it[0].first_unknown() {
        return Ok(unknown.derived());
    } else if keys.len() != values.len() {
        return Err("the lists differ in length".into());
    }
    let entries = keys.iter().zip(values).map(|(key, value)| Ok((key.text()?.to_string(), value.clone())));
    let kind = if it[1].sequence_kind() == Some(SequenceKind::List) { MappingKind::Map } else { MappingKind::Object };
    Ok(Value::mapping(kind, entries.collect::<Outcome<_>>()?))
}

fn transpose(it: &Arguments) -> Outcome {
    let mut transposed = BTreeMap::<String, Vec<Value>>::new();
    for (key, list) in it[0].pairs()? {
        for item in list.items()? {
            transposed.entry(item.text()?.to_string()).or_default().push(key.clone());
        }
    }
    Ok(Value::mapping(MappingKind::Map, transposed.into_iter().map(|(key, list)| (key, Value::list(list))).collect()))
}

fn match_keys(it: &Arguments) -> Outcome {
    let (values, keys) = (it[0].items()?, it[1].items()?);
    if values.len() != keys.len() {
        return Err("the lists differ in length".into());
    }
    let spelled = |key: &Value| key.text().or_else(|_| to_json(key).map(Into::into));
    let wanted = it[2].items()?.iter().map(spelled).collect::<Outcome<BTreeSet<_>>>()?;
    let kept = values.iter().zip(keys).filter(|(_, key)| spelled(key).is_ok_and(|key| wanted.contains(&key)));
    Ok(Value::list(kept.map(|(value, _)| value.clone())))
}
