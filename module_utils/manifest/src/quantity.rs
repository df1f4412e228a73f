//! Amounts such as `500m` and `1Gi`, which the server stores in a spelling of its own.

use serde_json::Value;

use crate::to_text;

const BINARY_SUFFIXES: [&str; 6] = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
const DECIMAL_SUFFIXES: [(&str, i32); 9] =
    [("n", -9), ("u", -6), ("m", -3), ("k", 3), ("M", 6), ("G", 9), ("T", 12), ("P", 15), ("E", 18)];

/// Whether both values are quantities, and of the same amount.
pub fn is_same(one: &Value, other: &Value) -> bool {
    let (Some(one), Some(other)) = (amount(&to_text(one)), amount(&to_text(other))) else { return false };
    // The two were rounded on different ways to a float.
    (one - other).abs() <= one.abs() * 4.0 * f64::EPSILON
}

fn amount(text: &str) -> Option<f64> {
    let binary = BINARY_SUFFIXES.into_iter().zip(1..).map(|(suffix, power)| (suffix, 1024_f64.powi(power)));
    let decimal = DECIMAL_SUFFIXES.into_iter().map(|(suffix, power)| (suffix, 10_f64.powi(power)));
    let mut units = binary.chain(decimal).chain([("", 1.0)]);
    units.find_map(|(suffix, unit)| Some(text.trim().strip_suffix(suffix)?.parse::<f64>().ok()? * unit))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_the_amount_counts() {
        for [one, other] in [
            [json!(0.1), json!("100m")],
            [json!(1), json!("1000m")],
            [json!("1.5Gi"), json!("1536Mi")],
            [json!("1e3"), json!("1k")],
            [json!(0), json!("0")],
        ] {
            assert!(is_same(&one, &other), "{one} {other}");
        }
        for [one, other] in [["1G", "1Gi"], ["1Ti", "1099511627777"], ["1m", "1M"], ["much", "much"]] {
            assert!(!is_same(&one.into(), &other.into()), "{one} {other}");
        }
    }
}
