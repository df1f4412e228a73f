//! Functions of address ranges.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::IpNet;

use super::definition::{Arguments, CallResult, Function, NO_LIMIT};
use crate::error::Cause;
use crate::value::Value;

pub(super) const ALL: &[Function] = &[
    ("cidrcontains", 2, 2, contains),
    ("cidrhost", 2, 2, host),
    ("cidrnetmask", 1, 1, mask),
    ("cidrsubnet", 3, 3, subnet),
    ("cidrsubnets", 1, NO_LIMIT, subnets),
];

fn range(args: &Arguments) -> CallResult<IpNet> {
    args.string(0)?.parse().map_err(|_| "expected a range in CIDR notation".into())
}

/// The address `offset` above the start of `range`, if that is within it. An offset of `None` has overflowed.
fn address_at(range: IpNet, offset: Option<u128>) -> CallResult<IpAddr> {
    let add = |offset: u128| -> Option<IpAddr> {
        Some(match range.network() {
            IpAddr::V4(start) => Ipv4Addr::from(start.to_bits().checked_add(offset.try_into().ok()?)?).into(),
            IpAddr::V6(start) => Ipv6Addr::from(start.to_bits().checked_add(offset)?).into(),
        })
    };
    match offset.and_then(add) {
        Some(address) if range.contains(&address) => Ok(address),
        _ => Err("the number does not fit in the range".into()),
    }
}

fn host(args: &Arguments) -> CallResult {
    let range = range(args)?;
    let number = args[1].integer()?;
    let host_bits = u32::from(range.max_prefix_len() - range.prefix_len());
    let last_offset = u128::MAX.checked_shr(128 - host_bits).unwrap_or(0);
    let offset = match u128::try_from(number) {
        Ok(offset) => Some(offset),
        // A negative number counts back from the end of the range.
        Err(_) => last_offset.checked_sub(u128::from(number.unsigned_abs()) - 1),
    };
    Ok(address_at(range, offset)?.to_string().into())
}

fn mask(args: &Arguments) -> CallResult {
    match range(args)? {
        IpNet::V4(range) => Ok(range.netmask().to_string().into()),
        IpNet::V6(_) => Err("only an IPv4 range has a mask".into()),
    }
}

/// The prefix length and the size of a range that has `added` more bits than `range`. All of IPv6 has no size, since
/// that overflows.
fn narrowed(range: IpNet, added: &Value) -> CallResult<(u8, Option<u128>)> {
    if added.integer()? < 0 {
        return Err(Cause::unsupported("a negative number of bits is not supported"));
    }
    let length = u8::try_from(added.integer()?).ok().and_then(|added| added.checked_add(range.prefix_len()));
    let length = length.filter(|length| *length <= range.max_prefix_len()).ok_or("the range has too few bits left")?;
    Ok((length, 1u128.checked_shl((range.max_prefix_len() - length).into())))
}

fn subnet(args: &Arguments) -> CallResult {
    let range = range(args)?;
    let (length, size) = narrowed(range, &args[1])?;
    let number = u128::try_from(args[2].integer()?)
        .map_err(|_| Cause::unsupported("a negative number of a subnet is not supported"))?;
    let offset = size.and_then(|size| number.checked_mul(size));
    Ok(format!("{}/{length}", address_at(range, offset)?).into())
}

/// `cidrsubnets`: each subnet begins at the first multiple of its size after the one before.
fn subnets(args: &Arguments) -> CallResult {
    let range = range(args)?;
    let mut taken = Some(0u128);
    let mut subnets = Vec::new();
    for added in &args.values[1..] {
        if added.integer()? < 1 {
            return Err("each subnet must add at least one bit".into());
        }
        // Terraform starts from the subnet before the range, and there is none before this one.
        if range.network().is_unspecified() {
            return Err("the range must not begin at the address zero".into());
        }
        let (length, size) = narrowed(range, added)?;
        let offset = taken.zip(size).and_then(|(taken, size)| taken.checked_next_multiple_of(size));
        subnets.push(format!("{}/{length}", address_at(range, offset)?));
        taken = offset.zip(size).and_then(|(offset, size)| offset.checked_add(size));
    }
    Ok(Value::strings(subnets))
}

fn contains(args: &Arguments) -> CallResult {
    let outer = range(args)?;
    let text = args.string(1)?;
    let inner = text.parse::<IpAddr>().map(IpNet::from).or_else(|_| text.parse());
    let inner = inner.map_err(|_| "expected an address, or a range in CIDR notation")?;
    if inner.max_prefix_len() != outer.max_prefix_len() {
        return Err("one is IPv4 and the other IPv6".into());
    }
    Ok(outer.contains(&inner).into())
}
