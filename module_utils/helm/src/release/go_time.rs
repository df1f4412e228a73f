//! A time as `helm list` prints it.

use jiff::Timestamp;
use jiff::fmt::temporal::Pieces;
use jiff::tz::{Offset, TimeZone};

/// The RFC 3339 `time` in the form of Go's `Time.String`. Go names a zone only where the offset is the machine's own,
/// and otherwise repeats the offset.
pub fn as_go_prints(time: &str, own_zone: impl FnOnce() -> TimeZone) -> Option<String> {
    let moment: Timestamp = time.parse().ok()?;
    let offset = Pieces::parse(time).ok()?.to_numeric_offset()?;
    let local = moment.to_zoned(TimeZone::fixed(offset));
    let numeric = local.strftime("%z").to_string();
    let zone = if offset == Offset::UTC {
        "UTC".into()
    } else {
        let own = moment.to_zoned(own_zone());
        if own.offset() == offset { own.strftime("%Z").to_string() } else { numeric.clone() }
    };
    Some(format!("{} {numeric} {zone}", local.strftime("%Y-%m-%d %H:%M:%S%.f")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_is_printed_as_go_prints_it() {
        let printed = |time| as_go_prints(time, || TimeZone::posix("CET-1").unwrap());
        assert_eq!(printed("2026-12-26T09:14:27.83001069Z").unwrap(), "2026-12-26 09:14:27.83001069 +0000 UTC");
        assert_eq!(printed("2026-12-26T09:14:27+01:00").unwrap(), "2026-12-26 09:14:27 +0100 CET");
        assert_eq!(printed("2026-12-26T09:14:27.5-03:30").unwrap(), "2026-12-26 09:14:27.5 -0330 -0330");
        assert_eq!(printed(""), None);
    }
}
