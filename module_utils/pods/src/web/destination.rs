//! The Pod and the port that a call goes to, and the names by which its server is known.

use anyhow::{Context, Result, bail};
use cluster::{Address, Cluster};
use manifest::selector::Selector;
use manifest::{Object, items, text, to_text};
use plan::typed::Pod;
use serde_json::Value;

use crate::choice::{PodChoice, PodSelector};
use crate::pod;

/// Where a call goes.
pub struct Destination {
    /// The Pod.
    pub pod: Address,
    /// The port in the Pod.
    pub pod_port: u16,
    /// The port that a caller inside the cluster would name: the Service's, or else the Pod's.
    pub port: u16,
    /// Whether the port's number, its name or its `appProtocol` says that it speaks TLS.
    pub looks_like_https: bool,
    /// The Service's names in the cluster's DNS, the usual one first; none for a Pod or a workload.
    pub names: Vec<String>,
}

/// A TCP port that a Service or a container declares.
struct Declared<'a> {
    name: &'a str,
    number: u16,
    app_protocol: &'a str,
    /// A Service's `targetPort`, which is a number or a name.
    target: Option<String>,
}

impl Destination {
    /// The port `wanted` of `service`, by its number or its name, in the Pod that has been ready for longest.
    pub async fn of_service(cluster: &Cluster, service: &Value, wanted: Option<&str>) -> Result<Self> {
        let find = async {
            let ports = service_ports(service);
            let port = choose(&ports, wanted)?;
            let selector = Selector::of_pods_of(service)?.context("it has no selector, and so no Pod to call")?;
            let pods = PodSelector { selector, owner: None };
            let namespace = service.namespace();
            let pod = if service["spec"]["publishNotReadyAddresses"] == true {
                pods.best(cluster, namespace).await?
            } else {
                pods.ready(cluster, namespace).await?
            };
            let in_pod = Self::in_pod(&pod, Some(&port.target.clone().unwrap_or_else(|| port.number.to_string())))?;
            let name = service.name();
            let usual = format!("{name}.{namespace}.svc");
            let names =
                vec![usual.clone(), format!("{usual}.cluster.local"), format!("{name}.{namespace}"), name.into()];
            anyhow::Ok(Self { port: port.number, looks_like_https: port.looks_like_https(), names, ..in_pod })
        };
        find.await.with_context(|| service.id())
    }

    /// The port `wanted` of the named Pod, ready or not, or of the matching one that has been ready for longest.
    pub async fn of_pod(cluster: &Cluster, namespace: &str, choice: &PodChoice, wanted: Option<&str>) -> Result<Self> {
        let pod = match choice {
            PodChoice::Named(name) => pod::read(cluster, namespace, name).await?,
            PodChoice::Matching(matching) => matching.ready(cluster, namespace).await?,
        };
        Self::in_pod(&pod, wanted)
    }

    fn in_pod(pod: &Pod, wanted: Option<&str>) -> Result<Self> {
        let mut ports = container_ports(pod);
        // A container may listen on a port that it does not declare.
        if let Some(number @ 1..) = wanted.and_then(|wanted| wanted.parse().ok()) {
            ports.push(Declared { name: "", number, app_protocol: "", target: None });
        }
        let port = choose(&ports, wanted).with_context(|| pod.id())?;
        Ok(Self {
            pod: pod::address_of(pod)?,
            pod_port: port.number,
            port: port.number,
            looks_like_https: port.looks_like_https(),
            names: Vec::new(),
        })
    }
}

impl Declared<'_> {
    fn looks_like_https(&self) -> bool {
        // `https-metrics` is Istio's way to name a port's protocol.
        self.number == 443 || self.app_protocol == "https" || self.name.split('-').next() == Some("https")
    }
}

fn service_ports(service: &Value) -> Vec<Declared<'_>> {
    let declared = |port| {
        let port: &Value = port;
        Some(Declared {
            name: text(&port["name"]),
            number: port["port"].as_u64()?.try_into().ok()?,
            app_protocol: text(&port["appProtocol"]),
            target: port.get("targetPort").map(to_text),
        })
    };
    let ports = items(&service["spec"]["ports"]).iter();
    ports.filter(|port| is_tcp(port["protocol"].as_str())).filter_map(declared).collect()
}

fn container_ports(pod: &Pod) -> Vec<Declared<'_>> {
    let mut ports = Vec::new();
    for port in pod.spec.iter().flat_map(|spec| &spec.ports).filter(|port| is_tcp(port.protocol.as_deref())) {
        if let Ok(number) = port.container_port.try_into() {
            ports.push(Declared {
                name: port.name.as_deref().unwrap_or_default(),
                number,
                app_protocol: "",
                target: None,
            });
        }
    }
    ports
}

/// Only TCP can be forwarded.
fn is_tcp(protocol: Option<&str>) -> bool {
    protocol.is_none_or(|protocol| protocol == "TCP")
}

/// The one of `ports` that has the number or the name `wanted`, or without that the only one.
fn choose<'p>(ports: &'p [Declared<'p>], wanted: Option<&str>) -> Result<&'p Declared<'p>> {
    let found = match (wanted, ports) {
        (Some(wanted), _) => ports.iter().find(|port| port.name == wanted || wanted.parse() == Ok(port.number)),
        (None, [only]) => Some(only),
        (None, _) => None,
    };
    if let Some(found) = found {
        return Ok(found);
    }
    let shown = |port: &Declared| match port.name {
        "" => port.number.to_string(),
        name => format!("{} ({name})", port.number),
    };
    let listed = ports.iter().map(shown).collect::<Vec<_>>().join(", ");
    match wanted {
        _ if ports.is_empty() => bail!("it declares no TCP port; set port to a number, on a Pod or a workload"),
        Some(wanted) => bail!("it has no TCP port {wanted}; it has {listed}"),
        None => bail!("it has several ports; set port to one of {listed}"),
    }
}
