//! Finds the volatile parts of what a chart renders: those in which the cluster, the clock or chance can show.
//!
//! Two renders cannot tell this: both see today's date, and neither sees an object that has been deleted since the
//! release was written. So it is read from the templates, and errs towards too much. A volatile action on a line such
//! as `password: {{ randAlphaNum 16 }}` reaches that key alone, and a condition the keys that it encloses. Any other,
//! such as an assignment, reaches its whole template.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde_json::Value;

use super::contents::Contents;
use super::template_effects::{Effect, EffectTarget, FILES, VALUES, effects_in};

/// The part of one template's output that is volatile.
#[derive(Clone, Default, PartialEq)]
pub struct Volatile {
    /// Whether all of the output is volatile, even whether there is any.
    pub is_whole: bool,
    /// The YAML keys beneath which the output is volatile.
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

/// The volatile part of each template of a chart and its subcharts.
pub struct Volatility<'a> {
    /// A file is named `CHART/templates/PATH`, and a definition by its own name.
    by_template: BTreeMap<String, Volatile>,
    texts: Vec<(String, Cow<'a, str>)>,
    /// The keys under which something volatile is stored among the values.
    stored_keys: BTreeSet<String>,
    /// Whether something volatile is stored among the values under an unknown key, and so may show anywhere.
    is_everywhere: bool,
}

impl<'a> Volatility<'a> {
    /// Analyses `chart`. The `values` count too, since a chart may pass them through `tpl`.
    pub fn of(chart: &'a Contents, values: &Value) -> Result<Self> {
        let texts = texts_of(chart, values);
        let effects = effects_in(&texts)?;
        let mut found =
            Self { by_template: BTreeMap::new(), texts, stored_keys: BTreeSet::new(), is_everywhere: false };
        // Each round follows the includes one step further. The sets only grow, so the rounds end.
        loop {
            let by_template_before = found.by_template.clone();
            let stored_keys_before = found.stored_keys.len();
            for effect in &effects {
                found.propagate(effect);
            }
            if found.by_template == by_template_before && found.stored_keys.len() == stored_keys_before {
                return Ok(found);
            }
        }
    }

    /// Marks the destination of `effect` as volatile, if anything that flows into its action is.
    fn propagate(&mut self, effect: &Effect) {
        let reads =
            |key: &String| effect.code.contains(&format!(".{key}")) || effect.code.contains(&format!("\"{key}\""));
        let is_whole = effect.is_volatile_itself || self.stored_keys.iter().any(reads);
        let mut incoming = Volatile { is_whole, ..Volatile::default() };
        for callee in &effect.callees {
            if let Some(volatile) = self.by_template.get(callee) {
                incoming.add(volatile);
            }
        }
        // What is stored in the values may have come through a variable, or under a condition.
        if matches!(effect.destination, EffectTarget::Stored(_) | EffectTarget::Chart)
            && let Some(own) = self.by_template.get(&effect.template)
        {
            incoming.is_whole |= own.is_whole;
        }
        if !incoming.is_any() {
            return;
        }
        let own = self.by_template.entry(effect.template.clone()).or_default();
        match &effect.destination {
            EffectTarget::Keys(keys) => own.keys.extend(keys.iter().cloned()),
            EffectTarget::AsIncluded => own.add(&incoming),
            EffectTarget::Template => own.is_whole = true,
            EffectTarget::Stored(key) => {
                self.stored_keys.insert(key.clone());
            }
            EffectTarget::Chart => self.is_everywhere = true,
        }
    }

    /// The volatile part of an object of this `kind` from the template `source`, as helm names it in a comment. A
    /// post-renderer may have dropped the comment, and then each template counts that may render the kind.
    pub fn of_object(&self, source: &str, kind: &str) -> Volatile {
        let names = self.texts.iter().map(|(name, _)| name);
        let candidates: Vec<_> = match source.split_once("/templates/") {
            Some((charts, path)) => {
                let exact = format!("{}/templates/{path}", charts.rsplit('/').next().unwrap_or(charts));
                let ending = format!("/templates/{path}");
                // A subchart may go by an alias, and then the template's path alone has to do.
                let is_known = names.clone().any(|name| *name == exact);
                names.filter(|name| if is_known { **name == exact } else { name.ends_with(&ending) }).collect()
            }
            None => self.texts.iter().filter(|(_, text)| may_render(text, kind)).map(|(name, _)| name).collect(),
        };
        let mut volatile = Volatile { is_whole: self.is_everywhere, ..Volatile::default() };
        for name in candidates {
            if let Some(found) = self.by_template.get(name) {
                volatile.add(found);
            }
        }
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

    /// The volatile keys of `template`, or `*` if all of it is volatile.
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
            ("a: {{ $x:=now }}\nb: {{ $x }}", "*"),
            ("a: {{ tpl .Values.a . }}", ""),
        ] {
            assert_eq!(volatile_in(template, json!({"a": "{{ .Release.Name }}"})), expected, "{template}");
        }
        assert_eq!(volatile_in("a: {{ tpl .Values.a . }}", json!({"a": ["{{ uuidv4 }}"]})), "a");
        let stores = "{{ define \"web.keep\" }}{{ $old := now }}{{ $_ := set .Values \"a\" $old }}{{ end }}";
        assert_eq!(volatile_in("x: {{ .Values.a }}\ny: {{ .Values.b }}", json!({"b": stores})), "x");
        assert_eq!(volatile_in("x: y", json!({"b": "{{ $_ := merge .Values (lookup) }}"})), "*");
    }
}
