//! Decimal weights and profits, scaled to whole numbers without rounding.

use super::{Problem, Reason, Solution};
use gridstep_core::{Error, Result};
use std::fmt;
use std::str::FromStr;

/// The most digits of a number, before and after the point: all that an `i128` holds.
const MAX_DIGITS: u32 = 38;

/// An exact decimal number of up to 38 digits. It parses from text such as `12`, `-0.5` or `1.5e3`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Decimal {
    /// The number is `units / 10^places`, with no more places than it needs.
    units: i128,
    places: u32,
}

impl Decimal {
    /// Whether it is below zero.
    pub fn is_negative(self) -> bool {
        self.units < 0
    }

    fn new(mut units: i128, mut places: u32) -> Self {
        while places > 0 && units % 10 == 0 {
            (units, places) = (units / 10, places - 1);
        }
        Self { units, places }
    }

    /// This number times `10^places`, rounded down, unless that is negative or too large.
    fn scaled(self, places: u32) -> Option<u128> {
        let units = match places.checked_sub(self.places) {
            Some(more) => self.units.checked_mul(10i128.pow(more))?,
            None => self.units / 10i128.pow(self.places - places),
        };
        units.try_into().ok()
    }

    fn parse(text: &str) -> Option<Self> {
        let (number, exponent) = match text.split_once(['e', 'E']) {
            Some((number, exponent)) => (number, exponent.parse::<i16>().ok()?),
            None => (text, 0),
        };
        let unsigned = number.strip_prefix(['+', '-']).unwrap_or(number);
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        let digits = [whole, fraction].concat();
        if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let significant = digits.trim_end_matches('0');
        if significant.is_empty() {
            return Some(Self::default());
        }
        let places = significant.len() as i64 - whole.len() as i64 - i64::from(exponent);
        let zeros = u32::try_from((-places).max(0)).ok()?;
        let units = (significant.parse::<i128>().ok()?).checked_mul(10i128.checked_pow(zeros)?)?;
        let sign = if number.starts_with('-') { -1 } else { 1 };
        (places <= MAX_DIGITS.into()).then(|| Self::new(sign * units, places.max(0) as u32))
    }
}

impl FromStr for Decimal {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::parse(text).ok_or_else(|| Reason::NotDecimal { text: text.into() }.into())
    }
}

impl From<u64> for Decimal {
    fn from(whole: u64) -> Self {
        Self::new(whole.into(), 0)
    }
}

/// The shortest decimal that reads back as this float, which is how programs print it.
impl TryFrom<f64> for Decimal {
    type Error = Error;

    fn try_from(float: f64) -> Result<Self> {
        format!("{float:e}").parse()
    }
}

impl fmt::Display for Decimal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let places = self.places as usize;
        let mut digits = format!("{:0width$}", self.units.unsigned_abs(), width = places + 1);
        if places > 0 {
            digits.insert(digits.len() - places, '.');
        }
        formatter.pad_integral(self.units >= 0, "", &digits)
    }
}

/// A problem in decimals, as the whole-number problem that has the same optimal items.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scaled {
    problem: Problem<u128>,
    weight_places: u32,
    profit_places: u32,
}

impl Scaled {
    /// Multiplies weights and profits by the least powers of ten that make them whole.
    ///
    /// An item of negative profit is never chosen. Fails on a negative weight or capacity, and if
    /// a scaled number has more than 38 digits.
    pub fn new(weights: &[Decimal], profits: &[Decimal], capacity: Decimal) -> Result<Self> {
        if let Some(item) = weights.iter().position(|weight| weight.is_negative()) {
            return Err(Reason::NegativeWeight { item }.into());
        }
        if capacity.is_negative() {
            return Err(Reason::NegativeCapacity.into());
        }
        let gain = |profit: &Decimal| {
            if profit.is_negative() {
                Decimal::default()
            } else {
                *profit
            }
        };
        let (weights, weight_places) = scale("weights", weights)?;
        let (profits, profit_places) =
            scale("profits", &profits.iter().map(gain).collect::<Vec<_>>())?;

        // Sums of weights have no more places than the weights, so the capacity's further ones do not matter.
        // One that cannot be scaled is above the weight of all items.
        let capacity = capacity.scaled(weight_places).unwrap_or(u128::MAX);
        Ok(Self {
            problem: Problem::wide(weights, profits, capacity)?,
            weight_places,
            profit_places,
        })
    }

    /// As [`Problem::with_quantities`].
    pub fn with_quantities(self, quantities: impl Into<Vec<u64>>) -> Result<Self> {
        let problem = self.problem.with_quantities(quantities)?;
        Ok(Self { problem, ..self })
    }

    /// The problem to solve.
    pub fn problem(&self) -> &Problem<u128> {
        &self.problem
    }

    /// A solution's value, in the profits' own unit.
    pub fn value(&self, solution: &Solution<u128>) -> Decimal {
        Decimal::new(solution.value as i128, self.profit_places)
    }

    /// A solution's bound, in the same unit.
    pub fn bound(&self, solution: &Solution<u128>) -> Decimal {
        Decimal::new(solution.bound as i128, self.profit_places)
    }

    /// A solution's weight, in the weights' own unit.
    pub fn weight(&self, solution: &Solution<u128>) -> Decimal {
        Decimal::new(solution.weight as i128, self.weight_places)
    }
}

fn scale(what: &'static str, numbers: &[Decimal]) -> Result<(Vec<u128>, u32)> {
    let places = numbers
        .iter()
        .map(|number| number.places)
        .max()
        .unwrap_or(0);
    let whole: Option<Vec<u128>> = numbers.iter().map(|number| number.scaled(places)).collect();
    Ok((whole.ok_or(Reason::TooManyDigits { what, places })?, places))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn numbers(text: &str) -> Vec<Decimal> {
        text.split(' ').map(|word| word.parse().unwrap()).collect()
    }

    #[test]
    fn spellings_of_a_number_agree() {
        let spellings = [
            ("1500", "1.5e3 +1500.000 001500 15E2 1500."),
            (
                "0.05",
                ".05 5e-2 0.0500000000000000000000000000000000000000000",
            ),
            ("0", "-0 0.0 0e99"),
            ("-2.5", "-2.50 -25e-1"),
        ];
        for (plain, others) in spellings {
            for number in numbers(others) {
                assert_eq!(number.to_string(), plain);
            }
        }
    }

    #[test]
    fn a_float_is_the_decimal_that_it_prints_as() {
        assert_eq!(Decimal::try_from(0.1 + 0.2), "0.30000000000000004".parse());
        assert_eq!(Decimal::try_from(-1e21), "-1000000000000000000000".parse());
        assert!(Decimal::try_from(f64::NAN).is_err());
    }

    #[test]
    fn other_text_is_refused() {
        for text in [
            "", ".", "-", "--1", "1.2.3", "1,5", "e5", "1e", "NaN", "inf", "1e39", "1e-39",
        ] {
            assert!(text.parse::<Decimal>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_finer_capacity_rounds_down() {
        let scaled = Scaled::new(&numbers("1.5 2"), &numbers("0.25 -3"), numbers("2.999")[0]);
        assert_eq!(
            scaled.unwrap().problem,
            Problem::wide([15, 20], [25, 0], 29).unwrap()
        );
    }

    #[test]
    fn what_cannot_be_scaled_is_named() {
        let scale = |weights| Scaled::new(&numbers(weights), &numbers("1 1"), 5.into());
        assert_eq!(
            scale("1 -1"),
            Err(Reason::NegativeWeight { item: 1 }.into())
        );
        let (what, places) = ("weights", 30);
        assert_eq!(
            scale("1e-30 1e10"),
            Err(Reason::TooManyDigits { what, places }.into())
        );
    }
}
