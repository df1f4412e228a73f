//! Writes the Python files that `ansible-doc` reads, from the schemas.

use serde_json::{Map, Value, json};

use crate::module::Module;
use crate::schema::{names, properties};

/// The first lines of each generated Python file.
pub const HEADER: &str = "\
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# Generated from the Rust source by `make docs`.
";

/// Options that several modules share, documented once.
pub struct Fragment {
    /// Its full name, such as `my.collection.connection`.
    pub name: String,
    /// The schema of its options.
    pub options: Value,
}

impl Fragment {
    /// The text of its file in `plugins/doc_fragments`.
    pub fn render(&self) -> String {
        let options = yaml(&json!({"options": describe_options(&self.options)}));
        format!("{HEADER}\n\nclass ModuleDocFragment:\n    DOCUMENTATION = r\"\"\"\n{options}\"\"\"\n")
    }

    fn is_part_of(&self, schema: &Value) -> bool {
        properties(&self.options).all(|(name, option)| schema["properties"][name] == *option)
    }
}

/// The text of a module's file in `plugins/modules`.
pub fn render(module: &Module, author: &str, fragments: &[Fragment]) -> String {
    let (schema, result) = ((module.options)(), (module.result)());
    let used: Vec<_> = fragments.iter().filter(|fragment| fragment.is_part_of(&schema)).collect();
    let mut options = describe_options(&schema);
    options.retain(|name, _| used.iter().all(|fragment| fragment.options["properties"].get(name).is_none()));
    let description = paragraphs(&schema);
    let support = |supported: bool| if supported { "full" } else { "none" };
    let documentation = json!({
        "module": module.name,
        "short_description": description.first().map(|summary| summary.trim_end_matches('.')),
        "description": description,
        "author": [author],
        "extends_documentation_fragment": used.iter().map(|fragment| &fragment.name).collect::<Vec<_>>(),
        "attributes": {
            "check_mode": {"description": "Predicts its result and changes nothing.", "support": schema["x-check-mode"].as_str().unwrap_or("full")},
            "diff_mode": {"description": "Shows what it changes.", "support": support(result["properties"].get("diff").is_some())},
        },
        "options": options,
    });
    format!(
        "#!/usr/bin/python\n{HEADER}\nDOCUMENTATION = r\"\"\"\n{}\"\"\"\n\nEXAMPLES = r\"\"\"\n{}\n\"\"\"\n\nRETURN = r\"\"\"\n{}\"\"\"\n",
        yaml(&documentation),
        module.examples.trim(),
        yaml(&describe_result(&result).into()),
    )
}

/// Ansible's name for the type that `schema` describes.
pub(crate) fn type_name(schema: &Value) -> &'static str {
    match schema["type"].as_str() {
        Some("string") if schema["format"] == "path" => "path",
        Some("string") => "str",
        Some("boolean") => "bool",
        Some("integer") => "int",
        Some("number") => "float",
        Some("array") => "list",
        Some("object") => "dict",
        _ => "raw",
    }
}

/// What options and results have in common, and the schema that holds the members or the choices.
fn describe(schema: &Value) -> (Value, &Value) {
    let mut entry = json!({"type": type_name(schema), "description": paragraphs(schema)});
    if schema["type"] != "array" {
        return (entry, schema);
    }
    entry["elements"] = type_name(&schema["items"]).into();
    (entry, &schema["items"])
}

fn describe_options(schema: &Value) -> Map<String, Value> {
    let describe_option = |(name, option): (&String, &Value)| {
        let (mut entry, element) = describe(option);
        let excluded = names(option, "x-excludes").map(|other| format!("Cannot be given with C({other})."));
        let variables: Vec<_> = names(option, "x-env").map(|variable| format!("E({variable})")).collect();
        let fallback = (!variables.is_empty()).then(|| format!("If omitted, {} is used.", variables.join(" or else ")));
        entry["description"] = paragraphs(option).into_iter().chain(excluded).chain(fallback).collect();
        for (key, value) in [
            ("aliases", &option["x-aliases"]),
            ("default", option.get("x-documented-default").unwrap_or(&option["default"])),
            ("choices", &element["enum"]),
        ] {
            if !value.is_null() {
                entry[key] = value.clone();
            }
        }
        if names(schema, "required").any(|required| required == name) {
            entry["required"] = true.into();
        }
        if element.get("properties").is_some() {
            entry["suboptions"] = describe_options(element).into();
        }
        (name.clone(), entry)
    };
    properties(schema).map(describe_option).collect()
}

fn describe_result(schema: &Value) -> Map<String, Value> {
    let describe_key = |(name, key): (&String, &Value)| {
        let (mut entry, element) = describe(key);
        let always = names(schema, "required").any(|required| required == name);
        entry["returned"] = if always { "success" } else { "when it applies" }.into();
        if element.get("properties").is_some() {
            entry["contains"] = describe_result(element).into();
        }
        (name.clone(), entry)
    };
    properties(schema).map(describe_key).collect()
}

/// A doc comment's paragraphs, with Markdown's code spans in Ansible's markup.
fn paragraphs(schema: &Value) -> Vec<String> {
    let convert = |paragraph: &str| {
        let line = paragraph.split_whitespace().collect::<Vec<_>>().join(" ");
        let span = |(index, text): (usize, &str)| {
            if index % 2 == 0 {
                text.to_owned()
            } else if text.contains(')') {
                // C() cannot hold a parenthesis, and V() has an escape for it.
                format!("V({})", text.replace(')', "\\)"))
            } else {
                format!("C({text})")
            }
        };
        line.split('`').enumerate().map(span).collect()
    };
    schema["description"].as_str().unwrap_or_default().split("\n\n").map(convert).collect()
}

fn yaml(value: &Value) -> String {
    let options = serde_saphyr::ser_options! { min_fold_chars: 90, folded_wrap_chars: 90 };
    serde_saphyr::to_string_with_options(value, options).unwrap_or_default().lines().map(fold_quoted).collect()
}

/// The serializer leaves a quoted paragraph on one line, which the linters refuse. YAML reads a break in it as a space.
fn fold_quoted(line: &str) -> String {
    const WIDTH: usize = 110;
    let indent = line.len() - line.trim_start().len();
    let space = line.match_indices(' ').map(|(at, _)| at).take_while(|at| *at < WIDTH).last();
    match space.filter(|at| line.len() > WIDTH && *at > indent + 2 && line.ends_with('"')) {
        Some(at) => {
            let deeper = if line[indent..].starts_with("- ") { indent + 3 } else { indent };
            format!("{}\n{}", &line[..at], fold_quoted(&format!("{:deeper$}{}", "", &line[at + 1..])))
        }
        None => format!("{line}\n"),
    }
}
