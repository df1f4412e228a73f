//! For each action of a chart's templates: whether it reads the cluster, the clock or chance, which templates it
//! includes, and where its result goes.

use std::borrow::Cow;
use std::collections::BTreeSet;

use anyhow::Result;
use regex::Regex;

use super::template_actions::{Action, STRING, Splitter};

/// The functions that read the cluster or the network, the clock, and chance, in that order.
const VOLATILE_FUNCTIONS: &str = concat!(
    "lookup|getHostByName|",
    "now|ago|date|dateInZone|htmlDate|",
    r"rand[A-Z]\w*|shuffle|uuidv4|gen[A-Z]\w*|bcrypt|htpasswd|encryptAES"
);
/// The functions that give the entries of a mapping in a random order.
const UNORDERED_FUNCTIONS: &str = "keys|values";
/// The built-in objects that differ between clusters or between revisions.
const VOLATILE_FIELDS: &str = r"\.(Capabilities|Revision|IsInstall|IsUpgrade)\b|to(Yaml|Json) \$?\.Release([\s)|]|$)";
/// The name of the template that stands for all texts among the values, which a chart may pass to `tpl`.
pub const VALUES: &str = "the values";
/// The name of the template that stands for the chart's other files, which a chart may pass to `tpl` too.
pub const FILES: &str = "the files";

/// What one action has to do with volatility.
pub struct Effect {
    /// The name of the template that the action lies in.
    pub template: String,
    pub code: String,
    /// Whether the action is volatile whatever the templates that it includes are.
    pub is_volatile_itself: bool,
    /// The templates that the action may include.
    pub callees: Vec<String>,
    pub destination: EffectTarget,
}

/// Where the result of an action goes.
pub enum EffectTarget {
    /// The result is printed beneath these YAML keys.
    Keys(Vec<String>),
    /// The action is a plain `include`, so the keys of the included template stay keys.
    AsIncluded,
    /// The result may show anywhere in the action's own template.
    Template,
    /// The result is stored among the values under this key, from where any template may take it.
    Stored(String),
    /// The result is stored among the values under a key that cannot be told.
    Chart,
}

/// The effect of each action in `texts`, which are templates with their names.
pub fn effects_in(texts: &[(String, Cow<str>)]) -> Result<Vec<Effect>> {
    Patterns::new()?.effects_in(texts)
}

struct Patterns {
    string: Regex,
    volatile: Regex,
    unordered: Regex,
    tpl: Regex,
    include: Regex,
    plain_include: Regex,
    /// A `set` or a `merge` that changes the values in place.
    mutation: Regex,
    /// A `set` whose key is a literal.
    plain_set: Regex,
}

impl Patterns {
    fn new() -> Result<Self> {
        // What comes before the name tells a call from a field or a variable of that name.
        let call = |functions: &str| format!(r"(^|[\s(|=])(?-u:({functions})\b)");
        Ok(Self {
            string: Regex::new(STRING)?,
            volatile: Regex::new(&format!("{}|(?-u:{VOLATILE_FIELDS})", call(VOLATILE_FUNCTIONS)))?,
            unordered: Regex::new(&call(UNORDERED_FUNCTIONS))?,
            tpl: Regex::new(&call("tpl"))?,
            include: Regex::new(&format!(r#"{STRING}|{}\s+("[^"]*")?"#, call("include|template|block")))?,
            plain_include: Regex::new(r#"^(include|template) +"[^"]*"[^|]*(\| *(n?indent +[0-9]+|trim) *)*$"#)?,
            plain_set: Regex::new(r#"^(\$\w* *:?= *)?set +[$.\w]+ +"(?<key>\w+)""#)?,
            mutation: Regex::new(&format!(
                r"{} +(\$?\.|\$ |\$\w+\.(Values|Release))",
                call("set|merge|mergeOverwrite")
            ))?,
        })
    }

    fn effects_in(&self, texts: &[(String, Cow<str>)]) -> Result<Vec<Effect>> {
        let splitter = Splitter::new()?;
        let mut actions = Vec::new();
        for (name, text) in texts {
            actions.extend(splitter.actions(text).into_iter().map(|action| (name.as_str(), action)));
        }
        let templates: BTreeSet<_> = actions.iter().map(|(file, action)| action.definition.unwrap_or(file)).collect();
        Ok(actions.iter().map(|(file, action)| self.effect_of(file, action, &templates)).collect())
    }

    fn effect_of(&self, file: &str, action: &Action, templates: &BTreeSet<&str>) -> Effect {
        // A string is code only where it may go through `tpl`.
        let code =
            if action.code.contains("{{") { action.code.into() } else { self.string.replace_all(action.code, "") };
        let is_unordered = self.unordered.is_match(&code) && !code.contains("sortAlpha");
        let mut callees = self.included(action.code, templates);
        if self.tpl.is_match(&code) {
            callees.push(VALUES.into());
        }
        if code.contains(".Files") {
            callees.push(FILES.into());
        }
        let destination = match &action.keys {
            _ if self.mutation.is_match(&code) => match self.plain_set.captures(action.code) {
                Some(found) => EffectTarget::Stored(found["key"].into()),
                None => EffectTarget::Chart,
            },
            Some(keys) => EffectTarget::Keys(keys.iter().map(|key| (*key).into()).collect()),
            None if callees.len() == 1 && self.plain_include.is_match(action.code) => EffectTarget::AsIncluded,
            None => EffectTarget::Template,
        };
        Effect {
            template: action.definition.unwrap_or(file).into(),
            code: action.code.into(),
            is_volatile_itself: is_unordered || self.volatile.is_match(&code),
            callees,
            destination,
        }
    }

    /// The names among `templates` that the action `code` may include.
    fn included(&self, code: &str, templates: &BTreeSet<&str>) -> Vec<String> {
        let mut callees = Vec::new();
        for call in self.include.find_iter(code) {
            if call.as_str().starts_with(['"', '`']) {
                // What goes through `tpl` may include anything.
                if call.as_str().contains("{{") && call.as_str().contains("include") {
                    callees.extend(templates.iter().map(|name| (*name).to_owned()));
                }
                continue;
            }
            if let Some(name) = call.as_str().split('"').nth(1) {
                callees.push(name.to_owned());
                continue;
            }
            // A name that is put together, as by `print $.Template.BasePath "/secret.yaml"`, is known by its end.
            let first_string = self.string.find(&code[call.end()..]).map_or("", |found| found.as_str());
            let ending = first_string.trim_matches(['"', '`']).rsplit("%s").next().unwrap_or_default();
            let fitting: Vec<_> = templates.iter().filter(|name| name.ends_with(ending)).collect();
            let possible = if fitting.is_empty() { templates.iter().collect() } else { fitting };
            callees.extend(possible.into_iter().map(|name| (*name).to_owned()));
        }
        callees
    }
}
