//! The module `helm_repository`.

use anyhow::Result;
use helm::repository::{self, Repository};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use task::Task;

use super::{State, login, needed};
use crate::compat::helm_result::Call;
use crate::options::helm_connection::{HelmConnection, without_cluster_login};

/// Add a chart repository to helm's list, or remove one.
///
/// Of a repository that is there, what the task gives is changed if it differs, and what it omits stays.
/// No cluster is contacted: the options for one only reach helm's plugins.
#[derive(Deserialize, JsonSchema)]
#[schemars(transform = without_cluster_login)]
pub struct Args {
    #[serde(flatten)]
    connection: HelmConnection,
    /// The name by which charts refer to the repository.
    #[schemars(extend("x-empty" = "refuse", "x-aliases" = ["name"]))]
    repo_name: String,
    /// The repository's URL. `present` needs it.
    #[schemars(extend("x-aliases" = ["url"]))]
    repo_url: Option<String>,
    /// `present` adds the repository, and `absent` removes it.
    #[schemars(extend("default" = "present", "x-aliases" = ["state"]))]
    repo_state: State,
    /// The user for HTTP basic authentication.
    #[schemars(extend("x-aliases" = ["username"]))]
    repo_username: Option<String>,
    /// The password that goes with `repo_username`.
    #[schemars(extend("x-aliases" = ["password"], "writeOnly" = true))]
    repo_password: Option<String>,
    /// Send the user and the password also to other hosts that the repository names. A new repository does not.
    pass_credentials: Option<bool>,
    /// Do not check the repository's certificate. That of a new repository is checked.
    #[schemars(extend("x-aliases" = ["skip_tls_certs_check"]))]
    insecure_skip_tls_verify: Option<bool>,
    /// Write the repository anew and fetch its index, which is always a change. Another URL under the name needs this.
    #[serde(default)]
    #[schemars(extend("x-aliases" = ["force"]))]
    force_update: bool,
}

#[derive(JsonSchema, Serialize)]
pub struct Output {
    #[serde(flatten)]
    call: Call,
    /// The repository's name.
    repo_name: String,
    /// The repository's URL, without a final slash and a password.
    repo_url: Option<String>,
}

pub async fn run(args: Args, task: &Task) -> Result<Output> {
    let login = login(args.repo_username, args.repo_password, "repo_username, repo_password")?;
    let helm = args.connection.for_plugins(task)?;
    let repository_at =
        |url: &str| Repository::new(url, login.clone(), args.pass_credentials, args.insecure_skip_tls_verify, task);
    let repo_url = args.repo_url.as_deref().map(|url| repository_at(url).url);
    let result = match args.repo_state {
        State::Present => {
            let url = needed(args.repo_url, "repo_state is present", "repo_url")?;
            repository::add(&helm, &args.repo_name, repository_at(&url), args.force_update).await?
        }
        State::Absent => repository::remove(&helm, &args.repo_name).await?,
    };
    Ok(Output { call: result.into(), repo_name: args.repo_name, repo_url })
}
