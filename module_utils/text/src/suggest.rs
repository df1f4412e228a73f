//! The name that a misspelt one probably stands for.

/// `; did you mean NAME?` for the nearest of `known`, or nothing where none is near.
pub fn did_you_mean<'a>(unknown: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    match nearest(unknown, known) {
        Some(name) if is_near(unknown, name) && name != unknown => format!("; did you mean {name}?"),
        _ => String::new(),
    }
}

/// The one of `known` that differs least from `unknown`, however much that is.
pub fn nearest<'a>(unknown: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    known.into_iter().min_by_key(|name| (distance(unknown, name), *name))
}

/// Whether `given` may be a slip for `known`.
pub fn is_near(given: &str, known: &str) -> bool {
    distance(given, known) <= (folded(given).chars().count() / 3).max(1)
}

/// How many letters must be added, dropped, changed or swapped to make one name of the other.
pub fn distance(one: &str, other: &str) -> usize {
    strsim::damerau_levenshtein(&folded(one), &folded(other))
}

/// Case, `_` and `-` are no difference, so that `container_port` finds `containerPort`.
fn folded(name: &str) -> String {
    name.to_lowercase().replace(['_', '-'], "")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slip_is_measured_in_letters_and_not_in_bytes() {
        assert_eq!(did_you_mean("ConfigMpa", ["Secret", "ConfigMap"]), "; did you mean ConfigMap?");
        assert_eq!(did_you_mean("ＣｏｎｆｉｇＭａｐ", ["BGPFilter"]), "");
    }
}
