//! The files that `ansible-doc` reads.

use raw_module::docs::{self, Fragment};

use crate::options::connection::Connection;

const AUTHOR: &str = "The ferrokube project (!UNKNOWN)";

/// Each generated file's path within the collection, and its text.
pub fn files() -> Vec<(String, String)> {
    let connection =
        Fragment { name: "ferrokube.core.connection".into(), options: raw_module::schema::of_options::<Connection>() };
    let mut files = vec![("plugins/doc_fragments/connection.py".to_owned(), connection.render())];
    let fragments = [connection];
    files.extend(
        crate::ALL
            .iter()
            .map(|module| (format!("plugins/modules/{}.py", module.name), docs::render(module, AUTHOR, &fragments))),
    );
    files
}
