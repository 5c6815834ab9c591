//! The result of a search.

use super::NO_VERTEX;
use crate::graph::Element;
use gridstep_core::Report;

/// A shortest path to each vertex.
#[derive(Clone, Debug, PartialEq)]
pub struct Paths<D> {
    pub(super) distances: Vec<D>,
    pub(super) predecessors: Option<Vec<u32>>,
    pub(super) report: Report,
}

impl<D: Element> Paths<D> {
    /// The distance of a vertex, unless there is no path or no such vertex.
    pub fn get(&self, to: u32) -> Option<D> {
        let distance = self.distances.get(to as usize).copied();
        distance.filter(|&distance| distance != D::UNREACHABLE)
    }

    /// All of them, with [`Element::UNREACHABLE`] where there is no path.
    pub fn distances(&self) -> &[D] {
        &self.distances
    }

    /// The vertices of a shortest path from its source to `to`, unless there is none or the options left routes out.
    pub fn route(&self, to: u32) -> Option<Vec<u32>> {
        let (_, predecessors) = (self.get(to)?, self.predecessors()?);
        let before =
            |&vertex: &u32| Some(predecessors[vertex as usize]).filter(|&own| own != NO_VERTEX);
        let mut route = Vec::from_iter(std::iter::successors(Some(to), before));
        route.reverse();
        Some(route)
    }

    /// For each vertex, the one before it on its route, or [`NO_VERTEX`].
    pub fn predecessors(&self) -> Option<&[u32]> {
        self.predecessors.as_deref()
    }

    /// How the device ran.
    pub fn report(&self) -> Report {
        self.report
    }

    pub(super) fn widened(narrow: Paths<D::Narrow>) -> Self {
        let wide = |own| match own == D::Narrow::UNREACHABLE {
            true => D::UNREACHABLE,
            false => D::from_narrow(own),
        };
        Self {
            distances: narrow.distances.into_iter().map(wide).collect(),
            predecessors: narrow.predecessors,
            report: narrow.report,
        }
    }
}
