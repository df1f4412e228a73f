//! Functions of numbers.

use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{Num, Signed};

use super::definition::{Arguments, CallResult, Function, NO_LIMIT};
use crate::error::Cause;
use crate::number::Number;
use crate::types::ValueType;
use crate::value::Value;

pub(super) const ALL: &[Function] = &[
    ("abs", 1, 1, absolute),
    ("ceil", 1, 1, |args| round(args, BigRational::ceil)),
    ("floor", 1, 1, |args| round(args, BigRational::floor)),
    ("log", 2, 2, |args| float(args[0].number()?.float().ln() / args[1].number()?.float().ln())),
    ("max", 1, NO_LIMIT, |args| Ok(number_or_null(numbers(args.values)?.into_iter().max()))),
    ("min", 1, NO_LIMIT, |args| Ok(number_or_null(numbers(args.values)?.into_iter().min()))),
    ("parseint", 2, 2, parse_integer),
    ("pow", 2, 2, |args| float(args[0].number()?.float().powf(args[1].number()?.float()))),
    ("range", 1, 3, range),
    ("signum", 1, 1, |args| Ok(Value::Number(args[0].integer()?.signum().into()))),
    ("sum", 1, 1, sum),
];

/// Terraform's own limit on the numbers that `range` gives.
const MAX_RANGE_LENGTH: usize = 1024;
/// Even in base 2, more digits than this are out of range.
const MAX_DIGITS: usize = 1100;

fn float(float: f64) -> CallResult {
    Number::from_float(float).map(Value::Number)
}

fn numbers(values: &[Value]) -> CallResult<Vec<Number>> {
    values.iter().map(Value::number).collect()
}

fn number_or_null(number: Option<Number>) -> Value {
    number.map_or(Value::null(ValueType::Number), Value::Number)
}

fn absolute(args: &Arguments) -> CallResult {
    let number = args[0].number()?;
    Ok(Value::Number(if number.is_negative() { number.negated() } else { number }))
}

fn round(args: &Arguments, to_whole: fn(&BigRational) -> BigRational) -> CallResult {
    let number = args[0].number()?;
    number.with_value(to_whole(number.exact())).map(Value::Number)
}

fn sum(args: &Arguments) -> CallResult {
    let mut terms = numbers(args[0].items()?)?.into_iter();
    let first = terms.next().ok_or("the list is empty")?;
    terms.try_fold(first, |total, term| total.plus(&term)).map(Value::Number)
}

fn parse_integer(args: &Arguments) -> CallResult {
    let radix = u32::try_from(args[1].integer()?).ok().filter(|radix| (2..=36).contains(radix));
    let radix = radix.ok_or_else(|| Cause::unsupported("a base outside 2 to 36 is not supported"))?;
    let Value::String(digits) = &args[0] else { return Err(args[0].expected("a string")) };
    let invalid = "the text is not a whole number in that base";
    // num-bigint would skip underscores.
    if digits.len() > MAX_DIGITS || digits.contains('_') {
        return Err(invalid.into());
    }
    Number::from_whole(BigInt::from_str_radix(digits, radix).map_err(|_| invalid)?).map(Value::Number)
}

fn range(args: &Arguments) -> CallResult {
    let given = numbers(args.values)?;
    let mut next = if given.len() == 1 { 0.into() } else { given[0].clone() };
    let end = given.get(1).unwrap_or(&given[0]);
    let default_step = if *end < next { -1 } else { 1 };
    let step = given.get(2).cloned().unwrap_or_else(|| default_step.into());
    let descends = step.exact().is_negative();
    if next != *end && descends != (*end < next) {
        return Err("the step leads away from the end".into());
    }
    let mut items = Vec::new();
    while if descends { next > *end } else { next < *end } {
        if items.len() == MAX_RANGE_LENGTH {
            return Err(format!("it would give more than {MAX_RANGE_LENGTH} numbers").into());
        }
        items.push(Value::Number(next.clone()));
        next = next.plus(&step)?;
    }
    Ok(Value::list(ValueType::Number, items))
}
