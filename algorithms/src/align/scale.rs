//! Decimal scores and costs as whole numbers.

use super::{MAX_COST, Reason};
use gridstep_core::Result;

/// Numbers may have four places.
const FINEST: u32 = 10_000;

/// The least factor that makes them all whole, and is a multiple of `least`.
pub(super) fn common(numbers: &[f64], least: u32) -> Result<u32> {
    if let Some(number) = numbers.iter().find(|&&own| !is_whole(own, FINEST)) {
        return Err(not_scalable(*number));
    }
    let scales = (least..FINEST)
        .step_by(least as usize)
        .filter(|own| FINEST % own == 0);
    let mut suited = scales.filter(|&scale| numbers.iter().all(|&own| is_whole(own, scale)));
    Ok(suited.next().unwrap_or(FINEST))
}

/// `scale` must be one that [`common`] gave for the number.
pub(super) fn whole(number: f64, scale: u32) -> Result<i32> {
    let scaled = (number * f64::from(scale)).round();
    match scaled.abs() <= f64::from(MAX_COST) {
        true => Ok(scaled as i32),
        false => Err(not_scalable(number)),
    }
}

/// A quotient is rounded to the nearest float, just as its decimal was when it was read.
fn is_whole(number: f64, scale: u32) -> bool {
    number.is_finite() && (number * f64::from(scale)).round() / f64::from(scale) == number
}

fn not_scalable(number: f64) -> gridstep_core::Error {
    let number = number.to_string();
    Reason::NotScalable { number }.into()
}
