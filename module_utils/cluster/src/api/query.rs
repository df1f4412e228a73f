//! Which objects to read.

use std::rc::Rc;

use manifest::selector::Selector;

use super::address::{Address, Collection};
use super::resource::Resource;
use crate::http::error::Result;

/// One object, or those of a collection that match.
#[derive(Clone)]
pub enum Query {
    /// One object, which a plain GET reads without the RBAC verb `list`.
    Named(Address),
    /// The objects that match; with no selector, all of the collection.
    Matching(Collection, Selectors),
}

/// What the server is to narrow a list by, in its own syntax.
#[derive(Clone, Default, PartialEq)]
pub struct Selectors {
    /// A label selector.
    pub labels: Option<String>,
    /// A field selector.
    pub fields: Option<String>,
}

/// How much of each object to read.
#[derive(Clone, Copy, Default)]
pub enum Detail {
    /// The whole object.
    #[default]
    Whole,
    /// The object's `metadata` alone.
    Metadata,
}

impl Selectors {
    /// A label selector alone, or none.
    pub fn by_labels(selector: Option<&Selector>) -> Self {
        Self { labels: selector.map(|selector| selector.as_str().into()), fields: None }
    }

    /// Whether there is no selector.
    pub fn is_empty(&self) -> bool {
        self.labels.is_none() && self.fields.is_none()
    }

    /// These selectors, narrowed to the object of one name.
    fn and_name(self, name: &str) -> Self {
        // A backslash, a comma and an equals sign have a meaning in a field selector, and some kinds allow them in a
        // name.
        let by_name = format!("metadata.name={}", name.replace('\\', "\\\\").replace(',', "\\,").replace('=', "\\="));
        let fields = match self.fields {
            Some(others) => format!("{by_name},{others}"),
            None => by_name,
        };
        Self { fields: Some(fields), ..self }
    }
}

impl Query {
    /// The objects of `collection` that match `selectors` and, where one is given, have this `name`.
    pub fn new(collection: Collection, name: Option<&str>, selectors: Selectors) -> Result<Self> {
        Ok(match name {
            Some(name) if selectors.is_empty() => Self::Named(collection.object(name)?),
            Some(name) => Self::Matching(collection, selectors.and_name(name)),
            None => Self::Matching(collection, selectors),
        })
    }

    /// The kind of the objects.
    pub fn resource(&self) -> &Rc<Resource> {
        self.as_list().0.resource()
    }

    /// The list that gives the same objects. Only a list can be watched.
    pub(super) fn as_list(&self) -> (&Collection, Selectors) {
        match self {
            Self::Named(address) => (address.collection(), Selectors::default().and_name(address.name())),
            Self::Matching(collection, selectors) => (collection, selectors.clone()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_stays_text_in_a_field_selector() {
        let selectors = Selectors { labels: None, fields: Some("status.phase=Running".into()) };
        assert_eq!(selectors.and_name(r"a,b=c\").fields.unwrap(), r"metadata.name=a\,b\=c\\,status.phase=Running");
    }
}
