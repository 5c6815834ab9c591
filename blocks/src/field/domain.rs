//! The size and the edges of a field.

use gridstep_core::{Result, check_range};

/// The most values of a field, over all its components.
pub const MAX_CELLS: usize = 2_000_000_000;
/// The widest halo.
pub const MAX_HALO: usize = 16;
/// The most components.
pub const MAX_COMPONENTS: usize = 16;

/// What a field of `N` dimensions is, whatever the device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Domain<const N: usize> {
    pub(super) lens: [usize; N],
    pub(super) halo: usize,
    pub(super) periodic: [bool; N],
    pub(super) components: usize,
    pub(super) most_steps: u32,
    pub(super) tiles: Option<[usize; N]>,
}

impl<const N: usize> Domain<N> {
    /// So many cells along each axis, the last of which is contiguous. It has one component, a halo of one
    /// and fixed edges.
    pub fn new(lens: [usize; N]) -> Self {
        const { assert!(N >= 1 && N <= 3, "a field has 1, 2 or 3 dimensions") };
        Self {
            lens,
            halo: 1,
            periodic: [false; N],
            components: 1,
            most_steps: u32::MAX,
            tiles: None,
        }
    }

    /// How far a cell reads along any axis. Diagonals are included.
    pub fn halo(self, halo: usize) -> Self {
        Self { halo, ..self }
    }

    /// Joins the two edges of every axis.
    pub fn periodic(self) -> Self {
        self.periodic_along([true; N])
    }

    /// Joins the two edges of these axes.
    pub fn periodic_along(self, periodic: [bool; N]) -> Self {
        Self { periodic, ..self }
    }

    /// Gives each cell several values, as a wave or a reaction needs.
    pub fn components(self, components: usize) -> Self {
        Self { components, ..self }
    }

    /// Limits the steps of a phase. Give 1 if each step needs the total of a reduction over the one before.
    pub fn most_steps_in_a_phase(self, most_steps: u32) -> Self {
        Self { most_steps, ..self }
    }

    /// Forces the number of tiles along each axis, as for a test.
    pub fn tiles(self, tiles: [usize; N]) -> Self {
        let tiles = Some(tiles);
        Self { tiles, ..self }
    }

    pub(super) fn check(&self) -> Result<()> {
        let check = |what, value: usize, least: usize, most: usize| {
            check_range(what, value as u64, least as u64..=most as u64)
        };
        check("the halo", self.halo, 1, MAX_HALO)?;
        check(
            "the number of components",
            self.components,
            1,
            MAX_COMPONENTS,
        )?;
        check_range(
            "the steps in a phase",
            self.most_steps.into(),
            1..=u32::MAX.into(),
        )?;
        for (axis, (&len, periodic)) in self.lens.iter().zip(self.periodic).enumerate() {
            match periodic {
                true => check("the length of a periodic axis", len, self.halo, MAX_CELLS)?,
                false => check(
                    "the length of an axis with its fixed edges",
                    len,
                    2 * self.halo + 1,
                    MAX_CELLS,
                )?,
            }
            let tiles = self.tiles.map_or(1, |tiles| tiles[axis]);
            check(
                "the number of tiles along an axis",
                tiles,
                1,
                len / self.halo,
            )?;
        }
        let values = (self.lens.iter()).fold(self.components, |all, &len| all.saturating_mul(len));
        check("the number of a field's values", values, 1, MAX_CELLS)
    }
}
