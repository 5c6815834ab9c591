//! The filter of Hunt et al. in `f64`, as the paper has it.

use gridstep::ocean::{Place, Real};
use nalgebra::{DMatrix, DVector};

pub(super) fn haversine_km(one: Place, other: Place) -> f64 {
    let half_sine = |degrees: f64| (degrees.to_radians() / 2.0).sin().powi(2);
    let cosines = one.lat.to_radians().cos() * other.lat.to_radians().cos();
    2.0 * 6371.0
        * (half_sine(one.lat - other.lat) + cosines * half_sine(one.lon - other.lon))
            .sqrt()
            .min(1.0)
            .asin()
}

/// The weight at a distance in radii.
pub(super) fn gaspari_cohn(distance: f64) -> f64 {
    let z = 2.0 * distance;
    match z {
        2.0.. => 0.0,
        ..=1.0 => {
            -z.powi(5) / 4.0 + z.powi(4) / 2.0 + 5.0 * z.powi(3) / 8.0 - 5.0 * z * z / 3.0 + 1.0
        }
        _ => {
            z.powi(5) / 12.0 - z.powi(4) / 2.0 + 5.0 * z.powi(3) / 8.0 + 5.0 * z * z / 3.0 - 5.0 * z
                + 4.0
                - 2.0 / (3.0 * z)
        }
    }
}

/// A column for each member.
pub(super) fn by_member<F: Real>(values: &[F], members: usize) -> DMatrix<f64> {
    DMatrix::from_iterator(
        values.len() / members,
        members,
        values.iter().map(|&value| value.into()),
    )
}

pub(super) fn perturbations(members: &DMatrix<f64>) -> DMatrix<f64> {
    let mean = members.column_mean();
    DMatrix::from_fn(members.nrows(), members.ncols(), |row, column| {
        members[(row, column)] - mean[row]
    })
}

fn inverse(matrix: &DMatrix<f64>) -> DMatrix<f64> {
    matrix.clone().lu().try_inverse().unwrap()
}

/// By Denman and Beavers' iteration. nalgebra's eigenvectors lose digits where eigenvalues repeat.
fn root(matrix: DMatrix<f64>) -> DMatrix<f64> {
    let (mut z, mut y) = (DMatrix::identity(matrix.nrows(), matrix.ncols()), matrix);
    for _ in 0..20 {
        let next = (&y + inverse(&z)) / 2.0;
        // The error is about the square of the last change.
        if (&next - &y).amax() < 1e-9 {
            return next;
        }
        (z, y) = ((z + inverse(&y)) / 2.0, next);
    }
    y
}

pub(super) struct Reference {
    /// A row for each observation.
    pub(super) views: DMatrix<f64>,
    pub(super) values: Vec<f64>,
    pub(super) errors: Vec<f64>,
    pub(super) inflation: f64,
}

impl Reference {
    /// `state` has a row for each layer of each point. `weight` takes a point and an observation.
    pub(super) fn analyse(
        &self,
        state: &DMatrix<f64>,
        points: usize,
        weight: impl Fn(usize, usize) -> f64,
    ) -> DMatrix<f64> {
        let (members, mut result) = (state.ncols(), state.clone());
        let (views, view_means) = (perturbations(&self.views), self.views.column_mean());
        let (spread, means) = (perturbations(state), state.column_mean());
        for point in 0..points {
            let is_near = |&nth: &usize| {
                weight(point, nth) > 0.0 && (self.values[nth] + view_means[nth]).is_finite()
            };
            let near: Vec<_> = (0..self.values.len()).filter(is_near).collect();
            if near.is_empty() {
                continue;
            }
            let each = |number: &dyn Fn(usize) -> f64| {
                DVector::from_iterator(near.len(), near.iter().map(|&nth| number(nth)))
            };
            let precisions = each(&|nth| weight(point, nth) / self.errors[nth].powi(2));
            let local = views.select_rows(&near);
            let weighted = local.transpose() * DMatrix::from_diagonal(&precisions);
            let degrees = (members - 1) as f64;
            let precision =
                DMatrix::identity(members, members) * degrees / self.inflation + &weighted * local;
            let covariance = inverse(&precision);
            let shift = &covariance * weighted * each(&|nth| self.values[nth] - view_means[nth]);
            let weights = root(covariance * degrees) + shift * DMatrix::repeat(1, members, 1.0);
            for row in (point..state.nrows())
                .step_by(points)
                .filter(|&row| means[row].is_finite())
            {
                result.set_row(row, &(spread.row(row) * &weights).add_scalar(means[row]));
            }
        }
        result
    }
}

#[track_caller]
pub(super) fn assert_close(found: &DMatrix<f64>, right: &DMatrix<f64>, tolerance: f64) {
    assert_eq!(found.shape(), right.shape());
    for (at, (found, right)) in found.iter().zip(right).enumerate() {
        assert!(
            (found - right).abs() <= tolerance || (found.is_nan() && right.is_nan()),
            "{found} for {right} at {at}"
        );
    }
}
