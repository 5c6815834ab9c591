//! The files of an analysis. The first rank writes them, and fetches one field at a time from the others.

use super::inputs::Inputs;
use super::{Number, Request, tables};
use crate::error::{Error, Result};
use crate::output::{Contents, Kind, Outputs, Table, Wanted, write_npy};
use gridstep::ocean::{Assimilation, Band, Field, Map};
use gridstep::ranks::Ranks;
use gridstep_io::ocean::date_of;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

const ANALYSES: &[Kind] = &[
    Kind::Text,
    Kind::Csv,
    Kind::Tsv,
    Kind::Json,
    Kind::Npy,
    Kind::Netcdf,
];
const TABLES: &[Kind] = &[Kind::Csv, Kind::Tsv, Kind::Json, Kind::Text];
const SUMMARIES: [Field; 3] = [Field::Mean, Field::Spread, Field::Increment];
/// The outputs that come before the members.
const SINGLE_FILES: usize = 5;
/// In place of the number of a field: no more are needed.
const DONE: usize = usize::MAX;

/// The summaries are numbered first, and then the members.
fn field_of(number: usize) -> Field {
    SUMMARIES
        .get(number)
        .copied()
        .unwrap_or_else(|| Field::Member(number - SUMMARIES.len()))
}

/// The first rank's number.
fn announce(ranks: &dyn Ranks, number: usize) -> usize {
    let mut bytes = number.to_ne_bytes();
    ranks.broadcast(0, &mut bytes);
    usize::from_ne_bytes(bytes)
}

/// What the other ranks do while the first writes.
pub(super) fn serve<F: Number>(ranks: &dyn Ranks, analysis: &Assimilation<F>) {
    let numbers = std::iter::repeat_with(|| announce(ranks, DONE)).take_while(|&own| own != DONE);
    numbers.for_each(|number| drop(analysis.field(field_of(number))));
}

impl Request<'_> {
    /// Fails before any work if a file cannot be written, or is an input that was not meant.
    pub(super) fn outputs(&self, inputs: &Inputs) -> Result<Outputs> {
        let (arguments, members) = (self.arguments, self.member_paths()?);
        let own: &[Kind] = if inputs.ensemble.array_shape().is_some() {
            &[Kind::Npy]
        } else {
            &[Kind::Netcdf]
        };
        let wanted: [_; SINGLE_FILES] = [
            Wanted("--output", self.common.output.as_deref(), ANALYSES),
            Wanted(
                "--output-observations",
                arguments.output_observations.as_deref(),
                TABLES,
            ),
            Wanted(
                "--output-statistics",
                arguments.output_statistics.as_deref(),
                TABLES,
            ),
            Wanted(
                "--output-fields",
                arguments.output_fields.as_deref(),
                &[Kind::Netcdf],
            ),
            Wanted(
                "--output-map",
                arguments.output_map.as_deref(),
                &[Kind::Png],
            ),
        ];
        let option = if arguments.in_place {
            "--in-place"
        } else {
            "--output-members"
        };
        let outputs = Outputs::of(
            self.common,
            wanted
                .into_iter()
                .chain(members.iter().map(|path| Wanted(option, Some(path), own))),
        )?;
        if (outputs.kind() == Some(Kind::Netcdf) || arguments.output_fields.is_some())
            && !cfg!(feature = "netcdf")
        {
            return Err(Error::Usage(
                "NetCDF needs a build with the netcdf feature".into(),
            ));
        }
        let others = Vec::from_iter(
            arguments
                .observations
                .iter()
                .chain(&arguments.grid_file)
                .map(PathBuf::as_path),
        );
        let ensemble = Vec::from_iter(arguments.ensemble.iter().map(PathBuf::as_path));
        for nth in 0..SINGLE_FILES + members.len() {
            // The analysis may take the ensemble's place only in the same form.
            let is_same_form = nth == 0 && ensemble.len() == 1 && outputs.kind() == Some(own[0]);
            let may_replace = is_same_form || (arguments.in_place && nth >= SINGLE_FILES);
            outputs.spare(nth, &others)?;
            let spared = outputs.spare(nth, if may_replace { &[] } else { &ensemble });
            spared.map_err(|error| match nth.checked_sub(SINGLE_FILES) {
                Some(member) => Error::in_file(&members[member], "this is an input; give --output-members another folder, or replace it with --in-place"),
                None => error,
            })?;
        }
        self.map_variable(inputs).map(|_| outputs)
    }

    /// Members in folders of their own get such folders again.
    fn member_paths(&self) -> Result<Vec<PathBuf>> {
        let (paths, folder) = (
            &self.arguments.ensemble,
            self.arguments.output_members.as_ref(),
        );
        if (folder.is_some() || self.arguments.in_place) && !paths.iter().all(|own| own.is_file()) {
            return Err(Error::Usage(
                "--output-members and --in-place need members that are files".into(),
            ));
        }
        let Some(folder) = folder else {
            return Ok(if self.arguments.in_place {
                paths.clone()
            } else {
                Vec::new()
            });
        };
        let failure = |path: &Path, cause| Error::File {
            path: path.into(),
            cause,
        };
        let whole = |path: &PathBuf| {
            let parent = std::path::absolute(path)?
                .with_file_name("")
                .canonicalize()?;
            Ok(parent.join(path.file_name().unwrap_or_default()))
        };
        let paths = paths
            .iter()
            .map(|own| whole(own).map_err(|cause| failure(own, cause)))
            .collect::<Result<Vec<_>>>()?;
        let shared = paths[0]
            .ancestors()
            .skip(1)
            .find(|own| paths.iter().all(|path| path.starts_with(own)));
        let place = |path: &PathBuf| {
            let path = folder.join(PathBuf::from_iter(
                path.iter().skip(shared.map_or(1, |own| own.iter().count())),
            ));
            std::fs::create_dir_all(path.with_file_name(""))
                .map_err(|cause| failure(folder, cause))
                .map(|()| path)
        };
        paths.iter().map(place).collect()
    }

    fn map_variable(&self, inputs: &Inputs) -> Result<usize> {
        let Some(name) = &self.arguments.map_variable else {
            return Ok(0);
        };
        let found = (0..inputs.ensemble.variables.len()).find(|&nth| inputs.name_of(nth) == name);
        found.ok_or_else(|| {
            Error::Usage(format!(
                "--map-variable names {name:?}, which is not analysed"
            ))
        })
    }

    pub(super) fn write<F: Number>(
        &self,
        outputs: &Outputs,
        inputs: &Inputs,
        analysis: &Assimilation<F>,
    ) -> Result<()> {
        let (ensemble, shape) = (&inputs.ensemble, inputs.ensemble.shape());
        let field = |number: usize| analysis.field(field_of(announce(self.ranks, number)));
        let member = |nth: usize| field(SUMMARIES.len() + nth);
        let members = |file: Option<usize>, kind: Option<Kind>, sink: &mut dyn Write| match kind {
            #[cfg(feature = "netcdf")]
            Some(Kind::Netcdf) => through_file(sink, |path| {
                ensemble.write_members(file, &member, F::nearest, path)
            }),
            _ => {
                let all = file.map_or(0..ensemble.members(), |own| ensemble.members_of(own));
                write_npy(
                    sink,
                    all.flat_map(member),
                    file.and(ensemble.array_shape()).unwrap_or(&shape),
                )
            }
        };
        let is_text = outputs
            .kind()
            .is_some_and(|own| ![Kind::Npy, Kind::Netcdf].contains(&own));
        let values =
            Vec::from_iter((0..if is_text { ensemble.members() } else { 0 }).flat_map(member));
        let whole = |sink: &mut dyn Write| {
            members(
                (self.arguments.ensemble.len() == 1 && outputs.kind() == Some(Kind::Netcdf))
                    .then_some(0),
                outputs.kind(),
                sink,
            )
        };

        let dated = inputs
            .observations
            .iter()
            .filter(|_| self.arguments.output_observations.is_some());
        let dates = Vec::from_iter(dated.map(|own| own.time.and_then(date_of).unwrap_or_default()));
        let bands = Band::all(&inputs.observations, &analysis.diagnoses);
        #[cfg(feature = "netcdf")]
        let fields = |sink: &mut dyn Write| {
            through_file(sink, |path| {
                ensemble.write_fields(&["mean", "spread", "increment"], &field, path)
            })
        };
        #[cfg(not(feature = "netcdf"))]
        let fields = |_: &mut dyn Write| Err(io::ErrorKind::Unsupported.into());
        let layer = inputs
            .domain
            .layer_near(self.map_variable(inputs)?, self.arguments.map_depth_m);
        let map = |sink: &mut dyn Write| draw(inputs, &field(2), layer, sink);
        let own = ensemble.array_shape().map_or(Kind::Netcdf, |_| Kind::Npy);
        let files = Vec::from_iter(
            (0..self.arguments.ensemble.len())
                .map(|file| move |sink: &mut dyn Write| members(Some(file), Some(own), sink)),
        );

        let mut contents = vec![
            if is_text {
                Contents::Table(Table::array(&["cell"], &values, &shape))
            } else {
                Contents::Bytes(&whole)
            },
            Contents::Table(tables::observations(inputs, &analysis.diagnoses, &dates)),
            Contents::Table(tables::statistics(inputs, &bands)),
            Contents::Bytes(&fields),
            Contents::Bytes(&map),
        ];
        contents.extend(files.iter().map(|own| Contents::Bytes(own)));
        outputs.write(&contents)?;
        announce(self.ranks, DONE);
        Ok(())
    }
}

/// NetCDF's library writes only to a file.
#[cfg(feature = "netcdf")]
fn through_file(
    sink: &mut dyn Write,
    write: impl FnOnce(&Path) -> gridstep_io::Result<()>,
) -> io::Result<()> {
    let scratch = crate::draft::new()?;
    write(scratch.path()).map_err(io::Error::other)?;
    io::copy(&mut std::fs::File::open(scratch.path())?, sink).map(drop)
}

fn draw<F: Number>(
    inputs: &Inputs,
    increment: &[F],
    layer: usize,
    sink: &mut dyn Write,
) -> io::Result<()> {
    let lattice = inputs.domain.lattice();
    let numbers = Vec::from_iter(
        increment[layer * lattice.cells()..][..lattice.cells()]
            .iter()
            .map(|own| own.widened()),
    );
    let map = Map::new(lattice, &numbers).map_err(io::Error::other)?;
    let mut encoder = png::Encoder::new(sink, map.width as u32, map.height as u32);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(map.pixels.as_flattened())?;
    Ok(writer.finish()?)
}
