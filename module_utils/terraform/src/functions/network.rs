//! Functions of address ranges.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::IpNet;

use super::definition::{Arguments, CallResult, Function};

pub(super) const ALL: &[Function] =
    &[("cidrhost", 2, 2, host), ("cidrnetmask", 1, 1, mask), ("cidrsubnet", 3, 3, subnet)];

fn range(args: &Arguments) -> CallResult<IpNet> {
    args.text(0)?.parse().map_err(|_| "expected a range in CIDR notation".into())
}

/// The address `offset` above the start of `range`, if that is within it.
fn address_at(range: IpNet, offset: Option<u128>) -> CallResult<IpAddr> {
    let address = offset.and_then(|offset| match range.network() {
        IpAddr::V4(start) => Some(Ipv4Addr::from(start.to_bits().checked_add(offset.try_into().ok()?)?).into()),
        IpAddr::V6(start) => Some(Ipv6Addr::from(start.to_bits().checked_add(offset)?).into()),
    });
    address
        .filter(|address: &IpAddr| range.contains(address))
        .ok_or_else(|| "the number does not fit in the range".into())
}

fn host(args: &Arguments) -> CallResult {
    let (range, number) = (range(args)?, args[1].integer()?);
    let last = u128::MAX.checked_shr(128 - u32::from(range.max_prefix_len() - range.prefix_len())).unwrap_or(0);
    // A negative number counts back from the end of the range.
    let offset = u128::try_from(number).ok().or_else(|| last.checked_sub(u128::from(number.unsigned_abs()) - 1));
    Ok(address_at(range, offset)?.to_string().into())
}

fn mask(args: &Arguments) -> CallResult {
    match range(args)? {
        IpNet::V4(range) => Ok(range.netmask().to_string().into()),
        IpNet::V6(_) => Err("only an IPv4 range has a mask".into()),
    }
}

fn subnet(args: &Arguments) -> CallResult {
    let range = range(args)?;
    let length = u8::try_from(args[1].integer()?).ok().and_then(|added| added.checked_add(range.prefix_len()));
    let length = length.filter(|length| *length <= range.max_prefix_len()).ok_or("the range has too few bits left")?;
    let size = 1u128.checked_shl((range.max_prefix_len() - length).into());
    let offset = u128::try_from(args[2].integer()?).ok().zip(size).and_then(|(number, size)| number.checked_mul(size));
    Ok(format!("{}/{length}", address_at(range, offset)?).into())
}
