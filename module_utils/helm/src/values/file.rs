//! Reads one file of values as helm does.

use anyhow::{Context, Result, bail, ensure};
use base64::prelude::*;
use manifest::{Loaded, SyntaxError};
use serde_json::{Value, json};
use text::chart_values::overlay;

use crate::command::Command;
use crate::program::Helm;

/// What helm reads in one values file.
pub enum Reading {
    /// The values that the task's helm reads in the file.
    Certain(Value),
    /// The file ends within a block of text, to which Helm 4 adds a line break and Helm 3 does not.
    ByVersion { helm_3: Value, helm_4: Value },
}

/// Reads the `bytes` of a values file, which messages call `name`.
pub async fn read(helm: &Helm, name: &str, bytes: &[u8]) -> Result<Reading> {
    let loaded = manifest::load_for_helm(name, bytes);
    if let Ok(loaded) = &loaded {
        loaded.refuse_loss()?;
    }
    let is_in_doubt = match &loaded {
        Ok(loaded) => loaded.is_ambiguous,
        Err(error) => error.is::<SyntaxError>(),
    };
    // helm's parser is older and more lenient, so it has the last word. If it refuses too, our error quotes nothing.
    if is_in_doubt {
        let copy = helm.private_file("odd-values.yaml", bytes)?;
        if let Ok(values) = through_helm(helm, Command::new("template").values_file(&copy.to_string_lossy())).await {
            return Ok(Reading::Certain(values));
        }
    }
    let loaded = loaded?;
    let count = loaded.documents.len() + usize::from(loaded.begins_empty);
    if !loaded.documents.is_empty() && count > 1 && !helm.version().await?.reads_values_by_document() {
        bail!("{name}: Helm 3 would read only the first of its {count} documents; make it one, or use Helm 4");
    }
    let as_written = merged(name, loaded.documents)?;
    if bytes.ends_with(b"\n") {
        return Ok(Reading::Certain(as_written));
    }
    // Helm 4 ends the last line. That fails here for UTF-16, to which no single byte can be added.
    let Ok(Loaded { documents, .. }) = manifest::load_for_helm(name, &[bytes, b"\n"].concat()) else {
        return Ok(Reading::Certain(as_written));
    };
    let terminated = merged(name, documents)?;
    Ok(if terminated == as_written {
        Reading::Certain(as_written)
    } else {
        Reading::ByVersion { helm_3: as_written, helm_4: terminated }
    })
}

/// The `documents` of one file, each laid over those before it.
fn merged(name: &str, documents: Vec<Value>) -> Result<Value> {
    ensure!(documents.iter().all(Value::is_object), "{name}: it is not a mapping of values");
    Ok(documents.into_iter().fold(json!({}), overlay))
}

/// The values that helm makes of the flags of `command`, a `template`. They are printed by a chart that does nothing
/// else, in base64 so that they need not be valid YAML.
pub async fn through_helm(helm: &Helm, command: Command) -> Result<Value> {
    const MARK: &str = "values: base64,";
    let chart = helm.private_chart("echo", &format!("{MARK}{{{{ toJson .Values | b64enc }}}}"))?;
    let printed = helm.run(command.operand(chart.display())).await?.stdout;
    let decode = |encoded: &str| serde_json::from_slice(&BASE64_STANDARD.decode(encoded).ok()?).ok();
    let encoded = printed.lines().find_map(|line| line.strip_prefix(MARK));
    encoded.and_then(decode).context("helm printed no values")
}
