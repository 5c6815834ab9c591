//! Where a variable has its members, levels, rows and columns, in whichever order it stores them.

use super::axes::{Axis, axes_of, coordinate_of, named_coordinates};
use super::places::grid_of;
use super::{MAX_VALUES, long_dimensions, numbers_in, text_of};
use crate::ErrorKind::{Malformed, TooLarge};
use crate::Result;
use crate::ocean::times::{counted, date_of};
use crate::ocean::{Choice, Grid};
use netcdf::{File, Variable};
use std::fmt;
use std::ops::Range;

pub(super) struct Layout {
    /// The dimension of each of those four.
    pub(super) dimensions: [Option<usize>; 4],
    /// The name of each dimension, and what is read of it.
    extents: Vec<(String, Range<usize>)>,
    /// That of the record which is read.
    pub(super) time: Option<f64>,
}

impl Layout {
    /// The first of the `files` has the variable. An error is the end of a sentence about that.
    pub(super) fn of(files: &[File], variable: &Variable, choice: &Choice) -> Result<(Self, Grid)> {
        let (names, lens): (Vec<_>, Vec<_>) = variable
            .dimensions()
            .iter()
            .map(|own| (own.name(), own.len()))
            .unzip();
        let mut axes = axes_of(&files[0], variable);
        let in_a_member = (0..lens.len()).map(|nth| {
            if [Axis::Member, Axis::Time].contains(&axes[nth]) {
                lens[nth].min(1)
            } else {
                lens[nth]
            }
        });
        if !(1..=MAX_VALUES).contains(&in_a_member.fold(1, usize::saturating_mul)) {
            return Err(TooLarge.because(format!(
                "must have from 1 to {MAX_VALUES} values in a member"
            )));
        }
        let members = if choice.is_one_of_several {
            ""
        } else {
            "member, "
        };
        let unfit = |cause: &str| {
            Malformed.because(format!(
                "has the dimensions {names:?}, and must have {members}[level,] lat and lon; {cause}"
            ))
        };
        let (grid, [row, column]) = grid_of(files, variable)?.ok_or_else(|| {
            unfit("it lacks latitudes or longitudes in degrees, which --grid-file can give")
        })?;
        (axes[row], axes[column]) = (Axis::Lat, Axis::Lon);
        // Dimensions that nothing describes are the members and then the levels.
        for axis in [Axis::Member, Axis::Level]
            .into_iter()
            .skip(choice.is_one_of_several.into())
        {
            let unknown = (0..axes.len()).find(|&nth| axes[nth] == Axis::Unknown && lens[nth] > 1);
            if let Some(nth) = unknown.filter(|_| !axes.contains(&axis)) {
                axes[nth] = axis;
            }
        }
        let find = |axis| {
            (0..axes.len())
                .filter(|&nth| axes[nth] == axis)
                .max_by_key(|&nth| lens[nth])
        };
        let (dimensions, record) = (
            [
                find(Axis::Member),
                find(Axis::Level),
                Some(row),
                Some(column),
            ],
            find(Axis::Time),
        );
        if dimensions[0].is_none() && !choice.is_one_of_several {
            return Err(unfit(
                "none is one of members, so give a file for each member",
            ));
        } else if let Some(nth) = (0..axes.len())
            .find(|&nth| lens[nth] > 1 && !dimensions.contains(&Some(nth)) && record != Some(nth))
        {
            return Err(unfit(&format!("{:?} is none of those", names[nth])));
        }
        let times = times_of(&files[0], variable, record)?;
        let mut extents = Vec::from_iter(
            names
                .iter()
                .zip(&lens)
                .map(|(name, &len)| (name.clone(), 0..len)),
        );
        let mut taken = 0;
        if let Some(nth) = record.filter(|&nth| lens[nth] > 1) {
            taken = nearest(&times, choice)
                .map_err(|remedy| Malformed.because(format!("has {} times{remedy}", lens[nth])))?;
            extents[nth].1 = taken..taken + 1;
        }
        Ok((
            Self {
                dimensions,
                extents,
                time: times.get(taken).copied().filter(|own| own.is_finite()),
            },
            grid,
        ))
    }

    /// How many members, levels, rows and columns it has.
    pub(super) fn lens(&self) -> [usize; 4] {
        self.dimensions
            .map(|own| own.map_or(1, |nth| self.extents[nth].1.len()))
    }

    /// What to read for some rows of a member, and where its values then are by level, row and column.
    pub(super) fn slab(
        &self,
        member: usize,
        rows: Range<usize>,
    ) -> (Vec<Range<usize>>, impl Iterator<Item = usize> + use<>) {
        let mut extents = Vec::from_iter(self.extents.iter().map(|own| own.1.clone()));
        for (dimension, range) in [
            (self.dimensions[0], member..member + 1),
            (self.dimensions[2], rows),
        ] {
            dimension
                .into_iter()
                .for_each(|nth| extents[nth] = range.clone());
        }
        let axis = |nth: usize| {
            (
                extents[nth].len(),
                extents[nth + 1..].iter().map(Range::len).product(),
            )
        };
        let axes: [(usize, usize); 4] = self.dimensions.map(|own| own.map_or((1, 0), axis));
        let steps = move |nth: usize, start: usize| {
            (0..axes[nth].0).map(move |at| start + at * axes[nth].1)
        };
        (
            extents,
            steps(1, 0)
                .flat_map(move |level| steps(2, level))
                .flat_map(move |row| steps(3, row)),
        )
    }
}

/// Those along a dimension, or the one of a variable without it. There are none if they have no epoch.
fn times_of(file: &File, variable: &Variable, record: Option<usize>) -> Result<Vec<f64>> {
    let dimension = record.map(|nth| &variable.dimensions()[nth]);
    let along = Vec::from_iter(
        dimension
            .map(|own| (own.name(), own.len()))
            .filter(|own| own.1 > 1),
    );
    let named = named_coordinates(variable)
        .into_iter()
        .filter_map(|name| file.variable(&name));
    for own in dimension
        .and_then(|own| coordinate_of(file, own))
        .into_iter()
        .chain(named)
    {
        let [units, calendar] =
            ["units", "calendar"].map(|name| text_of(&own, name).unwrap_or_default());
        if units.contains(" since ")
            && long_dimensions(&own) == along
            && let Some(times) = counted(&numbers_in(&own)?, &units, &calendar)
        {
            return Ok(times);
        }
    }
    Ok(Vec::new())
}

/// An error is the end of a sentence.
fn nearest(times: &[f64], choice: &Choice) -> std::result::Result<usize, String> {
    let [Some(first), Some(last)] = [times.first(), times.last()].map(|own| date_of(*own?)) else {
        return Err(" without dates; cut the file to one".into());
    };
    let [time, window] = choice
        .window
        .ok_or(format!(" from {first} to {last}; pick one with --time"))?;
    let apart = |nth: usize| (times[nth] - time).abs();
    let found = (0..times.len())
        .filter(|&nth| apart(nth) <= window / 2.0)
        .min_by(|&one, &other| apart(one).total_cmp(&apart(other)));
    found.ok_or(format!(
        " from {first} to {last}, and none is in the --window around --time"
    ))
}

impl fmt::Display for Layout {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let named = self
            .dimensions
            .iter()
            .zip(["members", "levels", "rows", "columns"])
            .filter_map(|(nth, role)| {
                let (name, range) = &self.extents[(*nth)?];
                Some(format!("{} {role} along {name:?}", range.len()))
            });
        write!(formatter, "{}", Vec::from_iter(named).join(", "))
    }
}
