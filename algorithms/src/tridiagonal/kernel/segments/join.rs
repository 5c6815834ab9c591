//! The equations of the segments' ends, joined in pairs and solved on the way back.
//!
//! A block takes a run of pieces of some systems. Where a system has several runs, each is a piece of the tier above.
//! A pair's ends replace those of its first piece, and the equation between the two replaces those of its second.

use super::{Edges, Ends, write_edges};
use crate::tridiagonal::kernel::PLANNED;
use crate::tridiagonal::kernel::dense::Workspace;
use crate::tridiagonal::kernel::equation::Equation;
use crate::tridiagonal::kernel::real::{Real, Types};
use crate::tridiagonal::kernel::records::Pieces;
use crate::tridiagonal::kernel::status::Norms;
use crate::tridiagonal::kernel::systems::{Place, Systems};
use crate::tridiagonal::kernel::table::Table;
use gridstep_core::prelude::*;

/// What a launch does with each run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Steps {
    /// Gives the tier above its ends.
    Compose,
    /// From its edges in the tier above, finds those of its pieces.
    Expand,
    /// Both, for a whole system.
    Solve,
    /// Gives the tier above its norms.
    Gather,
    /// Makes a status of a whole system's norms.
    Conclude,
}

#[program(job = Join, bounds = PLANNED)]
pub(crate) struct Args {
    types: Types,
    systems: Systems,
    scratch: &mut [Real],
    workspace: Workspace,
    pieces: Pieces,
    above: Pieces,
    piece_rows: usize,
    /// The binary logarithms of the most pieces of a run, and of the systems that a block takes at a time.
    run_log: usize,
    abreast_log: usize,
    /// Those of the longest system.
    runs: usize,
    #[comptime]
    steps: Steps,
    #[comptime]
    bundle: usize,
}

/// Two neighbouring runs of pieces, by the first piece of each.
#[derive(CubeType)]
struct Pair {
    place: Place,
    left: usize,
    right: usize,
    /// The pieces that the system has.
    pieces: usize,
}

#[cube]
impl Stateless for Args {
    type Args = Args;

    fn step<G: Grid>(args: &mut Args, at: &mut Step) {
        args.workspace.open::<G>(&args.scratch, &*at);
        let steps = comptime!(args.steps);
        let mut records = Table::over(&args.scratch, args.bundle);
        let tiles = (((args.systems.count - 1) >> args.abreast_log) + 1) * args.runs;
        for tile in range_stepped(at.block as usize, tiles, at.blocks as usize) {
            if comptime!(steps != Steps::Expand) {
                for level in 0..args.run_log {
                    for item in range_stepped(G::lane(), items(&*args, level + 1), G::lanes()) {
                        let pair = pair_of(&*args, tile, item, level);
                        if pair.right < pair.pieces {
                            merge(&*args, &mut records, &pair);
                        }
                    }
                    G::storage_sync();
                }
            }
            for item in range_stepped(G::lane(), items(&*args, args.run_log), G::lanes()) {
                let root = pair_of(&*args, tile, item, 0usize);
                if root.left < root.pieces {
                    turn(args, &mut records, &root);
                }
            }
            if comptime!(steps == Steps::Solve || steps == Steps::Expand) {
                for done in 0..args.run_log {
                    G::storage_sync();
                    let level = args.run_log - 1 - done;
                    for item in range_stepped(G::lane(), items(&*args, level + 1), G::lanes()) {
                        let pair = pair_of(&*args, tile, item, level);
                        if pair.right < pair.pieces {
                            split(&*args, &mut records, &pair);
                        }
                    }
                }
            }
        }
    }
}

/// A tile's runs of `2^level` pieces.
#[cube]
fn items(args: &Args, level: usize) -> usize {
    1usize << (args.abreast_log + args.run_log - level)
}

/// A pair of runs of `2^level` pieces.
#[cube]
fn pair_of(args: &Args, tile: usize, item: usize, level: usize) -> Pair {
    let within = item & ((1usize << args.abreast_log) - 1);
    let place = args
        .systems
        .place(((tile / args.runs) << args.abreast_log) + within);
    let left = ((tile % args.runs) << args.run_log) + ((item >> args.abreast_log) << (level + 1));
    Pair {
        left,
        right: left + (1usize << level),
        pieces: select(
            place.exists,
            (place.rows() - 1) / args.piece_rows + 1,
            0usize,
        ),
        place,
    }
}

#[cube]
fn merge(args: &Args, records: &mut Table, pair: &Pair) {
    let (system, bundle) = (pair.place.index, args.bundle);
    if comptime!(args.steps == Steps::Gather || args.steps == Steps::Conclude) {
        let left = args.pieces.norms.at(system, pair.left, bundle);
        let mut norms = Norms::read(&*records, left);
        norms.include(&Norms::read(
            &*records,
            args.pieces.norms.at(system, pair.right, bundle),
        ));
        norms.write(records, left);
    } else {
        let left = args.pieces.ends.at(system, pair.left, bundle);
        let right = args.pieces.ends.at(system, pair.right, bundle);
        let mut norms = Norms::read(&*records, left);
        norms.include(&Norms::read(&*records, right));
        let (both, middle) = Ends::read(&*records, left).joined(&Ends::read(&*records, right));
        norms.include_growth(&middle.growth);
        norms.write(records, left);
        both.write(records, left);
        middle.write(records, right);
    }
}

/// What is done with a whole run, between the way up and the way down.
#[cube]
fn turn(args: &mut Args, records: &mut Table, root: &Pair) {
    let (steps, bundle) = (comptime!(args.steps), comptime!(args.bundle));
    let (system, number) = (root.place.index, root.left >> args.run_log);
    let own_edges = args.pieces.edges.at(system, root.left, bundle);
    if comptime!(steps == Steps::Gather || steps == Steps::Conclude) {
        let norms = Norms::read(&*records, args.pieces.norms.at(system, root.left, bundle));
        if comptime!(steps == Steps::Conclude) {
            let status = norms.status_if_dominant(&args.systems);
            args.systems.set_status(&root.place, status);
        } else {
            norms.write(records, args.above.norms.at(system, number, bundle));
        }
    } else if comptime!(steps == Steps::Expand) {
        let record = args.above.edges.at(system, number, bundle);
        let (norms, edges) = (
            Norms::read(&*records, record),
            Edges::read(&*records, record),
        );
        write_edges(records, own_edges, &norms, &edges.before, &edges.last);
    } else {
        let record = args.pieces.ends.at(system, root.left, bundle);
        let mut norms = Norms::read(&*records, record);
        let whole = Ends::read(&*records, record);
        if comptime!(steps == Steps::Solve) {
            // A system that is not periodic has zeros for the unknowns outside.
            let last = whole.last.closed(&whole.first);
            norms.include_growth(&last.growth);
            write_edges(records, own_edges, &norms, &last.rhs, &last.rhs);
        } else {
            let above = args.above.ends.at(system, number, bundle);
            norms.write(records, above);
            whole.write(records, above);
        }
    }
}

#[cube]
fn split(args: &Args, records: &mut Table, pair: &Pair) {
    let (system, bundle) = (pair.place.index, args.bundle);
    let left = args.pieces.edges.at(system, pair.left, bundle);
    let (norms, both) = (Norms::read(&*records, left), Edges::read(&*records, left));
    let middle = Equation::read(&*records, args.pieces.ends.at(system, pair.right, bundle));
    let between = middle.solve(&both.before, &both.last);
    write_edges(records, left, &norms, &both.before, &between);
    let right = args.pieces.edges.at(system, pair.right, bundle);
    write_edges(records, right, &norms, &between, &both.last);
}
