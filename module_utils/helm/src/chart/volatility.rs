//! Where the cluster, the clock or chance can show in what a chart renders.
//!
//! Two renders cannot tell this: both see today's date, and neither sees an object that has been deleted since the
//! release was written. So it is read from the templates, and errs towards too much. A volatile action on a line such as
//! `password: {{ randAlphaNum 16 }}` reaches that key alone, and a condition the keys that it encloses. Any other, such
//! as an assignment, reaches its whole template.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use regex::Regex;
use serde_json::Value;

use super::contents::Contents;
use super::template_actions::{Action, STRING, Splitter};

const VOLATILE_FUNCTIONS: &str = r"lookup|getHostByName|now|ago|date|dateInZone|htmlDate|rand[A-Z]\w*|shuffle|uuidv4|gen[A-Z]\w*|bcrypt|htpasswd|encryptAES";
/// These give the entries of a mapping in a random order.
const UNORDERED_FUNCTIONS: &str = "keys|values";
const VOLATILE_FIELDS: &str = r"\.(Capabilities|Revision|IsInstall|IsUpgrade)\b|to(Yaml|Json) \$?\.Release([\s)|]|$)";
/// The names under which the texts that `tpl` may be given count as templates.
const VALUES: &str = "the values";
const FILES: &str = "the files";

/// The part of one template's output that is volatile.
#[derive(Clone, Default, PartialEq)]
pub struct Volatile {
    /// All of it, and whether there is any.
    pub is_whole: bool,
    /// What lies beneath these keys.
    pub keys: BTreeSet<String>,
}

impl Volatile {
    fn add(&mut self, other: &Self) {
        self.is_whole |= other.is_whole;
        self.keys.extend(other.keys.iter().cloned());
    }

    fn is_any(&self) -> bool {
        self.is_whole || !self.keys.is_empty()
    }
}

/// That of each template of a chart and its subcharts.
pub struct Volatility<'a> {
    /// A file is named `CHART/templates/PATH`, and a definition by its own name.
    by_template: BTreeMap<String, Volatile>,
    texts: Vec<(String, Cow<'a, str>)>,
    /// Whether something volatile is stored in the values, from where any template may take it.
    is_everywhere: bool,
}

/// What one action has to do with volatility.
struct Use {
    template: String,
    is_volatile_itself: bool,
    /// The templates that it may include.
    callees: Vec<String>,
    reach: Reach,
}

/// Where the result of an action goes.
enum Reach {
    Keys(Vec<String>),
    /// It is a plain `include`, so the keys of the included template stay keys.
    AsIncluded,
    Template,
    /// It alters the values.
    Chart,
}

impl<'a> Volatility<'a> {
    /// `values` count, since a chart may pass them through `tpl`.
    pub fn of(chart: &'a Contents, values: &Value) -> Result<Self> {
        let texts = texts_of(chart, values);
        let uses = Patterns::new()?.uses_in(&texts)?;
        let mut found = Self { by_template: BTreeMap::new(), texts, is_everywhere: false };
        // Each round follows the includes one step further.
        loop {
            let before = found.by_template.clone();
            uses.iter().for_each(|used| found.note(used));
            if found.by_template == before {
                return Ok(found);
            }
        }
    }

    fn note(&mut self, used: &Use) {
        let mut incoming = Volatile { is_whole: used.is_volatile_itself, ..Volatile::default() };
        used.callees.iter().filter_map(|callee| self.by_template.get(callee)).for_each(|callee| incoming.add(callee));
        if !incoming.is_any() {
            return;
        }
        let own = self.by_template.entry(used.template.clone()).or_default();
        match &used.reach {
            Reach::Keys(keys) => own.keys.extend(keys.iter().cloned()),
            Reach::AsIncluded => own.add(&incoming),
            Reach::Template => own.is_whole = true,
            Reach::Chart => self.is_everywhere = true,
        }
    }

    /// That of an object of this `kind` from the file `source`, as helm names it in a comment. A post-renderer may have
    /// dropped the comment, and then each template counts that may render the kind.
    pub fn of_object(&self, source: &str, kind: &str) -> Volatile {
        let names = self.texts.iter().map(|(name, _)| name);
        let candidates: Vec<_> = match source.split_once("/templates/") {
            Some((charts, path)) => {
                let exact = format!("{}/templates/{path}", charts.rsplit('/').next().unwrap_or(charts));
                let ending = format!("/templates/{path}");
                // A subchart may go by an alias.
                let is_known = names.clone().any(|name| *name == exact);
                names.filter(|name| if is_known { **name == exact } else { name.ends_with(&ending) }).collect()
            }
            None => self.texts.iter().filter(|(_, text)| may_render(text, kind)).map(|(name, _)| name).collect(),
        };
        let mut volatile = Volatile { is_whole: self.is_everywhere, ..Volatile::default() };
        candidates.into_iter().filter_map(|name| self.by_template.get(name)).for_each(|found| volatile.add(found));
        volatile
    }
}

fn may_render(template: &str, kind: &str) -> bool {
    let mut kinds = template.lines().filter_map(|line| line.strip_prefix("kind:"));
    kinds.any(|written| written.contains("{{") || written.trim().trim_matches(['"', '\'']) == kind)
}

/// Each text that may be rendered, with the name of its template.
fn texts_of<'a>(chart: &'a Contents, values: &Value) -> Vec<(String, Cow<'a, str>)> {
    let mut texts = Vec::new();
    let mut pending = vec![values.clone()];
    for chart in chart.with_subcharts() {
        let name = chart.name();
        pending.extend(chart.documents("values.yaml").unwrap_or_default());
        for (path, bytes) in &chart.files {
            if path.starts_with("templates/") {
                texts.push((format!("{name}/{path}"), String::from_utf8_lossy(bytes)));
            } else if !path.ends_with(".md") && path != "values.yaml" {
                texts.push((FILES.into(), String::from_utf8_lossy(bytes)));
            }
        }
    }
    while let Some(value) = pending.pop() {
        match value {
            Value::String(text) if text.contains("{{") => texts.push((VALUES.into(), text.into())),
            Value::Array(members) => pending.extend(members),
            Value::Object(members) => pending.extend(members.into_iter().map(|(_, member)| member)),
            _ => {}
        }
    }
    texts
}

struct Patterns {
    string: Regex,
    volatile: Regex,
    unordered: Regex,
    tpl: Regex,
    include: Regex,
    plain_include: Regex,
    mutation: Regex,
}

impl Patterns {
    fn new() -> Result<Self> {
        // Not a field or a variable of that name.
        let call = |functions: &str| format!(r"(^|[\s(|])(?-u:({functions})\b)");
        Ok(Self {
            string: Regex::new(STRING)?,
            volatile: Regex::new(&format!("{}|(?-u:{VOLATILE_FIELDS})", call(VOLATILE_FUNCTIONS)))?,
            unordered: Regex::new(&call(UNORDERED_FUNCTIONS))?,
            tpl: Regex::new(&call("tpl"))?,
            include: Regex::new(&format!(r#"{STRING}|{}\s+("[^"]*")?"#, call("include|template|block")))?,
            plain_include: Regex::new(r#"^(include|template) +"[^"]*"[^|]*(\| *(n?indent +[0-9]+|trim) *)*$"#)?,
            mutation: Regex::new(&format!(r"{} +\$?\.", call("set|merge|mergeOverwrite")))?,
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
        let reach = match &action.keys {
            _ if self.mutation.is_match(&code) => Reach::Chart,
            Some(keys) => Reach::Keys(keys.iter().map(|key| (*key).into()).collect()),
            None if callees.len() == 1 && self.plain_include.is_match(action.code) => Reach::AsIncluded,
            None => Reach::Template,
        };
        let template = action.definition.unwrap_or(file).into();
        Use { template, is_volatile_itself: is_unordered || self.volatile.is_match(&code), callees, reach }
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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const HELPERS: &str = r#"
{{- define "web.fixed" }}{{ .Values.now }} {{ "lookup }}" }} {{/* {{ now }} */}}{{ end }}
{{- define "web.labels" }}
{{- if .Values.stamped }}
stamp: {{ now | date "2006" }}
{{- end }}
{{- end }}
{{- define "web.api" }}{{ if .Capabilities.APIVersions.Has "a/v1" }}a/v1{{ end }}{{ end }}"#;

    /// `*` for the whole template, and else its volatile keys.
    fn volatile_in(template: &str, values: Value) -> String {
        let files = [
            ("Chart.yaml", "name: web"),
            ("templates/_helpers.tpl", HELPERS),
            ("templates/secret.yaml", "kind: Secret\n{{ $old := lookup \"v1\" \"Secret\" \"\" \"\" }}"),
            ("templates/a.yaml", template),
        ];
        let chart =
            Contents { files: files.map(|(path, text)| (path.into(), text.into())).into(), ..Contents::default() };
        let volatility = Volatility::of(&chart, &values).unwrap();
        assert!(volatility.of_object("", "Secret").is_whole);
        let found = volatility.of_object("shop/charts/alias/templates/a.yaml", "ConfigMap");
        if found.is_whole { "*".into() } else { Vec::from_iter(found.keys).join(" ") }
    }

    #[test]
    fn a_volatile_action_reaches_its_key_or_else_its_whole_template() {
        for (template, expected) in [
            ("help: a lookup now\na: {{ include \"web.fixed\" . }}\nb: {{ keys .Values | sortAlpha }}", ""),
            ("- name: x-{{ randInt 0 2 }}\n  \"b\": {{ keys .Values }}\n  c: {{ .Release.Revision }}", "b c name"),
            ("apiVersion: {{ template \"web.api\" . }}", "apiVersion"),
            ("labels:\n  {{- include \"web.labels\" . | nindent 2 }}", "stamp"),
            ("a:\n  {{- include \"web.labels\" . | b64enc }}", "*"),
            ("sum: {{ include (print $.Template.BasePath \"/secret.yaml\") . | sha256sum }}", "sum"),
            ("a: {{ include $name . }}", "a"),
            (
                "{{ if .Release.IsUpgrade }}\na:\n- b: c\n{{- else }}\nd:\n{{- toYaml . | nindent 2 }}\n{{ end }}\ne: f",
                "a d",
            ),
            ("{{ if .Release.IsUpgrade }}\n{{ fail \"no template fits\" }}\n{{ end }}", ""),
            ("a:\n{{ if .Release.IsUpgrade }}\n- b: c\n{{ end }}", "*"),
            ("{{ if .Release.IsUpgrade }}\na: b\n{{ $x = 1 }}\n{{ end }}", "*"),
            ("a: {{ if .Release.IsUpgrade }}b{{ end }}", "*"),
            ("a: {{ $x := now }}\nb: {{ $x }}", "*"),
            ("a: {{ tpl .Values.a . }}", ""),
        ] {
            assert_eq!(volatile_in(template, json!({"a": "{{ .Release.Name }}"})), expected, "{template}");
        }
        assert_eq!(volatile_in("a: {{ tpl .Values.a . }}", json!({"a": ["{{ uuidv4 }}"]})), "a");
    }
}
