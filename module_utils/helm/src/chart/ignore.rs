//! The part of a chart's `.helmignore` that leaves no doubt. To ignore too little costs a dry run, and to ignore too
//! much would miss a change.

use std::path::Path;

use globset::{GlobBuilder, GlobMatcher};

pub struct Ignored(Vec<Rule>);

struct Rule {
    pattern: GlobMatcher,
    /// Otherwise it is about the last name of a path, at any depth.
    is_about_whole_path: bool,
    is_for_folders: bool,
}

impl Ignored {
    pub fn of(chart: &Path) -> Self {
        Self::parse(&std::fs::read_to_string(chart.join(".helmignore")).unwrap_or_default())
    }

    fn parse(text: &str) -> Self {
        // The last is helm's own rule.
        let lines = text.trim_start_matches('\u{FEFF}').lines().map(str::trim).chain(["templates/.?*"]);
        // With a negation, a rule depends on the others.
        if lines.clone().any(|line| line.starts_with('!')) {
            return Self(Vec::new());
        }
        // Go and globset read these in different ways.
        let is_plain = |line: &&str| !line.is_empty() && !line.contains(['#', '[', '{', '\\']) && !line.contains("**");
        let rule = |line: &str| {
            let pattern = line.strip_suffix('/').unwrap_or(line);
            let glob = GlobBuilder::new(pattern.trim_start_matches('/')).literal_separator(true).build().ok()?;
            let (is_about_whole_path, is_for_folders) = (pattern.contains('/'), line.ends_with('/'));
            Some(Rule { pattern: glob.compile_matcher(), is_about_whole_path, is_for_folders })
        };
        Self(lines.filter(is_plain).filter_map(rule).collect())
    }

    pub fn has(&self, path: &str, is_folder: bool) -> bool {
        let name = path.rsplit('/').next().unwrap_or(path);
        let mut rules = self.0.iter().filter(|rule| is_folder || !rule.is_for_folders);
        rules.any(|rule| rule.pattern.is_match(if rule.is_about_whole_path { path } else { name }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_helm_surely_ignores_is_ignored() {
        let ignored = Ignored::parse("# drafts\r\n*.swp\n.git/\n/ci\n\n{a,b}.txt\n");
        for (path, is_folder, expected) in [
            ("templates/a.swp", false, true),
            ("templates/.hidden", false, true),
            ("charts/part/.git", true, true),
            (".git", false, false),
            ("ci", true, true),
            ("templates/ci", true, false),
            ("a.txt", false, false),
        ] {
            assert_eq!(ignored.has(path, is_folder), expected, "{path}");
        }
        assert!(!Ignored::parse("*.swp\n!a.swp").has("b.swp", false));
    }
}
