//! How a task tells the resident its route. Two tasks share a connection only if their descriptions are the same bytes.

use anyhow::Result;
use base64::prelude::*;
use bytes::Bytes;
use http::header::{HeaderMap, HeaderName};
use serde_json::json;

use crate::config::endpoint::Trust;
use crate::config::proxy::Proxy;
use crate::http::credentials::ClientCertificate;
use crate::http::route::RouteSettings;

/// The description of `settings`, in JSON. It holds the client's key and the proxy's login.
pub fn write(settings: &RouteSettings) -> Bytes {
    // Each struct is taken apart whole, so that a field which is added to one cannot be left out here.
    let RouteSettings { server, trust, certificate, proxy } = settings;
    let Trust { verify, authorities, server_name } = trust;
    let encode = |bytes: &[u8]| BASE64_STANDARD.encode(bytes);
    let certificate = certificate.as_ref().map(|ClientCertificate { chain, key }| [encode(chain), encode(key)]);
    let proxy = proxy.as_ref().map(|Proxy { url, headers, login }| {
        let headers: Vec<_> = headers.iter().map(|(name, value)| [name.to_string(), encode(value.as_ref())]).collect();
        json!({"url": url.to_string(), "headers": headers, "login": login})
    });
    let description = json!({
        "server": server.to_string(),
        "verify": verify,
        "authorities": authorities.as_deref().map(encode),
        "server_name": server_name,
        "certificate": certificate,
        "proxy": proxy,
    });
    description.to_string().into()
}

/// The settings that [`write`] has described.
pub fn read(description: &[u8]) -> Result<RouteSettings> {
    let fields: serde_json::Value = serde_json::from_slice(description)?;
    let decode = |field: &serde_json::Value| BASE64_STANDARD.decode(manifest::text(field));
    let mut settings = RouteSettings {
        server: manifest::text(&fields["server"]).parse()?,
        trust: Trust::system(fields["verify"] != false),
        certificate: None,
        proxy: None,
    };
    settings.trust.server_name = fields["server_name"].as_str().map(String::from);
    if !fields["authorities"].is_null() {
        settings.trust.authorities = Some(decode(&fields["authorities"])?);
    }
    if let [chain, key] = manifest::items(&fields["certificate"]) {
        settings.certificate = Some(ClientCertificate { chain: decode(chain)?, key: decode(key)? });
    }
    let proxy = &fields["proxy"];
    if !proxy.is_null() {
        let mut headers = HeaderMap::new();
        for header in manifest::items(&proxy["headers"]) {
            headers.append(manifest::text(&header[0]).parse::<HeaderName>()?, decode(&header[1])?.try_into()?);
        }
        let login = match manifest::items(&proxy["login"]) {
            [user, password] => Some((manifest::text(user).into(), manifest::text(password).into())),
            _ => None,
        };
        settings.proxy = Some(Proxy { url: manifest::text(&proxy["url"]).parse()?, headers, login });
    }
    Ok(settings)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::config::settings::ProxyHeaders;

    fn proxy(url: &str, user_agent: Option<&str>) -> Option<Proxy> {
        let headers = ProxyHeaders { user_agent: user_agent.map(String::from), ..ProxyHeaders::default() };
        Proxy::choose(&"https://a.test".parse().unwrap(), Some(url), None, &headers).unwrap()
    }

    #[test]
    fn each_setting_changes_the_description_and_is_read_back() {
        let changes: [fn(&mut RouteSettings); 14] = [
            |_| {},
            |settings| settings.server = "https://b.test".parse().unwrap(),
            |settings| settings.server = "https://a.test:6443".parse().unwrap(),
            |settings| settings.server = "http://a.test".parse().unwrap(),
            |settings| settings.trust.verify = false,
            |settings| settings.trust.authorities = Some(Vec::new()),
            |settings| settings.trust.authorities = Some(vec![0xff]),
            |settings| settings.trust.server_name = Some("b.test".into()),
            |settings| settings.certificate = Some(ClientCertificate { chain: vec![1], key: vec![2] }),
            |settings| settings.certificate = Some(ClientCertificate { chain: vec![1], key: vec![3] }),
            |settings| settings.proxy = proxy("socks5://proxy.test", None),
            |settings| settings.proxy = proxy("socks5://me:word@proxy.test", None),
            |settings| settings.proxy = proxy("socks5://me:other@proxy.test", None),
            |settings| settings.proxy = proxy("socks5://proxy.test", Some("agent")),
        ];
        let mut descriptions = BTreeSet::new();
        for change in changes {
            let server = "https://a.test".parse().unwrap();
            let mut settings = RouteSettings { server, trust: Trust::system(true), certificate: None, proxy: None };
            change(&mut settings);
            let description = write(&settings);
            assert_eq!(write(&read(&description).unwrap()), description);
            assert!(descriptions.insert(description));
        }
    }
}
