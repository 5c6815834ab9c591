//! A grid of rows and columns on the Earth, and bilinear interpolation on it.

mod axis;
mod mesh;

use super::{Place, Reason};
use axis::Axis;
use gridstep_core::{Result, check_length};
use mesh::Mesh;
use std::sync::Arc;

/// Rows of cells. In a regular one, each row has a latitude and each column a longitude.
///
/// Those may rise or fall, at any spacing, and longitudes may cross the date line. If rows go round
/// the Earth, the last cell is a neighbour of the first.
#[derive(Clone, Debug)]
pub struct Lattice {
    lons: Arc<[f64]>,
    lats: Arc<[f64]>,
    columns: usize,
    form: Arc<Form>,
}

#[derive(Debug)]
enum Form {
    /// Of the longitudes and of the latitudes.
    Regular([Axis; 2]),
    Curvilinear(Mesh),
}

impl Lattice {
    /// A regular one, in degrees. Neighbouring longitudes must be less than half a turn apart.
    pub fn new(lons: &[f64], lats: &[f64]) -> Result<Self> {
        let axes = [
            Axis::new("longitudes", lons, true)?,
            Axis::new("latitudes", lats, false)?,
        ];
        match lats.iter().position(|lat| lat.abs() > 90.0) {
            Some(row) => Err(Reason::BadPoint {
                point: row * lons.len(),
            }
            .into()),
            None => Ok(Self::of(lons, lats, lons.len(), Form::Regular(axes))),
        }
    }

    /// One with a longitude and a latitude for each cell, row by row, as rotated and tripolar grids have. It has at
    /// least two rows and two columns. The place of a dry cell may be NaN.
    pub fn curvilinear(columns: usize, lons: &[f64], lats: &[f64]) -> Result<Self> {
        let cells = lons.len().div_ceil(columns.max(2)).max(2) * columns.max(2);
        check_length("array of longitudes", lons.len(), cells)?;
        check_length("array of latitudes", lats.len(), cells)?;
        gridstep_core::check_range(
            "the columns of a curvilinear lattice",
            columns as u64,
            2..=u32::MAX.into(),
        )?;
        if let Some(point) =
            (0..cells).find(|&own| lats[own].abs() > 90.0 || lons[own].is_infinite())
        {
            return Err(Reason::BadPoint { point }.into());
        }
        Ok(Self::of(
            lons,
            lats,
            columns,
            Form::Curvilinear(Mesh::new(columns, lons, lats)),
        ))
    }

    /// The longitudes of its columns, or those of its cells if it is curvilinear.
    pub fn lons(&self) -> &[f64] {
        &self.lons
    }

    /// The latitudes of its rows, or those of its cells if it is curvilinear.
    pub fn lats(&self) -> &[f64] {
        &self.lats
    }

    /// The cells of a row.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The cells of all rows.
    pub fn cells(&self) -> usize {
        match *self.form {
            Form::Regular(_) => self.lons.len().saturating_mul(self.lats.len()),
            Form::Curvilinear(_) => self.lons.len(),
        }
    }

    pub(super) fn place(&self, cell: usize) -> Place {
        let (column, row) = match *self.form {
            Form::Regular(_) => (cell % self.columns, cell / self.columns),
            Form::Curvilinear(_) => (cell, cell),
        };
        Place {
            lon: self.lons[column],
            lat: self.lats[row],
        }
    }

    /// The four cells around a place, with their weights. It may be half a step beyond the edge.
    pub(super) fn corners(&self, place: Place) -> Option<[(usize, f64); 4]> {
        let [rows, columns] = match &*self.form {
            Form::Regular([lons, lats]) => [lats.around(place.lat)?, lons.around(place.lon)?],
            Form::Curvilinear(mesh) => mesh.around(place)?,
        };
        Some(std::array::from_fn(|nth| {
            let ((row, down), (column, across)) = (rows[nth / 2], columns[nth % 2]);
            (row * self.columns + column, down * across)
        }))
    }

    fn of(lons: &[f64], lats: &[f64], columns: usize, form: Form) -> Self {
        Self {
            lons: lons.into(),
            lats: lats.into(),
            columns,
            form: form.into(),
        }
    }
}

impl PartialEq for Lattice {
    fn eq(&self, other: &Self) -> bool {
        let bits =
            |own: &Self| Vec::from_iter(own.lons.iter().chain(&*own.lats).map(|own| own.to_bits()));
        self.columns == other.columns && bits(self) == bits(other)
    }
}
