//! Pictures of a number at each wet point.

use crate::world::Result;
use gridstep::ocean::{Lattice, Place};

const LAND: [u8; 3] = [90, 90, 90];
/// The least width of a picture, in pixels.
const WIDTH: usize = 720;

/// Blue for -1, white for 0 and red for 1. North is up.
pub(crate) fn draw(
    path: &str,
    lattice: &Lattice,
    points: &[Place],
    shades: impl Iterator<Item = f64>,
) -> Result<()> {
    let (lons, lats) = (lattice.lons(), lattice.lats());
    let mut cells = vec![LAND; lons.len() * lats.len()];
    for (point, shade) in points.iter().zip(shades) {
        let (column, row) = (
            lons.partition_point(|&lon| lon < point.lon),
            lats.partition_point(|&lat| lat < point.lat),
        );
        let pale = (255.0 * (1.0 - shade.abs())) as u8;
        cells[(lats.len() - 1 - row) * lons.len() + column] = if shade > 0.0 {
            [255, pale, pale]
        } else {
            [pale, pale, 255]
        };
    }
    let zoom = WIDTH.div_ceil(lons.len());
    let lines = cells
        .chunks(lons.len())
        .flat_map(|line| std::iter::repeat_n(line, zoom));
    let pixels: Vec<u8> = lines
        .flatten()
        .flat_map(|cell| std::iter::repeat_n(*cell, zoom))
        .flatten()
        .collect();
    let [width, height] = [lons.len(), lats.len()].map(|cells| (cells * zoom) as u32);
    let mut encoder = png::Encoder::new(std::fs::File::create(path)?, width, height);
    encoder.set_color(png::ColorType::Rgb);
    Ok(encoder.write_header()?.write_image_data(&pixels)?)
}
