//! The edges of a format that numbers its vertices, and announces how many it has.

use super::{Graph, MAX_VERTICES, Vertices, Weights};
use crate::ErrorKind::{Malformed, TooLarge};
use crate::Result;
use crate::number::{Exact, Series, Style};
use crate::table::{Lines, Record};

/// What a line announces.
#[derive(Clone, Copy)]
pub(super) struct Size {
    pub(super) line: u64,
    pub(super) vertices: usize,
    pub(super) edges: usize,
}

impl Size {
    /// From the columns of the vertices and of the edges.
    pub(super) fn of(row: &Record, [vertices, edges]: [usize; 2]) -> Result<Self> {
        let vertices = row.whole(vertices, "number of vertices")?;
        if vertices > MAX_VERTICES {
            return Err(TooLarge.at(
                row.line,
                format!("there are {vertices} vertices, and the limit is {MAX_VERTICES}"),
            ));
        }
        Ok(Self {
            line: row.line,
            vertices,
            edges: row.whole(edges, "number of edges")?,
        })
    }

    pub(super) fn check_edges(self, listed: usize) -> Result<()> {
        match listed == self.edges {
            true => Ok(()),
            false => Err(Malformed.at(
                self.line,
                format!(
                    "{} edges are announced, and the file has {listed}",
                    self.edges
                ),
            )),
        }
    }
}

pub(super) struct Edges {
    pub(super) ends: Vec<[u32; 2]>,
    weights: Series<Exact>,
    pub(super) lines: Lines,
}

impl Edges {
    pub(super) fn new() -> Self {
        Self {
            ends: Vec::new(),
            weights: Series::new("weight"),
            lines: Lines::default(),
        }
    }

    /// Adds the edge that starts in this column.
    pub(super) fn push_row(&mut self, row: &Record, column: usize, has_weight: bool) -> Result<()> {
        let ends = [
            row.whole(column, "vertex")?,
            row.whole(column + 1, "vertex")?,
        ];
        self.push(ends, has_weight.then(|| row.cell(column + 2)), row.line)
    }

    pub(super) fn push(&mut self, ends: [u32; 2], weight: Option<&str>, line: u64) -> Result<()> {
        self.ends.push(ends);
        self.lines.push(line);
        self.weights.push(weight.unwrap_or("1"), line)
    }

    /// The lowest id: 1, unless there is a 0 and no vertex of the announced number, as some programs write.
    pub(super) fn first_id(&self, size: Size) -> u32 {
        let ids = self.ends.as_flattened();
        u32::from(!ids.contains(&0) || ids.contains(&(size.vertices as u32)))
    }

    /// A graph of all the announced vertices, which start at `first`.
    pub(super) fn within(
        mut self,
        size: Size,
        first: u32,
        is_directed: bool,
        style: Style,
    ) -> Result<Graph> {
        let ids = first..first + size.vertices as u32;
        self.lines.check(&self.ends, |ends| {
            let id = ends.iter().find(|id| !ids.contains(id))?;
            Some(format!(
                "there is no vertex {id}: line {} announces {first} to {}",
                size.line,
                i64::from(ids.end) - 1
            ))
        })?;
        (self.ends.as_flattened_mut().iter_mut()).for_each(|id| *id -= first);
        self.into_graph(
            Vertices::Range {
                first: first.into(),
                count: size.vertices,
            },
            is_directed,
            style,
        )
    }

    /// A graph of the vertices that occur. `name` takes which end it is, and its number.
    pub(super) fn among_found(
        mut self,
        name: impl Fn(usize, u32) -> String,
        is_directed: bool,
        style: Style,
    ) -> Result<Graph> {
        let mut ids = crate::table::Ids::default();
        for ends in &mut self.ends {
            *ends = [0, 1].map(|side| ids.place(&name(side, ends[side])));
        }
        let vertices = Vertices::of(ids.iter(), &mut self.ends);
        self.into_graph(vertices, is_directed, style)
    }

    fn into_graph(self, vertices: Vertices, is_directed: bool, style: Style) -> Result<Graph> {
        let weights = Weights::of(self.weights.finish(style)?.into_values(), &self.lines)?;
        Ok(Graph {
            vertices,
            ends: self.ends,
            weights,
            is_directed,
        })
    }
}
