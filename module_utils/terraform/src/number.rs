//! Terraform's numbers: binary floats with 512 significant bits.

use std::fmt;
use std::rc::Rc;

use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{One, Signed, ToPrimitive, Zero};

const PRECISION: i64 = 512;
/// A little beyond the range of a 64-bit float. It keeps arithmetic and printing quick.
const LARGEST_EXPONENT: i64 = 1100;
const LONGEST_LITERAL: usize = 1000;

#[derive(Clone, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub(crate) struct Number(Rc<BigRational>);

impl Number {
    /// The nearest number to `exact`.
    pub fn rounded(exact: BigRational) -> Result<Self, String> {
        let exponent = exact.numer().bits() as i64 - exact.denom().bits() as i64;
        if exponent.abs() > LARGEST_EXPONENT {
            return Err("the number is out of range".into());
        }
        if exact.is_integer() && exponent < PRECISION {
            return Ok(Self(exact.into()));
        }
        let (mantissa, shift) = nearest_float(exact.numer(), exact.denom());
        let (numerator, denominator) = shifted(&mantissa, &BigInt::one(), -shift);
        Ok(Self(BigRational::new(numerator, denominator).into()))
    }

    pub fn parse(text: &str) -> Option<Self> {
        if let Ok(whole) = text.parse::<i64>() {
            return Some(whole.into());
        }
        let (digits, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        let unsigned = whole.strip_prefix(['+', '-']).unwrap_or(whole);
        let exponent = i64::from(exponent.parse::<i32>().ok()?) - fraction.len() as i64;
        let is_decimal = unsigned.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit());
        if !is_decimal || text.len() > LONGEST_LITERAL || exponent.abs() > LARGEST_EXPONENT {
            return None;
        }
        let mantissa: BigInt = format!("{whole}{fraction}").parse().ok()?;
        Self::rounded(BigRational::from(mantissa) * BigRational::from(BigInt::from(10)).pow(exponent as i32)).ok()
    }

    pub fn from_float(float: f64) -> Result<Self, String> {
        Self::parse(&format!("{float:e}")).ok_or_else(|| "the result is not a finite number".into())
    }

    pub fn exact(&self) -> &BigRational {
        &self.0
    }

    pub fn integer(&self) -> Option<i64> {
        if self.0.is_integer() { self.0.numer().to_i64() } else { None }
    }

    pub fn float(&self) -> f64 {
        self.0.to_f64().unwrap_or(f64::NAN)
    }

    /// With `places` digits after the point; a tie goes to the even digit.
    pub fn fixed(&self, places: usize) -> String {
        let scaled = divide(&(self.0.numer().abs() * BigInt::from(10).pow(places as u32)), self.0.denom());
        let digits = format!("{scaled:0>width$}", width = places + 1, scaled = scaled.to_string());
        let (whole, fraction) = digits.split_at(digits.len() - places);
        format!("{}{whole}{}{fraction}", if self.0.is_negative() { "-" } else { "" }, if places > 0 { "." } else { "" })
    }
}

/// The fraction times two to the power of `shift`.
fn shifted(numerator: &BigInt, denominator: &BigInt, shift: i64) -> (BigInt, BigInt) {
    (numerator << shift.max(0), denominator << (-shift).max(0))
}

/// The quotient, rounded to nearest and then to even.
fn divide(numerator: &BigInt, denominator: &BigInt) -> BigInt {
    let (quotient, twice_remainder) = (numerator / denominator, (numerator % denominator).abs() << 1);
    let away = twice_remainder > *denominator || (twice_remainder == *denominator && quotient.bit(0));
    if away { quotient + numerator.signum() } else { quotient }
}

/// The mantissa of the fraction, and the power of two that it is to be divided by.
fn nearest_float(numerator: &BigInt, denominator: &BigInt) -> (BigInt, i64) {
    let mut shift = PRECISION - (numerator.bits() as i64 - denominator.bits() as i64);
    let (top, bottom) = shifted(numerator, denominator, shift);
    // The estimate from the bit lengths can be one bit off.
    shift -= (top / bottom).bits() as i64 - PRECISION;
    let (top, bottom) = shifted(numerator, denominator, shift);
    (divide(&top, &bottom), shift)
}

impl From<i64> for Number {
    fn from(whole: i64) -> Self {
        Self(BigRational::from(BigInt::from(whole)).into())
    }
}

impl fmt::Display for Number {
    /// The shortest decimal that reads back as the same number.
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (numerator, denominator) = (self.0.numer(), self.0.denom());
        if self.0.is_integer() {
            return write!(formatter, "{numerator}");
        }
        let reads_back = |places: &usize| {
            let scale = BigInt::from(10).pow(*places as u32);
            let digits = divide(&(numerator * &scale), denominator);
            if digits.is_zero() {
                return false;
            }
            let (mantissa, shift) = nearest_float(&digits, &scale);
            let (top, bottom) = shifted(numerator, denominator, shift);
            mantissa * bottom == top
        };
        let candidates: Vec<usize> = (1..PRECISION as usize).collect();
        formatter.write_str(&self.fixed(1 + candidates.partition_point(|places| !reads_back(places))))
    }
}
