//! Any label selector is read or refused, and the text that goes to the server means what is matched here.
//!
//! The first two lines of an input are selectors, and each further one is a label of an object: `key=value`.
#![cfg_attr(feature = "libfuzzer", no_main)]

use manifest::selector::Selector;
use serde_json::{Map, Value, json};

fuzz::target!(check);

fn check(input: &[u8]) {
    let Ok(text) = str::from_utf8(input) else { return };
    let mut lines = text.lines();
    let first = lines.next().and_then(parse);
    let second = lines.next().and_then(parse);
    let labels: Map<String, Value> = lines.filter_map(parse_label).collect();
    let object = json!({"metadata": {"labels": labels}});

    if let Some(first) = first
        && let Some(second) = second
    {
        let expected = first.matches(&object) && second.matches(&object);
        assert_matches(&first.and(&second), &object, expected);
    }

    let service = json!({"spec": {"selector": labels}});
    let deployment = json!({"spec": {"selector": {"matchLabels": labels}}});
    for owner in [service, deployment] {
        match Selector::of_pods_of(&owner).expect("labels are a selector") {
            Some(selector) => assert_matches(&selector, &object, true),
            None => assert!(labels.is_empty()),
        }
    }
}

/// Checks the verdict of `selector`, and that of its text once it is parsed again.
fn assert_matches(selector: &Selector, object: &Value, expected: bool) {
    let text = selector.as_str();
    assert_eq!(selector.matches(object), expected, "{text}");
    let parsed_again = parse(text).unwrap_or_else(|| panic!("{text} cannot be parsed again"));
    assert_eq!(parsed_again.as_str(), text);
    assert_eq!(parsed_again.matches(object), expected, "{text}, parsed again");
}

fn parse(text: &str) -> Option<Selector> {
    Selector::parse(&[text.into()]).ok().flatten()
}

/// `None` for a label with characters that the server does not store.
fn parse_label(line: &str) -> Option<(String, Value)> {
    let is_valid = |text: &str| text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_./".contains(&byte));
    let (key, value) = line.split_once('=')?;
    if key.is_empty() || !is_valid(key) || !is_valid(value) {
        return None;
    }
    Some((key.into(), value.into()))
}
