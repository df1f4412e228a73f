//! What a task wants of its objects.

use cluster::DeleteParams;
use plan::Update;

/// What is to become of each object.
pub enum Intent {
    /// The object is to exist, and to agree with its definition.
    Present {
        /// How an object that exists is brought up to date.
        update: Update,
        /// What happens if the update would change an immutable field.
        on_immutable: OnImmutable,
    },
    /// A missing object is created, and an existing one is left alone.
    Created(Update),
    /// An existing object is updated, and a missing one is passed over.
    Patched(Update),
    /// The object's `status` alone is written, through the subresource.
    Status {
        /// How the status is brought up to date.
        update: StatusUpdate,
        /// What happens if the object does not exist.
        if_missing: IfMissing,
    },
    /// The workload is to get new Pods, as by `kubectl rollout restart`.
    Restarted,
    /// The object is not to exist.
    Absent(DeleteParams),
}

/// What to do when the server refuses a change because a field is immutable.
#[derive(Clone, Copy)]
pub enum OnImmutable {
    /// Report the refusal.
    Fail,
    /// Delete the object, and create it from the definition.
    Recreate(DataLoss),
}

/// Whether a deletion that the task does not name may take data with it.
#[derive(Clone, Copy, PartialEq)]
pub enum DataLoss {
    /// The task fails before such a deletion.
    Refused,
    /// The task has given its data up, so the deletion goes ahead.
    Allowed,
}

/// What a missing object means to a write that cannot create it.
#[derive(Clone, Copy)]
pub enum IfMissing {
    /// The task fails.
    Fail,
    /// The object is passed over.
    Skip,
}

/// An update that a status can be given.
pub struct StatusUpdate(Update);

impl StatusUpdate {
    /// `None` for a client-side apply, whose last-applied annotation a write of the status cannot set, and for an
    /// update of keys, since a ConfigMap or a Secret has no status.
    pub fn new(update: Update) -> Option<Self> {
        match update {
            Update::Apply | Update::Keys(_) => None,
            Update::Patch(_) | Update::ServerSideApply(_) | Update::Replace => Some(Self(update)),
        }
    }
}

/// The way in which an object is written.
#[derive(Clone, Copy)]
pub enum Method {
    /// A POST of the new object.
    Create,
    /// A merge patch or a strategic merge patch.
    Patch,
    /// A client-side or a server-side apply.
    Apply,
    /// A PUT of the whole object.
    Replace,
    /// A DELETE.
    Delete,
}

/// A restart is a plain patch of one annotation.
static RESTART: Update = Update::Patch(Vec::new());

impl Intent {
    /// [`Intent::Present`] by this `update`, which never recreates the object.
    pub fn present(update: Update) -> Self {
        Self::Present { update, on_immutable: OnImmutable::Fail }
    }

    /// Whether a missing object is created, so that its definition must be whole.
    pub fn creates(&self) -> bool {
        match self {
            Self::Present { .. } | Self::Created(_) => true,
            Self::Patched(_) | Self::Status { .. } | Self::Restarted | Self::Absent(_) => false,
        }
    }

    /// Whether the intent sends the whole of a definition, and not its name or its status alone.
    pub(crate) fn writes_definitions(&self) -> bool {
        self.creates() || matches!(self, Self::Patched(_))
    }

    /// Whether the intent is to delete the object.
    pub fn deletes(&self) -> bool {
        matches!(self, Self::Absent(_))
    }

    /// Whether the intent needs no more of an object than its name, and so can act on all that a selector finds.
    pub fn needs_only_names(&self) -> bool {
        match self {
            Self::Restarted | Self::Absent(_) => true,
            Self::Present { .. } | Self::Created(_) | Self::Patched(_) | Self::Status { .. } => false,
        }
    }

    /// How a definition is laid over an object; `None` for a deletion.
    pub(crate) fn update(&self) -> Option<&Update> {
        match self {
            Self::Present { update, .. } | Self::Created(update) | Self::Patched(update) => Some(update),
            Self::Status { update: StatusUpdate(update), .. } => Some(update),
            Self::Restarted => Some(&RESTART),
            Self::Absent(_) => None,
        }
    }

    /// The field manager, if the update is a server-side apply.
    pub(crate) fn applier(&self) -> Option<&str> {
        match self.update()? {
            Update::ServerSideApply(applier) => Some(&applier.manager),
            Update::Patch(_) | Update::Apply | Update::Replace | Update::Keys(_) => None,
        }
    }

    /// The method by which the intent writes an object that `existed`, or did not.
    pub fn method(&self, existed: bool) -> Method {
        if let Self::Created(_) = self {
            return Method::Create;
        }
        match (self.update(), existed) {
            (None, _) => Method::Delete,
            (Some(Update::Apply | Update::ServerSideApply(_)), _) => Method::Apply,
            (Some(Update::Replace | Update::Patch(_) | Update::Keys(_)), false) => Method::Create,
            (Some(Update::Replace), true) => Method::Replace,
            (Some(Update::Patch(_) | Update::Keys(_)), true) => Method::Patch,
        }
    }
}
