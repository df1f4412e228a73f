//! Where objects are. An empty name or namespace is refused here, so that it can never come to mean all.

use std::rc::Rc;

use manifest::{Object, ObjectId};
use serde_json::Value;

use super::resource::{Resource, api_path};
use crate::http::error::{Error, Result};
use crate::http::request::encode;

/// The objects of one kind, in one namespace or in all.
#[derive(Clone)]
pub struct Collection {
    resource: Rc<Resource>,
    namespace: Option<String>,
}

/// One object, or a subresource of it.
#[derive(Clone)]
pub struct Address {
    collection: Collection,
    name: String,
    subresource: Option<Subresource>,
}

/// A part of an object that is read or written by itself.
#[derive(Clone, Copy)]
pub enum Subresource {
    /// The object's `status`.
    Status,
    /// The object's number of replicas, as a Scale.
    Scale,
}

impl Collection {
    /// The objects in `namespace`, which plays no part for a kind that has no namespaces.
    pub fn in_namespace(resource: &Rc<Resource>, namespace: &str) -> Result<Self> {
        if !resource.namespaced {
            return Ok(Self::everywhere(resource));
        }
        check_segment("namespace", namespace)?;
        Ok(Self { resource: resource.clone(), namespace: Some(namespace.into()) })
    }

    /// The objects in all namespaces.
    pub fn everywhere(resource: &Rc<Resource>) -> Self {
        Self { resource: resource.clone(), namespace: None }
    }

    /// The kind of the objects.
    pub fn resource(&self) -> &Rc<Resource> {
        &self.resource
    }

    /// The object of this name. A collection that spans namespaces has no single one.
    pub fn object(&self, name: &str) -> Result<Address> {
        if self.resource.namespaced && self.namespace.is_none() {
            return Err(Error::other("its namespace is not given"));
        }
        check_segment("name", name)?;
        Ok(Address { collection: self.clone(), name: name.into(), subresource: None })
    }

    /// How messages name its object `name`, or with an empty name the collection itself.
    pub fn id(&self, name: &str) -> ObjectId {
        ObjectId {
            group: self.resource.group().into(),
            kind: self.resource.kind.clone(),
            namespace: self.namespace.clone().unwrap_or_default(),
            name: name.into(),
        }
    }

    /// kube's builder of requests for these objects.
    pub(super) fn requests(&self) -> kube::core::Request {
        let scope = self.namespace.as_ref().map(|namespace| format!("/namespaces/{}", encode(namespace)));
        let Resource { api_version, plural, .. } = &*self.resource;
        kube::core::Request::new(format!("{}{}/{}", api_path(api_version), scope.unwrap_or_default(), encode(plural)))
    }
}

impl Address {
    /// The object of this name in this namespace.
    pub fn new(resource: &Rc<Resource>, namespace: &str, name: &str) -> Result<Self> {
        Collection::in_namespace(resource, namespace)?.object(name)
    }

    /// Where `object` is, by its metadata.
    pub fn of(resource: &Rc<Resource>, object: &Value) -> Result<Self> {
        Self::new(resource, object.namespace(), object.name())
    }

    /// A subresource of the same object.
    pub fn subresource(&self, subresource: Subresource) -> Self {
        Self { subresource: Some(subresource), ..self.clone() }
    }

    /// The collection that holds the object.
    pub fn collection(&self) -> &Collection {
        &self.collection
    }

    /// The object's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The object, as messages name it.
    pub fn id(&self) -> ObjectId {
        self.collection.id(&self.name)
    }

    /// The path of the object's URL.
    pub(super) fn path(&self) -> String {
        format!("{}/{}", self.collection.requests().url_path, encode(&self.name))
    }

    /// The subresource's name in URLs.
    pub(super) fn subresource_name(&self) -> Option<&'static str> {
        self.subresource.map(|subresource| match subresource {
            Subresource::Status => "status",
            Subresource::Scale => "scale",
        })
    }
}

/// Refuses a name that is no single segment of a path.
///
/// kube refuses the same names, but only once a request is built, and a task must know before its first write.
fn check_segment(what: &str, segment: &str) -> Result<()> {
    if segment.is_empty() {
        return Err(Error::other(format!("its {what} is empty")));
    }
    if matches!(segment, "." | "..") || segment.contains(['/', '%']) {
        return Err(Error::other(format!("'{segment}' is not a valid name: it may not be . or .., or hold / or %")));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_name_or_namespace_can_lead_to_other_objects() {
        let pods = Resource::pods();
        for bad in ["", ".", "..", "a/b", "a%2Fb"] {
            assert!(Address::new(&pods, "shop", bad).is_err(), "{bad}");
            assert!(Address::new(&pods, bad, "web").is_err(), "{bad}");
        }
        assert!(Collection::everywhere(&pods).object("web").is_err());
        let odd = Rc::new(Resource { api_version: "a?b/v1#".into(), ..(*pods).clone() });
        let path = Collection::in_namespace(&odd, "x y").unwrap().requests().url_path;
        assert_eq!(path, "/apis/a%3Fb/v1%23/namespaces/x%20y/pods");
    }

    #[test]
    fn a_kind_without_namespaces_ignores_one() {
        let node = Address::new(&Resource::nodes(), "shop", "one").unwrap();
        assert_eq!(node.id().to_string(), "Node one");
        assert_eq!(node.collection().requests().url_path, "/api/v1/nodes");
    }
}
