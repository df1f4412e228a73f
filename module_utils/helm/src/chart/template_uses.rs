//! What each action of a chart's templates has to do with the cluster, the clock and chance.

use std::borrow::Cow;
use std::collections::BTreeSet;

use anyhow::Result;
use regex::Regex;

use super::template_actions::{Action, STRING, Splitter};

const VOLATILE_FUNCTIONS: &str = concat!(
    "lookup|getHostByName|",
    "now|ago|date|dateInZone|htmlDate|",
    r"rand[A-Z]\w*|shuffle|uuidv4|gen[A-Z]\w*|bcrypt|htpasswd|encryptAES"
);
/// These give the entries of a mapping in a random order.
const UNORDERED_FUNCTIONS: &str = "keys|values";
const VOLATILE_FIELDS: &str = r"\.(Capabilities|Revision|IsInstall|IsUpgrade)\b|to(Yaml|Json) \$?\.Release([\s)|]|$)";
/// The names under which the texts that `tpl` may be given count as templates.
pub const VALUES: &str = "the values";
pub const FILES: &str = "the files";

/// What one action has to do with volatility.
pub struct Use {
    /// The one that it lies in.
    pub template: String,
    pub code: String,
    pub is_volatile_itself: bool,
    /// The templates that it may include.
    pub callees: Vec<String>,
    pub spread: Spread,
}

/// Where the result of an action goes.
pub enum Spread {
    Keys(Vec<String>),
    /// It is a plain `include`, so the keys of the included template stay keys.
    AsIncluded,
    Template,
    /// It is stored among the values under this key, from where any template may take it.
    Stored(String),
    /// It is stored there under any key.
    Chart,
}

/// `texts` are templates, each with its name.
pub fn uses_in(texts: &[(String, Cow<str>)]) -> Result<Vec<Use>> {
    Patterns::new()?.uses_in(texts)
}

struct Patterns {
    string: Regex,
    volatile: Regex,
    unordered: Regex,
    tpl: Regex,
    include: Regex,
    plain_include: Regex,
    mutation: Regex,
    plain_set: Regex,
}

impl Patterns {
    fn new() -> Result<Self> {
        // Not a field or a variable of that name.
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

    fn uses_in(&self, texts: &[(String, Cow<str>)]) -> Result<Vec<Use>> {
        let splitter = Splitter::new()?;
        let mut actions = Vec::new();
        for (name, text) in texts {
            actions.extend(splitter.actions(text).into_iter().map(|action| (name.as_str(), action)));
        }
        let templates: BTreeSet<_> = actions.iter().map(|(file, action)| action.definition.unwrap_or(file)).collect();
        Ok(actions.iter().map(|(file, action)| self.use_of(file, action, &templates)).collect())
    }

    fn use_of(&self, file: &str, action: &Action, templates: &BTreeSet<&str>) -> Use {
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
        let spread = match &action.keys {
            _ if self.mutation.is_match(&code) => match self.plain_set.captures(action.code) {
                Some(found) => Spread::Stored(found["key"].into()),
                None => Spread::Chart,
            },
            Some(keys) => Spread::Keys(keys.iter().map(|key| (*key).into()).collect()),
            None if callees.len() == 1 && self.plain_include.is_match(action.code) => Spread::AsIncluded,
            None => Spread::Template,
        };
        Use {
            template: action.definition.unwrap_or(file).into(),
            code: action.code.into(),
            is_volatile_itself: is_unordered || self.volatile.is_match(&code),
            callees,
            spread,
        }
    }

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
