//! What a server says of a kind.

use manifest::{items, text};
use serde_json::Value;

use crate::http::request::encode;

/// A kind, as one API version serves it. kube's `ApiResource` lacks the short and singular names that tasks may use.
#[derive(Clone, Debug, Default)]
pub struct Resource {
    /// The group and version, such as `apps/v1`.
    pub api_version: String,
    /// The kind, such as `Deployment`.
    pub kind: String,
    /// The resource's name in URLs, such as `deployments`.
    pub plural: String,
    /// The resource's name in the singular.
    pub singular: String,
    /// The short names, such as `deploy`.
    pub short_names: Vec<String>,
    /// The categories, such as `all`.
    pub categories: Vec<String>,
    /// The verbs that the server supports, such as `list`.
    pub verbs: Vec<String>,
    /// The subresources, such as `scale` and `status`.
    pub subresources: Vec<String>,
    /// Whether the kind's objects live in namespaces.
    pub namespaced: bool,
    /// Whether this is the version that its group prefers. Only a listing of all kinds knows.
    pub preferred: bool,
    /// Whether the kind exists only in check mode, where an earlier task would have brought it. It has no objects.
    pub is_foreseen: bool,
}

impl Resource {
    /// The kind as each served version of a CustomResourceDefinition will offer it.
    pub fn defined_by(crd: &Value) -> Vec<Self> {
        let spec = &crd["spec"];
        let names = &spec["names"];
        let served = items(&spec["versions"]).iter().filter(|version| version["served"] != false);
        let resource = |version: &Value| Self {
            api_version: format!("{}/{}", text(&spec["group"]), text(&version["name"])),
            kind: text(&names["kind"]).into(),
            plural: text(&names["plural"]).into(),
            singular: text(&names["singular"]).into(),
            short_names: texts(&names["shortNames"]),
            subresources: match version["subresources"].as_object() {
                Some(subresources) => subresources.keys().cloned().collect(),
                None => Vec::new(),
            },
            namespaced: spec["scope"] == "Namespaced",
            ..Self::default()
        };
        served.map(resource).collect()
    }

    /// The API group; empty for the core group.
    pub fn group(&self) -> &str {
        self.api_version.split_once('/').map_or("", |(group, _)| group)
    }

    /// The version within the group, such as `v1`.
    pub fn version(&self) -> &str {
        self.api_version.rsplit('/').next().unwrap_or_default()
    }

    /// Whether the resource is this kind of this group.
    pub fn is(&self, group: &str, kind: &str) -> bool {
        self.kind == kind && self.group() == group
    }

    /// The name of the CustomResourceDefinition, if the kind is a custom one.
    pub fn crd_name(&self) -> String {
        format!("{}.{}", self.plural, self.group())
    }

    /// Whether `name` is the kind, the plural, the singular or a short name. As in kubectl, the group may follow, with
    /// the version before it or without: `deployments.apps`, `deployments.v1.apps`.
    pub fn answers_to(&self, name: &str) -> bool {
        let name = match name.split_once('.') {
            None => name,
            Some((name, group)) if group == self.group() => name,
            Some((name, rest)) if rest.split_once('.') == Some((self.version(), self.group())) => name,
            Some(_) => return false,
        };
        let mut names = [&self.kind, &self.plural, &self.singular].into_iter().chain(&self.short_names);
        names.any(|own| own.eq_ignore_ascii_case(name))
    }

    /// Whether a task that gives this `api_version`, which may lack the group, and this `kind` means the resource.
    pub fn is_meant_by(&self, api_version: &str, kind: &str) -> bool {
        let is_in_version = self.api_version == api_version || self.version() == api_version;
        // `v1` is also what a task says when it names no version.
        self.answers_to(kind) && (is_in_version || api_version == "v1")
    }

    /// Whether the kind has a subresource, such as `scale`.
    pub fn has_subresource(&self, name: &str) -> bool {
        self.subresources.iter().any(|own| own == name)
    }

    /// Whether the kind's objects can be read back. A review, or OpenShift's ProjectRequest, is only created and
    /// answered.
    pub fn is_stored(&self) -> bool {
        let has = |verb: &str| self.verbs.iter().any(|own| own == verb);
        !has("create") || has("get") || has("delete")
    }
}

/// The URL path of an API version. kube builds the same but escapes none of it, and a task may give any text.
pub fn api_path(api_version: &str) -> String {
    match api_version.split_once('/') {
        Some((group, version)) => format!("/apis/{}/{}", encode(group), encode(version)),
        None => format!("/api/{}", encode(api_version)),
    }
}

/// The texts in a JSON list.
pub fn texts(list: &Value) -> Vec<String> {
    items(list).iter().map(|item| text(item).to_owned()).collect()
}
