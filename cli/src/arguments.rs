//! The command line.

use crate::common::Common;
use crate::{
    align, assimilate, balance, fft, graph, knapsack, order, schedule, selftest, tridiagonal,
};
use clap::{Parser, Subcommand};

/// Algorithms on a grid-wide barrier, for CUDA, wgpu and the CPU.
#[derive(Parser)]
#[command(name = "gridstep", version)]
pub(crate) struct Arguments {
    #[command(flatten)]
    pub(crate) common: Common,
    #[command(subcommand)]
    pub(crate) command: Command,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Lists the devices, and says why a backend has none
    #[command(after_help = "Example:\n  gridstep devices")]
    Devices,
    /// Stresses the barrier on a device, and times it
    Selftest(selftest::Arguments),
    /// Solves knapsack problems and subset sums exactly
    Knapsack(knapsack::Arguments),
    /// Solves tridiagonal and block tridiagonal systems
    Tridiagonal(tridiagonal::Arguments),
    /// Solves systems with up to four bands on each side of the diagonal
    Banded(tridiagonal::BandedArguments),
    /// Finds the k largest values of each row
    Topk(order::TopkArguments),
    /// Sorts each row
    Sort(order::SortArguments),
    /// Finds a minimum spanning forest of a graph
    Mst(graph::mst::Arguments),
    /// Finds the shortest paths between all pairs of vertices
    Apsp(graph::apsp::Arguments),
    /// Finds the shortest paths from one vertex, or from the nearest of several
    Sssp(graph::sssp::Arguments),
    /// Aligns every query with every target, or finds each query's best hits
    Align(align::Arguments),
    /// Takes the Fourier transform of an array
    Fft(fft::Arguments),
    /// Splits a sequence of costs into contiguous parts whose largest is least
    Balance(balance::Arguments),
    /// Corrects an ocean ensemble by observations
    Assimilate(Box<assimilate::Arguments>),
    /// Places tasks on unlike machines, for time or for energy
    Schedule(schedule::Arguments),
}
