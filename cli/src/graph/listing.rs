//! A graph as a file lists it.

use super::vertices::Vertices;
use crate::error::BadInput;
use crate::table::{Row, Table};
use gridstep::graph::{Error, Graph, Weight};

/// Where the weights come from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Weighing<'a> {
    AsFound,
    Column(&'a str),
    Ones,
}

#[derive(Debug, PartialEq)]
pub(super) struct Listing {
    pub(super) vertices: Vertices,
    pub(super) ends: Vec<[u32; 2]>,
    pub(super) weights: Weights,
    pub(super) is_directed: bool,
}

impl Listing {
    pub(super) fn graph<W: Weight>(
        &self,
        weights: impl Iterator<Item = W>,
    ) -> Result<Graph<W>, Error> {
        let edges = (self.ends.iter().zip(weights)).map(|(&[from, to], weight)| (from, to, weight));
        let graph = Graph::from_edges(self.vertices.count(), edges)?;
        Ok(if self.is_directed {
            graph
        } else {
            graph.undirected()
        })
    }
}

/// Whole numbers stay exact, as long as all are.
#[derive(Debug, PartialEq)]
pub(super) enum Weights {
    Whole(Vec<i64>),
    Real(Vec<f64>),
}

impl Weights {
    pub(super) fn new() -> Self {
        Self::Whole(Vec::new())
    }

    /// Adds the weight in a row's column, or else 1.
    pub(super) fn push(
        &mut self,
        table: &Table,
        row: &Row,
        column: Option<usize>,
    ) -> Result<(), BadInput> {
        if let Self::Whole(weights) = self {
            match column.map_or(Ok(1), |column| table.number(row, column, "weight")) {
                Ok(weight) => weights.push(weight),
                Err(_) => *self = Self::Real(weights.iter().map(|&weight| weight as f64).collect()),
            }
        }
        if let Self::Real(weights) = self {
            let weight = column.map_or(Ok(1.0), |column| table.real(row, column, "weight"))?;
            if weight.is_nan() {
                let cause = format!("the weight of edge {} is NaN", weights.len());
                return Err(BadInput::at(row.line, cause));
            }
            weights.push(weight);
        }
        Ok(())
    }
}
