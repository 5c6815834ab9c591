//! A file with some members of an ensemble.

use super::axes::{Axis, axes_of, has_members};
use super::depths::depths_of;
use super::layout::Layout;
use super::packing::Packing;
use super::places::{grid_of, land_of};
use super::{filled, find, long_dimensions, text_of};
use crate::ErrorKind::{BadOption, Malformed, Unreadable};
use crate::error::quoted;
use crate::ocean::{Choice, Grid, Variable, date_of};
use crate::{Format, Result, Summary};
use netcdf::File;
use netcdf::types::{FloatType, NcVariableType};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;

const UNPACK: &str =
    "if it is packed, unpack the members first, as ncpdq -U does, or else write .npy";

pub(in crate::ocean) struct Dataset {
    path: PathBuf,
    fields: Vec<Field>,
    pub(in crate::ocean) grid: Grid,
    pub(in crate::ocean) is_single: bool,
    pub(in crate::ocean) time: Option<f64>,
    pub(in crate::ocean) summary: Summary,
}

struct Field {
    name: String,
    layout: Layout,
    /// By cell, or by level and cell, if there is a mask.
    is_land: Rc<[bool]>,
    /// NEMO's restarts mark land in no other way.
    is_zero_land: bool,
}

/// The members' file, and perhaps the grid's.
fn open_files(path: &Path, choice: &Choice) -> Result<Vec<File>> {
    let grid = |path: &PathBuf| {
        netcdf::open(path)
            .map_err(|cause| BadOption.because(format!("--grid-file {}: {cause}", path.display())))
    };
    [Ok(netcdf::open(path)?)]
        .into_iter()
        .chain(choice.grid_file.iter().map(grid))
        .collect()
}

/// Those that have members. A member's own file has none, so its state is what is on the grid and has a time, or else
/// all that is on the grid but its coordinates and masks.
fn state_of(files: &[File], choice: &Choice) -> Vec<String> {
    let those = |is_it: &dyn Fn(&netcdf::Variable) -> bool| {
        Vec::from_iter(files[0].variables().filter(is_it).map(|own| own.name()))
    };
    let with_members = those(&|own| has_members(&files[0], own));
    if !with_members.is_empty() || !choice.is_one_of_several {
        return with_members;
    }
    let is_state = |own: &netcdf::Variable| {
        let name = own.name().to_lowercase();
        let is_grid = ["mask", "wet", "bounds", "bnds", "area", "lon_", "lat_"]
            .iter()
            .any(|part| name.contains(part));
        !is_grid
            && long_dimensions(own).len() > 1
            && ![Axis::Lat, Axis::Lon].contains(&Axis::of(&name, Some(own)))
            && !matches!(grid_of(files, own), Ok(None))
    };
    let timed = those(&|own| axes_of(&files[0], own).contains(&Axis::Time) && is_state(own));
    if timed.is_empty() {
        those(&is_state)
    } else {
        timed
    }
}

fn is_same(one: &Grid, other: &Grid) -> bool {
    let bits =
        |own: &Grid| Vec::from_iter(own.lons.iter().chain(&own.lats).map(|own| own.to_bits()));
    (one.rows, one.columns, bits(one)) == (other.rows, other.columns, bits(other))
}

impl Dataset {
    pub(in crate::ocean) fn open(path: PathBuf, choice: &Choice) -> Result<Self> {
        let files = open_files(&path, choice)?;
        let names = if choice.variables.is_empty() {
            state_of(&files, choice)
        } else {
            choice.variables.clone()
        };
        let (mut fields, mut grid, mut is_single) = (Vec::<Field>::new(), None, true);
        for name in &names {
            if fields.iter().any(|own| own.name == *name) {
                continue;
            }
            let variable = find(&files[0], name)?;
            let (layout, own) = Layout::of(&files, &variable, choice)
                .map_err(|error| error.about(&format!("the variable {}", quoted(name))))?;
            if let Some((first, grid)) = fields.first().zip(grid.replace(own.clone()))
                && (!is_same(&grid, &own) || first.layout.lens()[0] != layout.lens()[0])
            {
                let (first, all) = (&first.name, names.join(", "));
                return Err(Malformed.because(format!("{name:?} and {first:?} differ in members or grid; pick some of {all} with --variable")));
            }
            is_single &= variable.vartype() == NcVariableType::Float(FloatType::F32);
            fields.push(Field {
                name: name.clone(),
                layout,
                is_land: Rc::new([]),
                is_zero_land: false,
            });
        }
        let (Some(first), Some(grid)) = (fields.first(), grid) else {
            return Err(Malformed.because(match choice.is_one_of_several {
                true => "no variable has latitudes and longitudes; name one with --variable, or give the model's grid with --grid-file",
                false => "no variable has an axis of members, such as member or realization; name one with --variable, or give a file for each member",
            }));
        };
        let (mut summary, time) = (
            Summary::new(Format::Netcdf, first.layout.lens()[0], "member"),
            first.layout.time,
        );
        summary.notes.extend(
            time.and_then(date_of)
                .into_iter()
                .chain(grid.is_curvilinear().then(|| "curvilinear".into())),
        );
        summary.roles = fields
            .iter()
            .map(|own| (quoted(&own.name), own.layout.to_string()))
            .collect();
        let unused = files[0]
            .variables()
            .filter(|own| own.dimensions().len() > 1 && !names.contains(&own.name()));
        summary.unused.extend(unused.map(|own| quoted(&own.name())));
        Ok(Self {
            path,
            fields,
            grid,
            is_single,
            time,
            summary,
        })
    }

    /// Finds the depths and the masks, which the first file has for all.
    pub(in crate::ocean) fn describe(&mut self, choice: &Choice) -> Result<Vec<Variable>> {
        let files = open_files(&self.path, choice)?;
        let describe = |field: &mut Field| {
            let variable = find(&files[0], &field.name)?;
            let (depths, is_in_decibars) = depths_of(&files, &variable, &field.layout)?;
            field.is_land = land_of(&files, &variable, &field.layout)?.into();
            field.is_zero_land = field.is_land.is_empty()
                && files[0].variable("nav_lev").is_some()
                && files[0].variable("kt").is_some();
            Ok(Variable {
                name: Some(field.name.clone()),
                meaning: text_of(&variable, "standard_name")
                    .or_else(|| text_of(&variable, "long_name")),
                unit: text_of(&variable, "units"),
                levels: field.layout.lens()[1],
                depths,
                is_in_decibars,
            })
        };
        self.fields.iter_mut().map(describe).collect()
    }

    /// Takes the masks of the `first` file, if it has the same shape.
    pub(in crate::ocean) fn follow(&mut self, first: &Self, grid: &Grid) -> Result<()> {
        for (own, first) in self.fields.iter_mut().zip(&first.fields) {
            if own.layout.lens()[1] != first.layout.lens()[1] || !is_same(&self.grid, grid) {
                return Err(Malformed.because(format!(
                    "{:?} has other levels or another grid than in the first member's file",
                    own.name
                )));
            }
            (own.is_land, own.is_zero_land) = (first.is_land.clone(), first.is_zero_land);
        }
        (self.grid.lons, self.grid.lats) = (Vec::new(), Vec::new());
        Ok(())
    }

    pub(in crate::ocean) fn members(&self) -> usize {
        self.fields[0].layout.lens()[0]
    }

    pub(in crate::ocean) fn member<F>(
        &self,
        member: usize,
        rows: Range<usize>,
        nearest: fn(f64) -> F,
    ) -> Result<Vec<F>> {
        let (file, mut values) = (netcdf::open(&self.path)?, Vec::new());
        for field in &self.fields {
            let (variable, (extents, places)) = (
                find(&file, &field.name)?,
                field.layout.slab(member, rows.clone()),
            );
            let (packing, stored) = (Packing::of(&variable)?, stored_within(&variable, &extents)?);
            let [_, levels, all_rows, columns] = field.layout.lens();
            let cells = (0..levels).flat_map(|level| {
                (level * all_rows + rows.start) * columns..(level * all_rows + rows.end) * columns
            });
            values.extend(places.zip(cells).map(|(at, cell)| {
                let is_masked =
                    !field.is_land.is_empty() && field.is_land[cell % field.is_land.len()];
                nearest(if is_masked || (field.is_zero_land && stored[at] == 0.0) {
                    f64::NAN
                } else {
                    packing.unpacked(stored[at])
                })
            }));
        }
        Ok(values)
    }

    /// Values that the analysis left alone keep their bits.
    pub(in crate::ocean) fn rewrite<F: Copy + Into<f64>>(
        &self,
        member: &dyn Fn(usize) -> Vec<F>,
        nearest: fn(f64) -> F,
        path: &Path,
    ) -> Result<()> {
        std::io::copy(
            &mut std::fs::File::open(&self.path)?,
            &mut std::fs::File::create(path)?,
        )?;
        let mut file = netcdf::append(path)?;
        for nth in 0..self.members() {
            let mut values = member(nth).into_iter();
            for Field { name, layout, .. } in &self.fields {
                let mut variable = file
                    .variable_mut(name)
                    .ok_or_else(|| Unreadable.because("a variable is gone"))?;
                let (extents, places) = layout.slab(nth, 0..self.grid.rows);
                let (packing, mut stored) =
                    (Packing::of(&variable)?, stored_within(&variable, &extents)?);
                for at in places {
                    let value: f64 = values
                        .next()
                        .ok_or_else(|| {
                            BadOption.because("there are fewer values than the file has")
                        })?
                        .into();
                    if (value - nearest(packing.unpacked(stored[at])).into()).abs() > 0.0 {
                        stored[at] = packing.packed(value).ok_or_else(|| {
                            Malformed.because(format!("{name:?} would store {value} as missing or out of its range; {UNPACK}"))
                        })?;
                    }
                }
                (variable.put_values(&stored, extents)).map_err(|cause| {
                    Malformed.because(format!(
                        "{name:?} cannot hold its analysis ({cause}); {UNPACK}"
                    ))
                })?;
            }
        }
        Ok(file.close()?)
    }
}

fn stored_within(variable: &netcdf::Variable, extents: &[Range<usize>]) -> Result<Vec<f64>> {
    let mut stored = filled(extents.iter().map(Range::len).product(), 0.0)?;
    variable.get_values_into(&mut stored, extents.to_vec())?;
    Ok(stored)
}
