//! A solution, and how it was found.

use super::Method;
use gridstep_core::Report;
use std::fmt;

/// A choice of items that fit.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Solution<N = u64> {
    /// The sum of the chosen items' profits.
    pub value: N,
    /// The sum of their weights.
    pub weight: N,
    /// Their indices, ascending.
    pub items: Vec<usize>,
    /// How many are taken of each of [`items`](Self::items).
    pub counts: Vec<u64>,
    /// Whether the value is the optimum. It is unless there was a [time limit](super::Options::time_limit).
    pub status: Status,
    /// No solution has a greater value.
    pub bound: N,
    /// The methods that were tried.
    pub explanation: Explanation,
    /// How the device ran. It counts no launches if the presolve left nothing to decide.
    pub report: Report,
}

/// How good a solution is known to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// Its value is its bound.
    Optimal,
    /// It is the best that was found before time or memory ran out.
    Feasible,
}

/// What the presolve left open, and what each method did. It displays as a line for each.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Explanation {
    /// The problem's items.
    pub items: usize,
    /// Those that the device got. Copies of an item count as a few bundles.
    pub open_items: usize,
    /// In the order in which they ended.
    pub attempts: Vec<Attempt>,
}

/// The work of one method.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Attempt {
    /// Which. A dense row that uses both of its methods counts as the pipeline.
    pub method: Method,
    /// The states of all its lists, or the cells of all its rows.
    pub work: u64,
    /// Those of the longest.
    pub longest: u64,
    /// Why it ended.
    pub ending: Ending,
}

/// Why a method ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ending {
    /// It left no better solution, or found one that meets the bound.
    Proved,
    /// Another method did that.
    Overtaken,
    /// A better solution let the presolve fix half of its items.
    Restarted,
    /// The dense row was predicted to be faster.
    DenserThanRow,
    /// Its lists did not fit.
    OutOfMemory,
    /// The time limit came.
    OutOfTime,
}

impl fmt::Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Optimal => "optimal",
            Self::Feasible => "feasible",
        })
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "presolve: {} items, {} left open",
            self.items, self.open_items
        )?;
        (self.attempts.iter()).try_for_each(|attempt| write!(formatter, "\n{attempt}"))
    }
}

impl fmt::Display for Attempt {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            method,
            work,
            longest,
            ..
        } = self;
        let units = if method.is_dense() {
            "cells in rows"
        } else {
            "states in lists"
        };
        let ending = match self.ending {
            Ending::Proved => "proved the optimum",
            Ending::Overtaken => "another method ended first",
            Ending::Restarted => "started again on fewer items",
            Ending::DenserThanRow => "the dense row was predicted to be faster",
            Ending::OutOfMemory => "ran out of memory",
            Ending::OutOfTime => "ran out of time",
        };
        write!(
            formatter,
            "{method}: {work} {units} of up to {longest}; {ending}"
        )
    }
}
