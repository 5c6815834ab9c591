//! Rounds systems of `f64` to `f32`, without letting an underflow change them unseen.

/// Rows whose largest coefficient is within 2 to this power of one are only rounded.
const PLAIN_LOG: f64 = 60.0;

/// `bands` holds all of `lower`, then `diag`, `upper` and `rhs`, for systems of so many rows.
pub(super) fn to_f32(bands: &[f64], rows: usize, periodic: bool) -> Vec<f32> {
    let (len, mut single) = (bands.len() / 4, vec![0.0; bands.len()]);
    for at in 0..len {
        let is_inside = [
            periodic || at % rows > 0,
            true,
            periodic || (at + 1) % rows > 0,
        ];
        let sizes = (0..3)
            .filter(|&band| is_inside[band])
            .map(|band| bands[band * len + at].abs());
        let log = sizes.fold(0.0, f64::max).log2();
        // A power of two changes neither the digits nor the solution.
        let scale = match log.is_finite() && log.abs() > PLAIN_LOG {
            true => 2f64.powi(-log.clamp(-1000.0, 1000.0) as i32),
            false => 1.0,
        };
        for place in (0..4).map(|band| band * len + at) {
            single[place] = (bands[place] * scale) as f32;
        }
        // The solver then sees that `x` underflows, where zeros would have the solution zero.
        let rhs = 3 * len + at;
        if single[rhs] == 0.0 && bands[rhs] != 0.0 {
            single[rhs] = f32::from_bits(1).copysign(single[rhs]);
        }
    }
    single
}
