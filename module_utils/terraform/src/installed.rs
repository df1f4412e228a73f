//! Finds the modules that `init` has installed.

use std::cmp::Ordering;

use percent_encoding::percent_decode_str;
use serde::Deserialize;

use crate::error::{Location, Result};
use crate::files::Files;

/// What `init` adds to a source when it spells it out.
const IMPLIED_WORDS: &[&str] =
    &["", "file", "gcs", "git", "hg", "https", "s3", "ssh", "registry.opentofu.org", "registry.terraform.io"];

/// The manifest that `init` writes to `.terraform/modules/modules.json`.
#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(crate) struct InstalledModules {
    modules: Vec<InstalledModule>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct InstalledModule {
    /// The names of the module calls that lead to the module, joined by dots.
    key: String,
    source: String,
    version: Option<String>,
    dir: String,
}

impl InstalledModules {
    /// Reads the manifest. Without one, no module is installed.
    pub fn read(files: &Files, data_folder: &str) -> Result<Self> {
        let path = format!("{data_folder}/modules/modules.json");
        if !files.is_file(&path) {
            return Ok(Self::default());
        }
        let at = Location::without_line(&files.shown(&path));
        let text = files.read_text(&path).map_err(|cause| at.error(cause))?;
        // A source may hold a login, so the parser's own words are left out.
        serde_json::from_str(text.trim_start_matches('\u{FEFF}'))
            .map_err(|_| at.error("it is not a valid list of modules; run `terraform init`"))
    }

    /// The folder of the call `key`, or why it has none. One that was installed for another `source` or `version`
    /// would give other objects than Terraform does.
    pub fn folder(&self, files: &Files, key: &str, source: &str, version: Option<&str>) -> Result<&str, &'static str> {
        let record = self.modules.iter().find(|record| record.key == key && files.is_folder(&record.dir));
        let record = record.ok_or("it is not installed")?;
        // `init` rewrites the address of an S3 bucket too much for it to be compared.
        if words(source) != words(&record.source) && !source.contains(".amazonaws.com") {
            return Err("it was installed from another source");
        }
        if let Some(constraints) = version
            && let Some(installed) = &record.version
            && !constraints.split(',').all(|constraint| allows(constraint, installed))
        {
            return Err("another version of it is installed");
        }
        Ok(&record.dir)
    }
}

/// The words of a module source, which are the same as it is written, such as `github.com/a/b?ref=v1`, and as `init`
/// records it.
fn words(source: &str) -> Vec<String> {
    let source = percent_decode_str(source).decode_utf8_lossy().to_lowercase();
    let words = source.split(|character: char| !character.is_alphanumeric() && !"._-".contains(character));
    let words = words.map(|word| word.trim_end_matches(".git").trim_matches('.'));
    let mut words: Vec<_> = words.filter(|word| !IMPLIED_WORDS.contains(word)).map(String::from).collect();
    words.sort();
    words
}

/// Whether `version` meets one constraint, such as `~> 1.2`. If either cannot be parsed, `init` is trusted.
fn allows(constraint: &str, version: &str) -> bool {
    let numbers = |text: &str| {
        let release = text.trim().trim_start_matches('v').split(['-', '+']).next().unwrap_or_default();
        release.split('.').map(str::parse).collect::<Result<Vec<u64>, _>>()
    };
    let constraint = constraint.trim();
    let bound = constraint.trim_start_matches(['=', '!', '<', '>', '~']);
    let (Ok(given), Ok(installed)) = (numbers(bound), numbers(version)) else { return true };
    let padded = |numbers: &[u64]| [0, 1, 2].map(|at| numbers.get(at).copied().unwrap_or(0));
    let order = padded(&installed).cmp(&padded(&given));
    match &constraint[..constraint.len() - bound.len()] {
        "!=" => order.is_ne(),
        "<" => order.is_lt(),
        "<=" => order.is_le(),
        ">" => order.is_gt(),
        ">=" => order.is_ge(),
        // Only the last number that is given may grow.
        "~>" => order.is_ge() && installed.starts_with(&given[..given.len() - 1]),
        _ => order == Ordering::Equal,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_source_is_known_in_the_form_that_init_records() {
        for (written, recorded, is_same) in [
            ("Example/site/kubernetes//modules/a", "registry.terraform.io/example/site/kubernetes//modules/a", true),
            ("github.com/a/b//c?ref=fix/it", "git::https://github.com/a/b.git//c?ref=fix%2Fit", true),
            ("git@github.com:a/b.git?ref=v1&depth=1", "git::ssh://git@github.com/a/b.git?depth=1&ref=v1", true),
            ("/srv/modules/a", "file:///srv/modules/a", true),
            ("github.com/a/b?ref=v1.2.1", "git::https://github.com/a/b.git?ref=v1.1.2", false),
            ("github.com/a/b", "git::https://github.com/a/b.git//c", false),
        ] {
            assert_eq!(words(written) == words(recorded), is_same, "{written}");
        }
    }

    #[test]
    fn each_operator_bounds_the_version() {
        let allowed =
            ["1.2.4", "= v1.2.4", "!= 1.2", "> 1.2", ">=1.2.4", "< 1.10", "<= 2", "~> 1.1", "~> 1.2.0", "~> 1"];
        let refused = ["1.2", "!= 1.2.4", "> 1.2.4", ">= 1.10", "< 1.2.4", "<= 1.2", "~> 1.3", "~> 1.1.0", "~> 0.9"];
        assert_eq!(allowed.map(|constraint| allows(constraint, "1.2.4")), [true; 10]);
        assert_eq!(refused.map(|constraint| allows(constraint, "1.2.4")), [false; 9]);
    }
}
