//! Members in NumPy's arrays.

use super::{Choice, Grid, Variable};
use crate::ErrorKind::{BadOption, Malformed};
use crate::{Array, Error, Format, Result, Summary, Values, array};
use npyz::{NpyHeader, Order, TypeStr};
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::PathBuf;
use std::str::FromStr;

/// Where the cells of an array are. It parses from `global` or `LON,LAT,DLON,DLAT`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Spacing {
    /// They tile the Earth, from 180 W and 90 S.
    Global,
    /// The first longitude and latitude, and the steps.
    Regular([f64; 4]),
}

/// A file of members. Its array has values unless they are left in the file.
pub(super) struct Stack {
    pub(super) array: Array,
    stored: Option<(PathBuf, NpyHeader, TypeStr, u64)>,
    /// Members, layers, rows and columns.
    pub(super) lens: [usize; 4],
}

impl Stack {
    /// Only an array in C's order can be read in parts.
    pub(super) fn open(path: PathBuf, choice: &Choice) -> Result<Self> {
        let mut file = File::open(&path)?;
        let header = array::header(&mut file)?;
        if header.order() == Order::Fortran {
            return Self::new(array::read(File::open(path)?)?, choice);
        }
        let ((element, bytes), start) = (array::contents_of(&header)?, file.stream_position()?);
        array::check_bytes(&element, bytes, file.metadata()?.len() - start)?;
        let empty = Self::new(array::decoded(&header, &element, Vec::new())?, choice)?;
        Ok(Self {
            stored: Some((path, header, element, start)),
            ..empty
        })
    }

    pub(super) fn new(array: Array, choice: &Choice) -> Result<Self> {
        let array = array.real()?;
        let lens = match (choice.is_one_of_several, &array.shape[..]) {
            (true, &[rows, columns]) => [1, 1, rows, columns],
            (true, &[levels, rows, columns]) => [1, levels, rows, columns],
            (false, &[members, rows, columns]) => [members, 1, rows, columns],
            (false, &[members, levels, rows, columns]) => [members, levels, rows, columns],
            _ => [0; 4],
        };
        match (lens.contains(&0), choice.is_one_of_several) {
            (true, true) => Err(array.misshapen("([levels,] lat, lon), none empty")),
            (true, false) => Err(array.misshapen("(members, [levels,] lat, lon), none empty")),
            (false, _) => Ok(Self {
                array,
                stored: None,
                lens,
            }),
        }
    }

    pub(super) fn is_single(&self) -> bool {
        matches!(self.array.values, Values::F16(_) | Values::F32(_))
    }

    pub(super) fn summary(&self) -> Summary {
        Summary::new(Format::Npy, self.lens.iter().product(), "number")
            .note(format!("shape {:?}", self.array.shape))
    }

    pub(super) fn grid(&self, choice: &Choice) -> Result<Grid> {
        let [.., rows, columns] = self.lens;
        let [lon, lat, lon_step, lat_step] = match choice.spacing {
            None => return Err(BadOption.because("an array needs --grid for its coordinates")),
            Some(Spacing::Regular(numbers)) => numbers,
            Some(Spacing::Global) => {
                let steps = [360.0 / columns as f64, 180.0 / rows as f64];
                [
                    steps[0] / 2.0 - 180.0,
                    steps[1] / 2.0 - 90.0,
                    steps[0],
                    steps[1],
                ]
            }
        };
        let axis =
            |first: f64, step: f64, len| (0..len).map(|nth| first + step * nth as f64).collect();
        Ok(Grid {
            lons: axis(lon, lon_step, columns),
            lats: axis(lat, lat_step, rows),
            rows,
            columns,
        })
    }

    /// The variables that are named share its layers evenly.
    pub(super) fn variables(&self, choice: &Choice) -> Result<Vec<Variable>> {
        let (layers, count) = (self.lens[1], choice.variables.len().max(1));
        if layers % count != 0 {
            return Err(BadOption.because(format!(
                "the {count} variables of --variable cannot share {layers} layers evenly"
            )));
        }
        let (levels, depths) = (
            layers / count,
            if layers == count {
                vec![0.0]
            } else {
                Vec::new()
            },
        );
        Ok(Vec::from_iter((0..count).map(|nth| Variable {
            name: choice.variables.get(nth).cloned(),
            levels,
            depths: depths.clone(),
            ..Variable::default()
        })))
    }

    pub(super) fn member<F>(
        &self,
        member: usize,
        rows: Range<usize>,
        nearest: fn(f64) -> F,
    ) -> Result<Vec<F>> {
        let [_, layers, all_rows, columns] = self.lens;
        let (len, mut values) = (rows.len() * columns, Vec::new());
        for first in
            (0..layers).map(|layer| ((member * layers + layer) * all_rows + rows.start) * columns)
        {
            let Some((path, header, element, start)) = &self.stored else {
                values.extend((first..first + len).map(|at| nearest(self.array.values.get(at))));
                continue;
            };
            let (mut file, mut bytes) = (
                File::open(path)?,
                vec![0; len * element.size_field() as usize],
            );
            file.seek(SeekFrom::Start(start + first as u64 * element.size_field()))?;
            file.read_exact(&mut bytes)?;
            values.extend(
                array::decoded(header, element, bytes)?
                    .values
                    .to_f64()
                    .into_iter()
                    .map(nearest),
            );
        }
        Ok(values)
    }

    pub(super) fn check_like(&self, first: &Self) -> Result<()> {
        match self.lens == first.lens {
            true => Ok(()),
            false => Err(Malformed.because(format!(
                "the shape is {:?}, and that of the first member is {:?}",
                self.array.shape, first.array.shape
            ))),
        }
    }
}

impl FromStr for Spacing {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let numbers: Option<Vec<_>> = text
            .split(',')
            .map(|number| number.trim().parse().ok())
            .collect();
        match numbers.and_then(|numbers| numbers.try_into().ok()) {
            Some(numbers) => Ok(Self::Regular(numbers)),
            None if text.eq_ignore_ascii_case("global") => Ok(Self::Global),
            None => Err(BadOption.because("give global, or the first longitude and latitude and their steps: LON,LAT,DLON,DLAT")),
        }
    }
}
