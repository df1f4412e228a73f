//! What a chart can depend on beside its own files and its values, as far as its text shows.

use serde_json::Value;

use super::contents::Contents;

/// From the narrowest to the widest.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum Reach {
    /// Nothing.
    Fixed,
    /// The server's version.
    Version,
    /// That, and the kinds that the server has.
    Apis,
    /// Live objects, helm's own version, or a post-renderer. Only a dry run can tell what it would render.
    Open,
}

impl Reach {
    /// `values` count, since a chart may pass them through `tpl`.
    pub fn of(contents: &Contents, values: &Value) -> Self {
        let values = values.to_string();
        templates(contents).chain([values.into()]).map(|text| Self::of_text(&text)).max().unwrap_or(Self::Fixed)
    }

    /// Whether the chart may read the time.
    pub fn includes_clock(contents: &Contents, values: &Value) -> bool {
        templates(contents).chain([values.to_string().into()]).any(|text| text.contains("{{") && has_word(&text, "now"))
    }

    fn of_text(text: &str) -> Self {
        if !text.contains("{{") {
            return Self::Fixed;
        }
        if has_word(text, "lookup") || text.contains("HelmVersion") {
            return Self::Open;
        }
        // Where all of `.Capabilities` is passed on, any part of it may be used.
        let uses = text.split("Capabilities").skip(1);
        let of_use = |rest: &str| if rest.starts_with(".KubeVersion") { Self::Version } else { Self::Apis };
        uses.map(of_use).max().unwrap_or(Self::Fixed)
    }
}

/// Any file may be passed through `tpl`, but nobody does that to a README.
fn templates(contents: &Contents) -> impl Iterator<Item = std::borrow::Cow<'_, str>> {
    let files = contents.files().filter(|(path, _)| !path.ends_with("README.md"));
    files.map(|(_, bytes)| String::from_utf8_lossy(bytes))
}

fn has_word(text: &str, word: &str) -> bool {
    // In a quoted text, `\n` or `\t` may come before it.
    let may_begin =
        |before: &str| !before.ends_with(char::is_alphanumeric) || before.ends_with("\\n") || before.ends_with("\\t");
    text.match_indices(word)
        .any(|(start, _)| may_begin(&text[..start]) && !text[start + word.len()..].starts_with(char::is_alphanumeric))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_widest_use_counts() {
        for (text, expected) in [
            ("# no lookup here", Reach::Fixed),
            ("{{ .Values.nslookup }} {{ .Values.lookups }}", Reach::Fixed),
            ("{{ .Capabilities.KubeVersion.Minor }}", Reach::Version),
            ("{{ .Capabilities.KubeVersion }}{{ with .Capabilities }}{{ end }}", Reach::Apis),
            ("{{ .Capabilities.HelmVersion }}", Reach::Open),
            (r#"{{ (lookup "v1" "Secret" "" "").items }}"#, Reach::Open),
        ] {
            assert_eq!(Reach::of_text(text), expected, "{text}");
        }
    }
}
