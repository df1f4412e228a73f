//! Writes the Python files that `ansible-doc` reads, from the schemas.

use serde_json::{Map, Value, json};

use crate::module::Module;
use crate::schema::{names, properties, type_name};

/// The first lines of each generated Python file.
pub const HEADER: &str = "\
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# Generated from the Rust source by `make docs`.
";

/// Options that several modules share, documented once.
pub struct Fragment {
    /// The fragment's full name, such as `my.collection.connection`.
    pub name: String,
    /// The schema of the fragment's options.
    pub options: Value,
}

impl Fragment {
    /// The text of the fragment's file in `plugins/doc_fragments`.
    pub fn render(&self) -> String {
        let options = yaml(&json!({"options": describe_options(&self.options)}));
        format!("{HEADER}\n\nclass ModuleDocFragment:\n    DOCUMENTATION = r\"\"\"\n{options}\"\"\"\n")
    }

    /// Whether `schema` has every option of the fragment, unaltered.
    fn is_part_of(&self, schema: &Value) -> bool {
        properties(&self.options).all(|(name, option)| schema["properties"][name] == *option)
    }
}

/// The text of a module's file in `plugins/modules`. Each paragraph of `notes` becomes a note.
pub fn render(module: &Module, notes: &str, author: &str, fragments: &[Fragment]) -> String {
    let schema = (module.options)();
    let result = (module.result)();
    let used: Vec<_> = fragments.iter().filter(|fragment| fragment.is_part_of(&schema)).collect();
    let mut options = describe_options(&schema);
    options.retain(|name, _| used.iter().all(|fragment| fragment.options["properties"].get(name).is_none()));
    let description = paragraphs(&schema);
    let check_mode = schema["x-check-mode"].as_str().unwrap_or("full");
    let diff_mode = if result["properties"].get("diff").is_some() { "full" } else { "none" };
    let mut documentation = json!({
        "module": module.name,
        "short_description": description.first().map(|summary| summary.trim_end_matches('.')),
        "description": description,
        "author": [author],
        "extends_documentation_fragment": used.iter().map(|fragment| &fragment.name).collect::<Vec<_>>(),
        "attributes": {
            "check_mode": {"description": "Predicts its result and changes nothing.", "support": check_mode},
            "diff_mode": {"description": "Shows what it changes.", "support": diff_mode},
        },
        "options": options,
    });
    if !notes.is_empty() {
        documentation["notes"] = notes.split("\n\n").map(to_ansible_markup).collect();
    }
    format!(
        "#!/usr/bin/python\n{HEADER}\nDOCUMENTATION = r\"\"\"\n{}\"\"\"\n\nEXAMPLES = r\"\"\"\n{}\n\"\"\"\n\nRETURN = r\"\"\"\n{}\"\"\"\n",
        yaml(&documentation),
        module.examples.trim(),
        yaml(&describe_result(&result).into()),
    )
}

/// The `type`, `description` and `elements` of an option, or of a key of a result.
fn describe(schema: &Value) -> Value {
    let mut entry = json!({"type": type_name(schema), "description": paragraphs(schema)});
    if schema["type"] == "array" {
        entry["elements"] = type_name(&schema["items"]).into();
    }
    entry
}

/// The schema that holds the members or the choices. Ansible documents those of a list's items on the list itself.
fn element_of(schema: &Value) -> &Value {
    if schema["type"] == "array" { &schema["items"] } else { schema }
}

fn is_required(name: &str, group: &Value) -> bool {
    names(group, "required").any(|required| required == name)
}

fn describe_options(group: &Value) -> Map<String, Value> {
    properties(group).map(|(name, option)| (name.clone(), describe_option(option, is_required(name, group)))).collect()
}

fn describe_option(option: &Value, is_required: bool) -> Value {
    let mut description = paragraphs(option);
    description.extend(names(option, "x-excludes").map(|other| format!("Cannot be given with C({other}).")));
    let variables: Vec<_> = names(option, "x-env").map(|variable| format!("E({variable})")).collect();
    if !variables.is_empty() {
        description.push(format!("If omitted, {} is used.", variables.join(" or else ")));
    }

    let element = element_of(option);
    let mut entry = describe(option);
    entry["description"] = description.into();
    for (key, value) in [
        ("aliases", &option["x-aliases"]),
        ("default", option.get("x-documented-default").unwrap_or(&option["default"])),
        ("choices", &element["enum"]),
    ] {
        if !value.is_null() {
            entry[key] = value.clone();
        }
    }
    if is_required {
        entry["required"] = true.into();
    }
    if element.get("properties").is_some() {
        entry["suboptions"] = describe_options(element).into();
    }
    entry
}

fn describe_result(result: &Value) -> Map<String, Value> {
    let mut described = Map::new();
    for (name, key) in properties(result) {
        let mut entry = describe(key);
        entry["returned"] = if is_required(name, result) { "success" } else { "when it applies" }.into();
        let element = element_of(key);
        if element.get("properties").is_some() {
            entry["contains"] = describe_result(element).into();
        }
        described.insert(name.clone(), entry);
    }
    described
}

/// The paragraphs of a doc comment, each on one line and in Ansible's markup.
fn paragraphs(schema: &Value) -> Vec<String> {
    schema["description"].as_str().unwrap_or_default().split("\n\n").map(to_ansible_markup).collect()
}

fn to_ansible_markup(paragraph: &str) -> String {
    let line = paragraph.split_whitespace().collect::<Vec<_>>().join(" ");
    // A note may begin with its subject in bold.
    let (mut markup, line) = match line.strip_prefix("**").and_then(|rest| rest.split_once("**")) {
        Some((subject, rest)) => (format!("B({subject})"), rest),
        None => (String::new(), line.as_str()),
    };
    for (index, text) in line.split('`').enumerate() {
        let is_code_span = index % 2 == 1;
        if !is_code_span {
            markup += text;
        } else if text.contains(')') {
            // C() cannot hold a parenthesis, and V() has an escape for it.
            markup += &format!("V({})", text.replace(')', "\\)"));
        } else {
            markup += &format!("C({text})");
        }
    }
    markup
}

fn yaml(value: &Value) -> String {
    let options = serde_saphyr::ser_options! { min_fold_chars: 90, folded_wrap_chars: 90 };
    serde_saphyr::to_string_with_options(value, options).unwrap_or_default().lines().map(fold_quoted).collect()
}

/// Breaks a long line of YAML that ends in a quoted paragraph. The serializer leaves such a paragraph on one line,
/// which the linters refuse, and YAML reads a break inside the quotes as a space.
fn fold_quoted(line: &str) -> String {
    const WIDTH: usize = 110;
    let indent = line.len() - line.trim_start().len();
    let last_space = line.match_indices(' ').map(|(at, _)| at).take_while(|at| *at < WIDTH).last();
    if line.len() > WIDTH
        && line.ends_with('"')
        && let Some(at) = last_space
        // The space of a list item's `- ` lies outside the quotes.
        && at > indent + 2
    {
        let next_indent = if line[indent..].starts_with("- ") { indent + 3 } else { indent };
        let rest = format!("{:next_indent$}{}", "", &line[at + 1..]);
        return format!("{}\n{}", &line[..at], fold_quoted(&rest));
    }
    format!("{line}\n")
}
