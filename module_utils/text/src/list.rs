//! A list in a message, which must stay short however many items there are.

/// The first `most` of `items`, and then `and N more` if there are others, all joined by `separator`.
pub fn first_few(items: &[String], most: usize, separator: &str) -> String {
    if items.len() <= most {
        return items.join(separator);
    }
    format!("{}{separator}and {} more", items[..most].join(separator), items.len() - most)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_beyond_the_limit_is_counted() {
        let items = ["a", "b", "c"].map(String::from);
        assert_eq!(first_few(&items, 3, ", "), "a, b, c");
        assert_eq!(first_few(&items, 2, "; "), "a; b; and 1 more");
        assert_eq!(first_few(&[], 2, ", "), "");
    }
}
