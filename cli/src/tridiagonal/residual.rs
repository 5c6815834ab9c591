//! How well a solution solves its system, worked out on the host.

/// `|A x - d| / (|A| |x| + |d|)` in the maximum norm. `row` gives `lower`, `diag`, `upper` and `rhs`.
pub(super) fn backward_error(row: impl Fn(usize) -> [f64; 4], x: &[f64], periodic: bool) -> f64 {
    let len = x.len();
    let trimmed = |at: usize| {
        let [lower, diag, upper, rhs] = row(at);
        let inside = |is_inside: bool, value: f64| if is_inside || periodic { value } else { 0.0 };
        [
            inside(at > 0, lower),
            diag,
            inside(at + 1 < len, upper),
            rhs,
        ]
    };
    if x.iter().any(|x| !x.is_finite()) {
        return f64::NAN;
    }
    // In these units no product overflows.
    let entry = largest((0..len).flat_map(|at| trimmed(at).into_iter().take(3)));
    let unknown = largest(x.iter().copied());
    let [mut residual, mut matrix, mut given] = [0.0f64; 3];
    for at in 0..len {
        let [lower, diag, upper, rhs] = trimmed(at).map(|value| value / entry);
        let [before, own, after] = [at + len - 1, at, at + 1].map(|at| x[at % len] / unknown);
        residual =
            residual.max((lower * before + diag * own + upper * after - rhs / unknown).abs());
        matrix = matrix.max(lower.abs() + diag.abs() + upper.abs());
        given = given.max((rhs / unknown).abs());
    }
    residual / (matrix + given).max(f64::MIN_POSITIVE)
}

fn largest(values: impl Iterator<Item = f64>) -> f64 {
    values.map(f64::abs).fold(f64::MIN_POSITIVE, f64::max)
}

#[cfg(test)]
mod tests {
    use super::backward_error;

    #[test]
    fn it_is_the_same_at_any_scale() {
        for scale in [1.0, 1e300, 1e-300] {
            let row = |at: usize| {
                [[f64::NAN, 2., 1., 4.], [1., 3., 9., 7.]][at].map(|value| value * scale)
            };
            assert!(backward_error(row, &[1., 2.], false) < 1e-16);
            assert!((backward_error(row, &[1., 3.], false) - 3.0 / 19.0).abs() < 1e-15);
        }
    }
}
