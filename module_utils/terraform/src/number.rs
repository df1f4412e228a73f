//! Terraform's numbers: binary floats, most of them with 512 significant bits.

use std::cmp::Ordering;
use std::fmt;
use std::rc::Rc;

use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{One, Signed, ToPrimitive, Zero};

use crate::error::Cause;

/// The significant bits of a number that was written in the configuration.
const LITERAL_PRECISION: i64 = 512;
/// The significant bits of a number that was counted, as by `length`.
const INTEGER_PRECISION: i64 = 64;
/// The significant bits of a result of `pow` or `log`.
const DOUBLE_PRECISION: i64 = 53;
/// The largest exponent, a little beyond the range of a 64-bit float. The limit keeps arithmetic and printing quick.
const MAX_EXPONENT: i64 = 1100;
const MAX_LITERAL_BYTES: usize = 1000;
/// How far from its point a number in that range may have digits.
const MAX_PLACES: i64 = 512;

/// A binary float, held as the exact fraction that it stands for.
#[derive(Clone, Debug)]
pub(crate) struct Number {
    exact: Rc<BigRational>,
    /// The significant bits. A result has those of its more precise operand, which shows in the digits of `length(a) /
    /// length(b)`.
    precision: u16,
    /// The sign, which a zero has too, and prints.
    is_negative: bool,
}

impl Number {
    /// The nearest number to `exact` with this many significant bits.
    fn nearest(exact: BigRational, precision: i64) -> Result<Self, Cause> {
        let exponent = exact.numer().bits() as i64 - exact.denom().bits() as i64;
        if exponent.abs() > MAX_EXPONENT {
            return Err(Cause::unsupported("a number this far out of range is not supported"));
        }
        let exact = if exact.is_integer() && exponent < precision {
            exact
        } else {
            let (mantissa, shift) = nearest_float(exact.numer(), exact.denom(), precision);
            let (numerator, denominator) = shifted(&mantissa, &BigInt::one(), -shift);
            BigRational::new(numerator, denominator)
        };
        Ok(Self { is_negative: exact.is_negative(), exact: exact.into(), precision: precision as u16 })
    }

    /// Parses a decimal number, which may have a sign, a fraction and an exponent.
    pub fn parse(text: &str) -> Option<Self> {
        let signed = |number: Self| number.with_sign_if_zero(text.starts_with('-'));
        if let Ok(whole) = text.parse::<i64>() {
            return Some(signed(Self { precision: LITERAL_PRECISION as u16, ..whole.into() }));
        }
        let (digits, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        let unsigned = whole.strip_prefix(['+', '-']).unwrap_or(whole);
        let exponent = i64::from(exponent.parse::<i32>().ok()?) - fraction.len() as i64;
        let is_decimal = unsigned.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit());
        if !is_decimal || text.len() > MAX_LITERAL_BYTES || exponent.abs() > MAX_EXPONENT {
            return None;
        }
        let mantissa: BigInt = format!("{whole}{fraction}").parse().ok()?;
        let exact = BigRational::from(mantissa) * BigRational::from(BigInt::from(10)).pow(exponent as i32);
        Self::nearest(exact, LITERAL_PRECISION).ok().map(signed)
    }

    pub fn from_whole(whole: BigInt) -> Result<Self, Cause> {
        let precision = INTEGER_PRECISION.max(whole.bits() as i64);
        Self::nearest(whole.into(), precision)
    }

    pub fn from_float(float: f64) -> Result<Self, Cause> {
        if float.is_infinite() {
            return Err(Cause::unsupported("an infinite number is not supported"));
        }
        let exact = BigRational::from_float(float).ok_or("the result is not a number")?;
        Ok(Self::nearest(exact, DOUBLE_PRECISION)?.with_sign_if_zero(float.is_sign_negative()))
    }

    fn with_sign_if_zero(self, is_negative: bool) -> Self {
        if self.exact.is_zero() { Self { is_negative, ..self } } else { self }
    }

    fn higher_precision(&self, other: &Self) -> i64 {
        self.precision.max(other.precision).into()
    }

    /// Another number with the precision of this one.
    pub fn with_value(&self, exact: BigRational) -> Result<Self, Cause> {
        Self::nearest(exact, self.precision.into())
    }

    pub fn negated(&self) -> Self {
        Self { exact: (-self.exact()).into(), precision: self.precision, is_negative: !self.is_negative }
    }

    pub fn plus(&self, other: &Self) -> Result<Self, Cause> {
        let sum = Self::nearest(self.exact() + other.exact(), self.higher_precision(other))?;
        Ok(sum.with_sign_if_zero(self.is_negative && other.is_negative))
    }

    /// The product, which keeps more bits than its factors where it needs them.
    pub fn times(&self, other: &Self) -> Result<Self, Cause> {
        let product = Self::nearest(self.exact() * other.exact(), LITERAL_PRECISION)?;
        let needed = product.exact.numer().bits() - product.exact.numer().trailing_zeros().unwrap_or(0);
        let product = Self { precision: self.higher_precision(other).max(needed as i64) as u16, ..product };
        Ok(product.with_sign_if_zero(self.is_negative != other.is_negative))
    }

    pub fn divided_by(&self, other: &Self) -> Result<Self, Cause> {
        if other.exact.is_zero() {
            if self.exact.is_zero() {
                return Err("0 / 0 has no value".into());
            }
            // Terraform gives infinity, so `try` must not take that for a failure.
            return Err(Cause::unsupported("division by zero is not supported"));
        }
        let quotient = Self::nearest(self.exact() / other.exact(), self.higher_precision(other))?;
        Ok(quotient.with_sign_if_zero(self.is_negative != other.is_negative))
    }

    /// Terraform's `%`, with each step rounded as Terraform rounds it. There `5 % 0` is 5.
    pub fn remainder(&self, other: &Self) -> Result<Self, Cause> {
        if other.exact.is_zero() {
            return Ok(self.clone());
        }
        let times = self.with_value(self.divided_by(other)?.exact.trunc())?;
        let taken = self.with_value(times.exact() * other.exact())?;
        let remainder = self.with_value(self.exact() - taken.exact())?;
        Ok(remainder.with_sign_if_zero(self.is_negative && self.exact.is_zero() && !other.is_negative))
    }

    /// Terraform's `==`, which compares fractions by their digits.
    pub fn equals(&self, other: &Self) -> bool {
        if self.precision == other.precision || self.exact.is_integer() || other.exact.is_integer() {
            return self == other;
        }
        self.to_string() == other.to_string()
    }

    pub fn exact(&self) -> &BigRational {
        &self.exact
    }

    pub fn is_negative(&self) -> bool {
        self.is_negative
    }

    pub fn integer(&self) -> Option<i64> {
        if self.exact.is_integer() { self.exact.numer().to_i64() } else { None }
    }

    pub fn float(&self) -> f64 {
        self.exact.to_f64().unwrap_or(f64::NAN).copysign(if self.is_negative { -1.0 } else { 1.0 })
    }

    /// The absolute value in units of the last of `places` digits after the point; a tie goes to the even digit.
    pub fn digits(&self, places: i64) -> BigInt {
        let (up, down) = powers_of_ten(places);
        divide(&(self.exact.numer().abs() * up), &(self.exact.denom() * down))
    }

    /// The decimal with `places` digits after the point. Below zero, that many digits before the point are zeros.
    pub fn fixed(&self, places: i64) -> String {
        let after = places.max(0) as usize;
        let zeros = "0".repeat((-places).max(0) as usize);
        let digits = format!("{:0>width$}{zeros}", self.digits(places).to_string(), width = after + 1);
        let (whole, fraction) = digits.split_at(digits.len() - after);
        let sign = if self.is_negative { "-" } else { "" };
        let point = if after > 0 { "." } else { "" };
        format!("{sign}{whole}{point}{fraction}")
    }
}

/// Ten to the power of `exponent`, as a numerator and a denominator.
fn powers_of_ten(exponent: i64) -> (BigInt, BigInt) {
    let power = |exponent: i64| BigInt::from(10).pow(exponent.max(0) as u32);
    (power(exponent), power(-exponent))
}

/// The fraction times two to the power of `shift`.
fn shifted(numerator: &BigInt, denominator: &BigInt, shift: i64) -> (BigInt, BigInt) {
    (numerator << shift.max(0), denominator << (-shift).max(0))
}

/// The quotient, rounded to nearest and then to even.
fn divide(numerator: &BigInt, denominator: &BigInt) -> BigInt {
    let quotient = numerator / denominator;
    let twice_remainder = (numerator % denominator).abs() << 1;
    let away = twice_remainder > *denominator || (twice_remainder == *denominator && quotient.bit(0));
    if away { quotient + numerator.signum() } else { quotient }
}

/// The mantissa of the fraction, and the power of two that it is to be divided by.
fn nearest_float(numerator: &BigInt, denominator: &BigInt, precision: i64) -> (BigInt, i64) {
    let mut shift = precision - (numerator.bits() as i64 - denominator.bits() as i64);
    let (top, bottom) = shifted(numerator, denominator, shift);
    // The estimate from the bit lengths can be one bit off.
    shift -= (top / bottom).bits() as i64 - precision;
    let (top, bottom) = shifted(numerator, denominator, shift);
    (divide(&top, &bottom), shift)
}

impl From<i64> for Number {
    fn from(whole: i64) -> Self {
        Self {
            exact: BigRational::from(BigInt::from(whole)).into(),
            precision: INTEGER_PRECISION as u16,
            is_negative: whole < 0,
        }
    }
}

impl Ord for Number {
    fn cmp(&self, other: &Self) -> Ordering {
        self.exact.cmp(&other.exact)
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        self.exact == other.exact
    }
}

impl Eq for Number {}

impl fmt::Display for Number {
    /// The shortest decimal that reads back as the same number.
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let size = self.exact.numer().abs();
        let denominator = self.exact.denom();
        let precision = self.precision.into();
        if self.exact.is_integer() && size.bits() as i64 <= precision {
            return write!(formatter, "{}{size}", if self.is_negative { "-" } else { "" });
        }
        let reads_back = |places: &i64| {
            let digits = self.digits(*places);
            let (up, down) = powers_of_ten(*places);
            if digits.is_zero() {
                return false;
            }
            let (mantissa, shift) = nearest_float(&(digits * down), &up, precision);
            let (top, bottom) = shifted(&size, denominator, shift);
            mantissa * bottom == top
        };
        let candidates: Vec<i64> = (-MAX_PLACES..MAX_PLACES).collect();
        // More places never read back worse, so a binary search finds the fewest.
        let fewest_places = candidates.partition_point(|places| !reads_back(places)) as i64 - MAX_PLACES;
        formatter.write_str(&self.fixed(fewest_places))
    }
}
