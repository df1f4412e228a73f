//! The result of a call, in the shape of `ansible.builtin.uri`'s.

use std::collections::BTreeMap;

use http::header::{CONTENT_LENGTH, CONTENT_TYPE, HeaderMap, SET_COOKIE};
use pods::web::Answer;
use raw_module::Failure;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};
use task::Task;

use crate::compat::python_text::Text;

/// The status of a call that got no response.
const NO_RESPONSE: i32 = -1;
/// The keys that a header must not take: the result's own, and those that Ansible acts on.
const RESERVED_KEYS: &str = "add_group add_host attempts changed content cookies cookies_string deprecations diff \
    elapsed exception failed finished invocation item json msg pod rc redirected results retries skipped started status \
    stderr stdout unreachable url warnings";

#[derive(Default, JsonSchema, Serialize)]
pub struct Output {
    #[schemars(skip)]
    changed: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    #[schemars(skip)]
    skipped: bool,
    /// The HTTP status; -1 if there was no response. For a call that check mode skips, the first of `status_code`.
    ///
    /// Each header of the response is a key of the result too, in lower case and with `_` for `-`.
    status: i32,
    /// The name of the Pod that was called.
    #[serde(skip_serializing_if = "Option::is_none")]
    pod: Option<String>,
    /// The URL of the last response, as a caller inside the cluster would write it.
    #[serde(skip_serializing_if = "Option::is_none")]
    url: Option<String>,
    /// Whether a redirect was followed.
    redirected: bool,
    /// The whole seconds that the call took.
    pub elapsed: u64,
    /// With `return_content`, the body. Bytes that are not UTF-8 become U+FFFD.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    content: Option<Text>,
    /// The body as data, if its `Content-Type` says that it is JSON.
    #[serde(skip_serializing_if = "Option::is_none")]
    json: Option<Value>,
    /// The cookies that the response sets, by name.
    cookies: BTreeMap<String, String>,
    /// The same, as the header `Cookie` of a later request takes them.
    cookies_string: String,
    /// `OK` and the length of the body, or why the task failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    msg: Option<String>,
    #[serde(flatten)]
    #[schemars(skip)]
    headers: Map<String, Value>,
    #[serde(flatten)]
    #[schemars(skip)]
    failure: Option<Failure>,
}

/// What the task makes of a response.
#[derive(Clone, Copy)]
pub struct Expectation<'a> {
    pub statuses: &'a [u16],
    pub returns_content: bool,
}

impl Output {
    /// The result of a call that check mode does not make. It has a status, so that an `until` on it ends.
    pub fn skipped(expected: Expectation) -> Self {
        Self {
            skipped: true,
            status: expected.statuses.first().copied().unwrap_or_default().into(),
            content: expected.returns_content.then(|| Text::new(Vec::new())),
            ..Self::default()
        }
    }

    /// The result of a call that got no response.
    pub fn unanswered(error: &anyhow::Error, expected: Expectation, task: &Task) -> Self {
        let cause = format!("{} Request failed: {error:#}", unexpected(NO_RESPONSE, expected));
        Self {
            skipped: false,
            status: NO_RESPONSE,
            failure: Some(Failure::new(task, cause)),
            ..Self::skipped(expected)
        }
    }

    /// The result of a call that `pod` has answered.
    pub fn answered(answer: Answer, pod: &str, expected: Expectation, task: &Task) -> Self {
        let Answer { response, url, is_redirected, leads_elsewhere } = answer;
        let status = response.head.status;
        let headers = &response.head.headers;
        let body = response.body.unwrap_or_default();
        let cookies = cookies_in(headers);
        let pairs: Vec<_> = cookies.iter().map(|(name, value)| format!("{name}={value}")).collect();
        let mut output = Self {
            status: status.as_u16().into(),
            pod: Some(pod.into()),
            url: Some(url.to_string()),
            redirected: is_redirected,
            json: if is_json(headers) { serde_json::from_slice(&body).ok() } else { None },
            content: expected.returns_content.then(|| Text::new(body.to_vec())),
            cookies_string: pairs.join("; "),
            cookies,
            headers: as_keys(headers),
            ..Self::default()
        };
        let words = if status.is_success() {
            let length = headers.get(CONTENT_LENGTH).and_then(|length| length.to_str().ok());
            format!("OK ({} bytes)", length.unwrap_or("unknown"))
        } else {
            let reason = status.canonical_reason().unwrap_or_default();
            let note = if leads_elsewhere { "; it redirects to another server, which is not followed" } else { "" };
            format!("HTTP Error {}: {reason}{note}", status.as_u16())
        };
        if expected.statuses.contains(&status.as_u16()) {
            output.msg = Some(words);
        } else {
            let place = format!("{} in the Pod {pod}", url.path());
            output.failure =
                Some(Failure::new(task, format!("{} {words}, for {place}", unexpected(output.status, expected))));
        }
        output.keep_secrets_out_of_display(&body, task);
        output
    }

    /// Whether the task has failed.
    pub fn is_failure(&self) -> bool {
        self.failure.is_some()
    }

    /// Any answer but an error may be a login, a key or a token, in a form that nothing shows. It stays for `register`.
    fn keep_secrets_out_of_display(&self, body: &[u8], task: &Task) {
        if self.status < 400 {
            task.display.hide(&["content"]);
            task.display.hide(&["json"]);
        } else {
            pods::secrets::conceal_tokens_in(&String::from_utf8_lossy(body), task);
            task::conceal_credentials(self.json.as_ref().unwrap_or(&Value::Null), task);
        }
        for key in self.headers.keys().filter(|key| super::args::names_credential(key)) {
            task.display.hide(&[key]);
        }
        task.display.hide(&["cookies"]);
        task.display.hide(&["cookies_string"]);
        // A query may hold a token.
        for (key, url) in
            [("url", self.url.as_deref()), ("location", self.headers.get("location").and_then(Value::as_str))]
        {
            if let Some((before_query, _)) = url.and_then(|url| url.split_once(['?', '#'])) {
                task.display.replace(&[key], format!("{before_query}?{}", task::MASK));
            }
        }
    }
}

/// How a failure begins, in the words of `ansible.builtin.uri`, on which playbooks match.
fn unexpected(status: i32, expected: Expectation) -> String {
    format!("Status code was {status} and not {:?}:", expected.statuses)
}

/// Whether the body's type is `application/json`, or another that ends in `json`.
pub fn is_json(headers: &HeaderMap) -> bool {
    let given = headers.get(CONTENT_TYPE).and_then(|given| given.to_str().ok()).unwrap_or_default();
    let media_type = given.split(';').next().unwrap_or_default().trim().to_lowercase();
    media_type.ends_with("/json") || media_type.ends_with("+json")
}

/// The headers as keys of the result. The values of one that is repeated are joined.
fn as_keys(headers: &HeaderMap) -> Map<String, Value> {
    let mut keys = Map::new();
    for name in headers.keys() {
        let key = name.as_str().replace('-', "_");
        let is_reserved = key.starts_with('_')
            || key.starts_with("ansible")
            || key.ends_with("_lines")
            || key.ends_with("_result")
            || RESERVED_KEYS.split(' ').any(|reserved| reserved == key);
        if !is_reserved {
            let values: Vec<_> =
                headers.get_all(name).iter().map(|value| String::from_utf8_lossy(value.as_bytes())).collect();
            keys.insert(key, values.join(", ").into());
        }
    }
    keys
}

fn cookies_in(headers: &HeaderMap) -> BTreeMap<String, String> {
    let lines = headers.get_all(SET_COOKIE).iter().filter_map(|line| line.to_str().ok());
    let pairs = lines.filter_map(|line| line.split(';').next()?.split_once('='));
    pairs.map(|(name, value)| (name.trim().into(), value.trim().into())).collect()
}
