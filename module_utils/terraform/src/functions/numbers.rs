//! Functions of numbers.

use num_bigint::BigInt;
use num_traits::{Num, Signed};

use super::definition::{Arguments, CallResult, Function, NO_LIMIT};
use crate::number::Number;
use crate::types::ValueType;
use crate::value::Value;

pub(super) const ALL: &[Function] = &[
    ("abs", 1, 1, |args| args[0].number().map(|it| Value::Number(if it.is_negative() { it.negated() } else { it }))),
    ("ceil", 1, 1, |args| args[0].number().and_then(|it| it.with_value(it.exact().ceil())).map(Value::Number)),
    ("floor", 1, 1, |args| args[0].number().and_then(|it| it.with_value(it.exact().floor())).map(Value::Number)),
    ("log", 2, 2, |args| float(args[0].number()?.float().ln() / args[1].number()?.float().ln())),
    ("max", 1, NO_LIMIT, |args| {
        Ok(numbers(args.values)?.into_iter().max().map_or(Value::null(ValueType::Number), Value::Number))
    }),
    ("min", 1, NO_LIMIT, |args| {
        Ok(numbers(args.values)?.into_iter().min().map_or(Value::null(ValueType::Number), Value::Number))
    }),
    ("parseint", 2, 2, parse_integer),
    ("pow", 2, 2, |args| float(args[0].number()?.float().powf(args[1].number()?.float()))),
    ("range", 1, 3, range),
    ("signum", 1, 1, |args| Ok(Value::Number(args[0].integer()?.signum().into()))),
    ("sum", 1, 1, sum),
];

/// Terraform's own limit.
const LONGEST_RANGE: usize = 1024;
/// Even in base 2, more digits than this are out of range.
const MOST_DIGITS: usize = 1100;

fn float(float: f64) -> CallResult {
    Number::from_float(float).map(Value::Number)
}

fn numbers(values: &[Value]) -> CallResult<Vec<Number>> {
    values.iter().map(Value::number).collect()
}

fn sum(args: &Arguments) -> CallResult {
    let mut terms = numbers(args[0].items()?)?.into_iter();
    let first = terms.next().ok_or("the list is empty")?;
    terms.try_fold(first, |total, term| total.plus(&term)).map(Value::Number)
}

fn parse_integer(args: &Arguments) -> CallResult {
    let radix = u32::try_from(args[1].integer()?).ok().filter(|radix| (2..=36).contains(radix));
    let radix = radix.ok_or("a base outside 2 to 36 is not supported")?;
    let Value::Text(digits) = &args[0] else { return Err(args[0].expected("a string")) };
    let invalid = "the text is not a whole number in that base";
    // num-bigint would skip underscores.
    if digits.len() > MOST_DIGITS || digits.contains('_') {
        return Err(invalid.into());
    }
    Number::from_whole(BigInt::from_str_radix(digits, radix).map_err(|_| invalid)?).map(Value::Number)
}

fn range(args: &Arguments) -> CallResult {
    let given = numbers(args.values)?;
    let (mut next, end) = if given.len() == 1 { (0.into(), &given[0]) } else { (given[0].clone(), &given[1]) };
    let step = given.get(2).cloned().unwrap_or_else(|| if *end < next { -1 } else { 1 }.into());
    let descends = step.exact().is_negative();
    if next != *end && descends != (*end < next) {
        return Err("the step leads away from the end".into());
    }
    let mut items = Vec::new();
    while if descends { next > *end } else { next < *end } {
        if items.len() == LONGEST_RANGE {
            return Err(format!("it would give more than {LONGEST_RANGE} numbers"));
        }
        items.push(Value::Number(next.clone()));
        next = next.plus(&step)?;
    }
    Ok(Value::list(ValueType::Number, items))
}
