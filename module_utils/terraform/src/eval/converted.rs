//! The objects and the releases that have been converted so far.

use std::collections::HashMap;

use manifest::{Object, ObjectId};

use crate::conversion::{Release, Resource};
use crate::error::{Location, Result};

/// The results in the order in which they were finished, which is that of their dependencies.
#[derive(Default)]
pub(super) struct Converted {
    pub resources: Vec<Resource>,
    pub releases: Vec<Release>,
    pub addresses: Vec<String>,
    /// The index of each object in `resources`.
    positions: HashMap<ObjectId, usize>,
}

impl Converted {
    /// Adds `resource`, unless another resource is the same object.
    pub fn add_resource(&mut self, resource: Resource, at: &Location) -> Result<()> {
        let Resource { address, object, .. } = &resource;
        self.addresses.push(address.clone());
        if let Some(position) = self.positions.get(&object.id()) {
            let other = &self.resources[*position];
            // The kubectl provider applies one object twice without complaint.
            if other.object == *object && address.split('.').any(|part| part == "kubectl_manifest") {
                return Ok(());
            }
            return Err(at.error(format!("{address} and {} are the same {}", other.address, object.kind())));
        }
        self.positions.insert(object.id(), self.resources.len());
        self.resources.push(resource);
        Ok(())
    }

    /// Adds `release`, unless another resource is the same release.
    pub fn add_release(&mut self, address: &str, release: Release, at: &Location) -> Result<()> {
        let is_same =
            |other: &Release| ["release_name", "release_namespace"].iter().all(|key| other[*key] == release[*key]);
        if self.releases.iter().any(is_same) {
            return Err(at.error(format!("{address}: another resource is the same release")));
        }
        self.releases.push(release);
        self.addresses.push(address.into());
        Ok(())
    }
}
