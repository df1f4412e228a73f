//! Functions of numbers.

use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{Num, Signed};

use super::definition::{ANY, Arguments, Function, Outcome};
use crate::number::Number;
use crate::value::Value;

pub(super) const ALL: &[Function] = &[
    ("abs", 1, 1, |it| number(it[0].number()?.exact().abs())),
    ("ceil", 1, 1, |it| number(it[0].number()?.exact().ceil())),
    ("floor", 1, 1, |it| number(it[0].number()?.exact().floor())),
    ("log", 2, 2, |it| float(it[0].number()?.float().ln() / it[1].number()?.float().ln())),
    ("max", 1, ANY, |it| Ok(numbers(it.values)?.into_iter().max().map_or(Value::Null, Value::Number))),
    ("min", 1, ANY, |it| Ok(numbers(it.values)?.into_iter().min().map_or(Value::Null, Value::Number))),
    ("parseint", 2, 2, parse_integer),
    ("pow", 2, 2, |it| float(it[0].number()?.float().powf(it[1].number()?.float()))),
    ("range", 1, 3, range),
    ("signum", 1, 1, |it| Ok(Value::Number(it[0].whole()?.signum().into()))),
    ("sum", 1, 1, sum),
];

/// Terraform's own limit.
const LONGEST_RANGE: usize = 1024;

fn number(exact: BigRational) -> Outcome {
    Number::rounded(exact).map(Value::Number)
}

fn float(float: f64) -> Outcome {
    Number::from_float(float).map(Value::Number)
}

fn numbers(values: &[Value]) -> Outcome<Vec<Number>> {
    values.iter().map(Value::number).collect()
}

fn sum(it: &Arguments) -> Outcome {
    let mut terms = numbers(it[0].items()?)?.into_iter();
    let first = terms.next().ok_or("the list is empty")?;
    terms.try_fold(first, |total, term| Number::rounded(total.exact() + term.exact())).map(Value::Number)
}

fn parse_integer(it: &Arguments) -> Outcome {
    let radix = u32::try_from(it[1].whole()?).ok().filter(|radix| (2..=36).contains(radix));
    let (digits, radix) = (it.text(0)?, radix.ok_or("the base must be from 2 to 36")?);
    let parsed = (digits.len() <= 1100 && !digits.contains('_')).then(|| BigInt::from_str_radix(&digits, radix).ok());
    number(parsed.flatten().ok_or("the text is not a whole number in that base")?.into())
}

fn range(it: &Arguments) -> Outcome {
    let given = numbers(it.values)?;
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
        next = Number::rounded(next.exact() + step.exact())?;
    }
    Ok(Value::list(items))
}
