//! The members of an ensemble, in one file or in many.

use super::arrays::Stack;
#[cfg(feature = "netcdf")]
use super::netcdf::{self, Dataset};
use super::{Scratch, Spacing, Variable};
use crate::ErrorKind::{BadOption, WrongFormat};
use crate::input::Contents;
use crate::{Format, Input, Options, Result, Summary, array};
use std::ops::Range;
use std::path::PathBuf;

/// What to take from an ensemble's files, and what they do not say.
#[derive(Clone, Debug, Default)]
pub struct Choice {
    /// Where the cells of an array are.
    pub spacing: Option<Spacing>,
    /// A NetCDF file with the coordinates, the masks and the bathymetry that the members lack.
    pub grid_file: Option<PathBuf>,
    /// Those of NetCDF to take, or names for an array's. By default all that have members are taken.
    pub variables: Vec<String>,
    /// The depths in metres of each variable that has so many levels.
    pub levels: Vec<f64>,
    /// The middle and the length of a window in seconds. Of several times, the nearest in it is taken.
    pub window: Option<[f64; 2]>,
    /// Whether more files follow, so that a file needs no axis of members.
    pub is_one_of_several: bool,
    /// Leaves out the check that a classic NetCDF file is whole, which copies it, since another process makes it.
    pub trusts_length: bool,
}

/// Where the cells are.
#[derive(Clone, Debug, PartialEq)]
pub struct Grid {
    /// In degrees east, for each column or for each cell.
    pub lons: Vec<f64>,
    /// In degrees north, for each row or for each cell.
    pub lats: Vec<f64>,
    /// How many there are.
    pub rows: usize,
    /// How many there are.
    pub columns: usize,
}

/// An ensemble's shape, and where its values are. They are read as they are asked for.
pub struct Ensemble {
    /// That of all variables.
    pub grid: Grid,
    /// Their levels follow each other as layers.
    pub variables: Vec<Variable>,
    /// Whether the files have floats of no more than 32 bits.
    pub is_single: bool,
    /// That of the first file in seconds since 1970, if it has one.
    pub time: Option<f64>,
    files: Vec<File>,
}

enum File {
    Array(Stack),
    #[cfg(feature = "netcdf")]
    Netcdf(Dataset),
}

impl Grid {
    /// Whether each cell has a place of its own.
    pub fn is_curvilinear(&self) -> bool {
        self.lons.len() > self.columns
    }
}

impl File {
    #[cfg_attr(
        not(feature = "netcdf"),
        expect(unused_variables, reason = "only NetCDF is copied")
    )]
    fn open(input: Input, choice: &Choice, scratch: Scratch<'_>) -> Result<Self> {
        if let Some(path) = input.path_if(&[array::MAGIC]) {
            return Stack::open(path, choice).map(Self::Array);
        }
        #[cfg(feature = "netcdf")]
        let path = input.path_if(netcdf::STARTS);
        match input.contents(&Options::default(), &[Format::Npy, Format::Netcdf])? {
            Contents::Text(..) => Err(WrongFormat.because("this is neither .npy nor NetCDF")),
            Contents::Array(array) => Stack::new(array, choice).map(Self::Array),
            Contents::Netcdf(_) if choice.spacing.is_some() => {
                Err(BadOption.because("NetCDF has its own coordinates, and takes no --grid"))
            }
            #[cfg(feature = "netcdf")]
            Contents::Netcdf(source) => Dataset::open(
                netcdf::placed(source, path, choice.trusts_length, scratch)?,
                choice,
            )
            .map(Self::Netcdf),
            #[cfg(not(feature = "netcdf"))]
            Contents::Netcdf(source) => Err(super::lacks_netcdf(source)),
        }
    }

    fn members(&self) -> usize {
        match self {
            Self::Array(stack) => stack.lens[0],
            #[cfg(feature = "netcdf")]
            Self::Netcdf(dataset) => dataset.members(),
        }
    }
}

impl Ensemble {
    /// Reads the shape of `.npy` or NetCDF.
    pub fn open(input: Input, choice: &Choice, scratch: Scratch<'_>) -> Result<(Self, Summary)> {
        let mut file = File::open(input, choice, scratch)?;
        let (grid, mut variables, is_single, time, summary) = match &mut file {
            File::Array(_) if choice.grid_file.is_some() => {
                return Err(BadOption.because("an array takes --grid, and no --grid-file"));
            }
            File::Array(own) => (
                own.grid(choice)?,
                own.variables(choice)?,
                own.is_single(),
                None,
                own.summary(),
            ),
            #[cfg(feature = "netcdf")]
            File::Netcdf(own) => (
                own.grid.clone(),
                own.describe(choice)?,
                own.is_single,
                own.time,
                own.summary.clone(),
            ),
        };
        if !choice.levels.is_empty()
            && variables
                .iter()
                .all(|own| own.levels != choice.levels.len())
        {
            let (given, most) = (
                choice.levels.len(),
                variables.iter().map(|own| own.levels).max().unwrap_or(0),
            );
            return Err(BadOption.because(format!("--levels has {given} depths for {most} levels")));
        }
        // Heights are below the surface too.
        let sign = choice.levels.iter().sum::<f64>().signum();
        for own in variables
            .iter_mut()
            .filter(|own| own.levels == choice.levels.len())
        {
            (own.depths, own.is_in_decibars) = (
                choice.levels.iter().map(|depth| sign * depth).collect(),
                false,
            );
        }
        Ok((
            Self {
                grid,
                variables,
                is_single,
                time,
                files: vec![file],
            },
            summary,
        ))
    }

    /// Adds the members of a further file, which has the same variables on the same grid.
    pub fn add(&mut self, input: Input, choice: &Choice, scratch: Scratch<'_>) -> Result<()> {
        let variables = self
            .variables
            .iter()
            .filter_map(|own| own.name.clone())
            .collect();
        let mut file = File::open(
            input,
            &Choice {
                variables,
                ..choice.clone()
            },
            scratch,
        )?;
        match (&mut file, &self.files[0]) {
            (File::Array(own), File::Array(first)) => {
                own.check_like(first)?;
                self.is_single &= own.is_single();
            }
            #[cfg(feature = "netcdf")]
            (File::Netcdf(own), File::Netcdf(first)) => {
                own.follow(first, &self.grid)?;
                self.is_single &= own.is_single;
            }
            #[cfg(feature = "netcdf")]
            _ => return Err(WrongFormat.because("the members must all be .npy, or all NetCDF")),
        }
        self.files.push(file);
        Ok(())
    }

    /// How many all files have.
    pub fn members(&self) -> usize {
        self.members_of(self.files.len() - 1).end
    }

    /// Those of a file, which count from 0 as they were added.
    pub fn members_of(&self, file: usize) -> Range<usize> {
        let first = self.files[..file].iter().map(File::members).sum();
        first..first + self.files[file].members()
    }

    /// The file that has a member.
    pub fn file_of(&self, member: usize) -> usize {
        (0..self.files.len())
            .rfind(|&file| self.members_of(file).start <= member)
            .unwrap_or(0)
    }

    /// That of each file if they are arrays.
    pub fn array_shape(&self) -> Option<&[usize]> {
        match &self.files[0] {
            File::Array(stack) => Some(&stack.array.shape),
            #[cfg(feature = "netcdf")]
            File::Netcdf(_) => None,
        }
    }

    /// Members, layers, rows and columns, or the shape of the one array that it is.
    pub fn shape(&self) -> Vec<usize> {
        let layers = self.variables.iter().map(|own| own.levels).sum();
        let own = self.array_shape().filter(|_| self.files.len() == 1);
        own.map_or(
            vec![self.members(), layers, self.grid.rows, self.grid.columns],
            <[_]>::to_vec,
        )
    }

    /// Some rows of a member by layer, row and column, with NaN for land, each value turned into its `nearest`.
    pub fn member<F>(
        &self,
        member: usize,
        rows: Range<usize>,
        nearest: fn(f64) -> F,
    ) -> Result<Vec<F>> {
        if member >= self.members() || rows.start > rows.end || rows.end > self.grid.rows {
            return Err(BadOption.because(format!("there are no rows {rows:?} of member {member}")));
        }
        let file = self.file_of(member);
        let member = member - self.members_of(file).start;
        match &self.files[file] {
            File::Array(stack) => stack.member(member, rows, nearest),
            #[cfg(feature = "netcdf")]
            File::Netcdf(dataset) => dataset.member(member, rows, nearest),
        }
    }

    /// Writes to `path` a copy of one of its NetCDF files, with other values for each `member` and all else as it
    /// was. Without a `file`, or for an array, it is a new one with all members.
    #[cfg(feature = "netcdf")]
    pub fn write_members<F: Copy + Into<f64>>(
        &self,
        file: Option<usize>,
        member: &dyn Fn(usize) -> Vec<F>,
        nearest: fn(f64) -> F,
        path: &std::path::Path,
    ) -> Result<()> {
        match file.map(|own| (&self.files[own], self.members_of(own).start)) {
            Some((File::Netcdf(dataset), first)) => {
                dataset.rewrite(&|nth| member(first + nth), nearest, path)
            }
            _ => netcdf::create(self, None, member, path),
        }
    }

    /// Writes a new NetCDF file with fields of these `names`, which are shaped like members, for each variable.
    #[cfg(feature = "netcdf")]
    pub fn write_fields<F: Copy + Into<f64>>(
        &self,
        names: &[&str],
        field: &dyn Fn(usize) -> Vec<F>,
        path: &std::path::Path,
    ) -> Result<()> {
        netcdf::create(self, Some(names), field, path)
    }
}
