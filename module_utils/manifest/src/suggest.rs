//! The name that a misspelt one probably stands for.

/// `; did you mean NAME?` for the nearest of `known`, or nothing where none is near.
pub fn did_you_mean<'a>(unknown: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let folded = |name: &str| name.to_lowercase().replace(['_', '-'], "");
    let wanted = folded(unknown);
    match known.into_iter().map(|name| (strsim::damerau_levenshtein(&folded(name), &wanted), name)).min() {
        Some((distance, name)) if distance <= (wanted.len() / 3).max(1) && name != unknown => {
            format!("; did you mean {name}?")
        }
        _ => String::new(),
    }
}
