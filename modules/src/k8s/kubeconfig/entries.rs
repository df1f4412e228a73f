//! The options that name a cluster, a user or a context.
//!
//! A kubeconfig has more fields than are documented here. `patternProperties` lets the others through, and the
//! `*Fields` structs only lend their schemas.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

/// What a task asks for one named entry.
pub struct Edit {
    pub name: String,
    pub behavior: Behavior,
    /// The entry's other keys.
    pub content: Map<String, Value>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum Behavior {
    Merge,
    Replace,
    Keep,
    Remove,
}

#[derive(Deserialize, JsonSchema)]
struct EntryOptions {
    /// The entry's name.
    #[schemars(extend("x-empty" = "refuse"))]
    name: String,
    /// What becomes of an entry that has this name already. `merge` sets the given fields and leaves the rest,
    /// `replace` leaves only the given fields, `keep` leaves it as it is, and `remove` deletes it.
    #[schemars(extend("default" = "merge"))]
    behavior: Behavior,
}

/// Declares the struct `$entry`, for an entry whose own fields lie under `$key` and are documented by `$fields`.
macro_rules! entry {
    ($entry:ident, $key:ident, $fields:tt, $description:literal) => {
        #[derive(Deserialize, JsonSchema)]
        #[schemars(extend("patternProperties" = {"": {}}))]
        pub struct $entry {
            #[serde(flatten)]
            options: EntryOptions,
            #[doc = $description]
            #[schemars(with = $fields, extend("patternProperties" = {"": {}}))]
            $key: Option<Value>,
            #[serde(flatten)]
            #[schemars(skip)]
            others: Map<String, Value>,
        }

        impl From<$entry> for Edit {
            fn from($entry { options, $key, mut others }: $entry) -> Self {
                if let Some(fields) = $key {
                    others.insert(stringify!($key).to_owned(), fields);
                }
                Self { name: options.name, behavior: options.behavior, content: others }
            }
        }
    };
}

entry!(ClusterEntry, cluster, "Option<ClusterFields>", "How to reach it. Fields beyond these are written as given.");
entry!(UserEntry, user, "Option<UserFields>", "How to sign in. Fields beyond these are written as given.");
entry!(ContextEntry, context, "Option<ContextFields>", "What it joins. Fields beyond these are written as given.");

#[derive(JsonSchema)]
#[schemars(rename_all = "kebab-case")]
#[expect(dead_code)]
struct ClusterFields {
    /// The URL of the API server.
    server: Option<String>,
    /// A PEM file of the authorities that the server's certificate is checked against.
    certificate_authority: Option<String>,
    /// The content of such a file, in base64.
    certificate_authority_data: Option<String>,
    /// Whether to accept any certificate.
    insecure_skip_tls_verify: Option<bool>,
    /// The URL of a proxy.
    proxy_url: Option<String>,
    /// The name that the server's certificate must bear, if not that in `server`.
    tls_server_name: Option<String>,
}

#[derive(JsonSchema)]
#[schemars(rename_all = "kebab-case")]
#[expect(dead_code)]
struct UserFields {
    /// A bearer token.
    #[schemars(extend("writeOnly" = true))]
    token: Option<String>,
    /// The user for HTTP basic authentication.
    username: Option<String>,
    /// The password that goes with `username`.
    #[schemars(extend("writeOnly" = true))]
    password: Option<String>,
    /// A PEM file with a client certificate.
    client_certificate: Option<String>,
    /// The content of such a file, in base64.
    client_certificate_data: Option<String>,
    /// A PEM file with the certificate's key.
    client_key: Option<String>,
    /// The content of such a file, in base64.
    #[schemars(extend("writeOnly" = true))]
    client_key_data: Option<String>,
    /// An authentication provider, as `name` and `config`.
    auth_provider: Option<Map<String, Value>>,
    /// A credential plugin, as `apiVersion`, `command`, `args` and `env`.
    exec: Option<Map<String, Value>>,
}

#[derive(JsonSchema)]
#[expect(dead_code)]
struct ContextFields {
    /// The name of a cluster.
    cluster: Option<String>,
    /// The name of a user.
    user: Option<String>,
    /// The namespace for requests that name none.
    namespace: Option<String>,
}
