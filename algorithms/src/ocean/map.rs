//! A picture of a number at each cell.

use super::{Lattice, Place};
use gridstep_core::{Result, check_length};

/// The pixels of the map's longer side, of the margin around it, and of the bar of colours below it.
const SIDE: usize = 1000;
const MARGIN: usize = 64;
const BAR: usize = 16;
const LAND: [u8; 3] = [150, 150, 150];
const OUTSIDE: [u8; 3] = [215, 215, 215];
const WHITE: [u8; 3] = [255; 3];
const BLACK: [u8; 3] = [0; 3];
const ENDS: [[f64; 3]; 2] = [[20.0, 70.0, 170.0], [180.0, 20.0, 30.0]];
/// Signs of three by five dots, with a row in each octal digit, and the pixels of a dot.
const SIGNS: &str = "0123456789.-eENSW";
#[rustfmt::skip]
const DOTS: [u16; SIGNS.len()] = [
    0o75557, 0o26227, 0o71747, 0o71717, 0o55711, 0o74717, 0o74757, 0o71111, 0o75757, 0o75717, 0o00002, 0o00700, 0o25743,
    0o74747, 0o65555, 0o34216, 0o55775,
];
const DOT: usize = 2;

/// A map by longitude and latitude, with north up and its edges labelled. Numbers run from blue through white at zero
/// to red, as a bar below it shows, and land is grey.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Map {
    /// In pixels.
    pub width: usize,
    /// In pixels.
    pub height: usize,
    /// Red, green and blue, row by row from the top.
    pub pixels: Vec<[u8; 3]>,
    /// The magnitude that has the strongest colour.
    pub limit: f64,
}

impl Map {
    /// Of a number for each cell, which is NaN on land.
    pub fn new(lattice: &Lattice, numbers: &[f64]) -> Result<Self> {
        check_length("array of numbers", numbers.len(), lattice.cells())?;
        let ([west, east], [south, north]) = (arc_of(lattice.lons()), span_of(lattice.lats()));
        let degrees = (east - west).max(north - south) / SIDE as f64;
        let [columns, rows] =
            [east - west, north - south].map(|own| ((own / degrees) as usize).max(SIDE / 4));
        let (width, height) = (columns + 2 * MARGIN, rows + 2 * MARGIN);
        let limit = numbers
            .iter()
            .filter(|own| own.is_finite())
            .fold(0.0, |most, own| own.abs().max(most));
        let mut map = Self {
            width,
            height,
            pixels: vec![WHITE; width * height],
            limit,
        };
        for (row, column) in (0..rows).flat_map(|row| (0..columns).map(move |column| (row, column)))
        {
            let lon = west + (east - west) * (column as f64 + 0.5) / columns as f64;
            let lat = north - (north - south) * (row as f64 + 0.5) / rows as f64;
            let nearest = |own: [(usize, f64); 4]| {
                own.into_iter()
                    .max_by(|one, other| one.1.total_cmp(&other.1))
            };
            let cell = lattice.corners(Place { lon, lat }).and_then(nearest);
            let colour = cell.map_or(OUTSIDE, |(cell, _)| map.colour(numbers[cell]));
            map.fill([MARGIN / 4 + row, MARGIN + column], [1, 1], colour);
        }

        let (top, bottom, bar) = (MARGIN / 4, MARGIN / 4 + rows, MARGIN / 4 + rows + 3 * BAR);
        let named = |degrees: f64, [below, above]: [char; 2]| {
            format!(
                "{:.1}{}",
                degrees.abs(),
                if degrees < 0.0 { below } else { above }
            )
        };
        for (row, lat) in [(top, north), (bottom - 5 * DOT, south)] {
            map.write([row, MARGIN / 2], &named(lat, ['S', 'N']));
        }
        for share in [0.0, 0.5, 1.0] {
            let (column, lon) = (
                MARGIN + (share * columns as f64) as usize,
                west + share * (east - west),
            );
            map.write(
                [bottom + BAR / 2, column],
                &named((lon + 180.0).rem_euclid(360.0) - 180.0, ['W', 'E']),
            );
            let number = (2.0 * share - 1.0) * limit;
            let label = if number == 0.0 || (0.01..1e4).contains(&limit) {
                format!("{number:.3}")
            } else {
                format!("{number:.2e}")
            };
            map.write([bar + BAR + BAR / 2, column], &label);
        }
        for column in 0..columns {
            let colour = map.colour((2.0 * column as f64 / columns as f64 - 1.0) * limit);
            map.fill([bar, MARGIN + column], [BAR, 1], colour);
        }
        Ok(map)
    }

    fn colour(&self, number: f64) -> [u8; 3] {
        let share = if self.limit > 0.0 {
            number.abs() / self.limit
        } else {
            0.0
        };
        match number.is_finite() {
            true => {
                ENDS[usize::from(number > 0.0)].map(|end| (255.0 + share * (end - 255.0)) as u8)
            }
            false => LAND,
        }
    }

    fn fill(&mut self, [top, left]: [usize; 2], [rows, columns]: [usize; 2], colour: [u8; 3]) {
        (top..top + rows)
            .for_each(|row| self.pixels[row * self.width + left..][..columns].fill(colour));
    }

    fn write(&mut self, [top, middle]: [usize; 2], text: &str) {
        let left = middle.saturating_sub(2 * DOT * text.len());
        for (nth, dots) in text
            .chars()
            .filter_map(|own| Some(DOTS[SIGNS.find(own)?]))
            .enumerate()
        {
            for dot in (0..15).filter(|dot| dots >> (14 - dot) & 1 == 1) {
                self.fill(
                    [top + dot / 3 * DOT, left + (4 * nth + dot % 3) * DOT],
                    [DOT; 2],
                    BLACK,
                );
            }
        }
    }
}

/// The least and the greatest, with a little room.
fn span_of(degrees: &[f64]) -> [f64; 2] {
    let (least, most) = (
        degrees.iter().copied().fold(90.0, f64::min),
        degrees.iter().copied().fold(-90.0, f64::max),
    );
    let room = (most - least).max(0.01) / 50.0;
    [(least - room).max(-90.0), (most + room).min(90.0)]
}

/// The shortest that holds all longitudes, from west to east. One that is nearly closed starts at the date line.
fn arc_of(lons: &[f64]) -> [f64; 2] {
    let mut lons = Vec::from_iter(
        lons.iter()
            .filter(|own| own.is_finite())
            .map(|own| own.rem_euclid(360.0)),
    );
    lons.sort_by(f64::total_cmp);
    lons.extend(lons.first().map(|first| first + 360.0));
    match lons
        .windows(2)
        .max_by(|one, other| (one[1] - one[0]).total_cmp(&(other[1] - other[0])))
    {
        Some(&[east, west]) if west - east > 30.0 => {
            let room = (east + 360.0 - west).max(0.01) / 50.0;
            [west - room, east + 360.0 + room]
        }
        _ => [-180.0, 180.0],
    }
}
