//! Sends a request to a server in a Pod, and follows the redirects that stay there.

use anyhow::{Result, bail};
use bytes::Bytes;
use cluster::{Cluster, PodPort, PodResponse};
use http::header::{CONTENT_LENGTH, CONTENT_TYPE, HOST, HeaderMap, HeaderValue, LOCATION};
use http::response::Parts;
use http::{Method, Request, StatusCode, Uri};

const MOST_REDIRECTS: usize = 10;

/// Of which requests a redirect is followed.
#[derive(Clone, Copy)]
pub enum Redirects {
    /// Of any request.
    All,
    /// Of a GET or a HEAD.
    Safe,
    /// Of none.
    None,
}

/// A request, as a caller inside the cluster would send it.
pub struct Call {
    /// The request's method.
    pub method: Method,
    /// The whole URL. Its host and port only go into the header `Host`.
    pub url: Uri,
    /// The headers, which may have a `Host` of their own.
    pub headers: HeaderMap,
    /// The body.
    pub body: Bytes,
    /// Which redirects are followed.
    pub redirects: Redirects,
}

/// The last response to a [`Call`].
pub struct Answer {
    /// The response.
    pub response: PodResponse,
    /// The URL that it is from.
    pub url: Uri,
    /// Whether a redirect was followed on the way.
    pub is_redirected: bool,
    /// Whether the response is a redirect to another server, which is never followed.
    pub leads_elsewhere: bool,
}

impl Call {
    /// Sends the request to `port`. The body of the last response is read if `wants_body` says so.
    pub async fn send(
        mut self,
        cluster: &Cluster,
        port: &PodPort,
        wants_body: &dyn Fn(&Parts) -> bool,
    ) -> Result<Answer> {
        for count in 0..=MOST_REDIRECTS {
            let reads_body = |head: &Parts| {
                let has_body = self.method != Method::HEAD && !matches!(head.status.as_u16(), 204 | 304);
                has_body && wants_body(head) && !self.next_url(head).is_some_and(|next| self.is_own(&next))
            };
            let response = cluster.call_pod(port, &self.request()?, &reads_body).await?;
            task::trace!("{} {} in the Pod: {}", self.method, self.url.path(), response.head.status);
            match self.next_url(&response.head) {
                Some(next) if self.is_own(&next) => self.go_to(next, response.head.status),
                elsewhere => {
                    let leads_elsewhere = elsewhere.is_some();
                    return Ok(Answer { response, url: self.url, is_redirected: count > 0, leads_elsewhere });
                }
            }
        }
        bail!("it redirects more than {MOST_REDIRECTS} times")
    }

    fn request(&self) -> Result<Request<Bytes>> {
        let target = self.url.path_and_query().map_or("/", |target| target.as_str());
        let mut request = Request::builder().method(&self.method).uri(target).body(self.body.clone())?;
        let headers = request.headers_mut();
        headers.clone_from(&self.headers);
        let authority = self.url.authority().map_or("", |authority| authority.as_str());
        headers.entry(HOST).or_insert(HeaderValue::from_str(authority)?);
        // hyper states no length for an empty body, and some servers refuse a POST without one.
        if matches!(self.method, Method::POST | Method::PUT | Method::PATCH) {
            headers.insert(CONTENT_LENGTH, self.body.len().into());
        }
        Ok(request)
    }

    /// Where `head` redirects to, if the task follows such a redirect.
    fn next_url(&self, head: &Parts) -> Option<Uri> {
        let follows = match self.redirects {
            Redirects::All => true,
            Redirects::Safe => matches!(self.method, Method::GET | Method::HEAD),
            Redirects::None => false,
        };
        if !follows || !matches!(head.status.as_u16(), 301..=303 | 307 | 308) {
            return None;
        }
        cluster::resolve_redirect(&self.url, head.headers.get(LOCATION)?.to_str().ok()?).ok()
    }

    /// Whether `url` names the server that is being called. A server may build it from the header `Host`.
    fn is_own(&self, url: &Uri) -> bool {
        let given_host = self.headers.get(HOST).and_then(|host| host.to_str().ok());
        let is_given_host = url.authority().zip(given_host).is_some_and(|(authority, host)| authority == host);
        url.scheme() == self.url.scheme() && (url.authority() == self.url.authority() || is_given_host)
    }

    /// Becomes the request that a redirect with `status` asks for. Only 307 and 308 repeat the method and the body.
    fn go_to(&mut self, url: Uri, status: StatusCode) {
        self.url = url;
        if !matches!(status.as_u16(), 307 | 308) && self.method != Method::HEAD {
            self.method = Method::GET;
            self.body.clear();
            self.headers.remove(CONTENT_TYPE);
        }
    }
}
