//! A block's tile: how it is loaded and saved, and how it gets its ghosts.
//!
//! After each phase a block writes the two faces of its tile across each axis, as thick as the ghosts. Before
//! the next, it reads its neighbours'. A face is read past its tile's ends along the earlier axes, which gives the
//! corners and keeps rows whole.

use super::layout::{Layout, Span, local_index, row_major};
use super::sweep::Sweep;
use super::{Cell, HostField};
use gridstep_core::element::Number;
use gridstep_core::prelude::*;
use gridstep_core::{ArgsOf, Argument, Error, Resident, Rule, StepExpand, Supplied, check_length};
use std::marker::PhantomData;

const ONE_LOOP: Rule = Rule::new(
    "it went over a field's cells twice in a phase: use one loop, and choose in it by `cell.step()`",
);

#[doc(hidden)]
#[arguments]
pub struct FieldMemory<T: Numeric> {
    values: &mut [T],
    #[scratch]
    faces: &mut [T],
    steps: u32,
    #[comptime]
    layout: Layout,
}

/// A `#[resident]` parameter of a program, for which the job has a [`FieldPlan::over`](super::FieldPlan::over).
#[derive(CubeType)]
pub struct Field<T: Numeric> {
    values: Box<[T]>,
    faces: Box<[T]>,
    pub(super) local: Box<[T]>,
    steps: u32,
    /// In rows, the start of the newer copy.
    newer: usize,
    has_stepped: bool,
    #[cube(comptime)]
    pub(super) layout: Layout,
}

impl<T: Numeric> Field<T> {
    /// This lane's cells in each step of this phase, for a `for` loop. All lanes must reach that loop, once in
    /// a phase, and it cannot `break`.
    pub fn cells<G: Grid>(&mut self, _at: &Step) -> impl Iterator<Item = Cell<T>> + use<G, T> {
        std::iter::empty()
    }
}

#[doc(hidden)]
impl<T: Numeric> FieldExpand<T> {
    pub fn __expand_cells_method<G: Grid>(&mut self, _: &Scope, at: &StepExpand) -> Sweep<G, T> {
        Sweep {
            field: (*self).clone_unchecked(),
            at: (*at).clone_unchecked(),
            grid: PhantomData,
        }
    }
}

#[cube]
impl<T: Numeric> Field<T> {
    /// The first of this phase's steps, and their end.
    pub(super) fn take_steps(&mut self, at: &Step) -> (u32, u32) {
        if self.has_stepped {
            at.fail(ONE_LOOP);
        }
        self.has_stepped = true;
        let each = comptime!(self.layout.steps);
        let first = min(max(at.phase, 1u32) - 1, self.steps / each) * each;
        let is_over = at.phase == 0 || at.phase - 1 > self.steps / each;
        (
            first,
            first + select(is_over, 0u32, min(self.steps - first, each)),
        )
    }

    /// The starts of the copy that a step reads, and of the one that it writes.
    pub(super) fn swap_copies(&mut self) -> (usize, usize) {
        let older = self.newer;
        self.newer = comptime!(self.layout.region()).runtime() - older;
        (older, self.newer)
    }

    /// Fixed cells are never written again, so they go to both copies.
    fn put(&mut self, index: usize, value: T, #[comptime] component: usize) {
        let start = comptime!(self.layout.component_start(component));
        self.local[index + start] = value;
        if comptime!(self.layout.has_rows) {
            self.local[index + comptime!(start + self.layout.region())] = value;
        }
    }

    fn newest(&self, index: usize, #[comptime] component: usize) -> T {
        self.local[index + self.newer + comptime!(self.layout.component_start(component))]
    }

    /// Reads the ghosts across an axis, or writes the faces there.
    fn exchange<G: Grid>(
        &mut self,
        at: &Step,
        #[comptime] axis: usize,
        #[comptime] component: usize,
        #[comptime] reads: bool,
    ) {
        let layout = comptime!(self.layout);
        let z = Crossing::new(at, 0usize, axis, reads, layout);
        let y = Crossing::new(at, 1usize, axis, reads, layout);
        let x = Crossing::new(at, 2usize, axis, reads, layout);
        let half = ((at.phase + comptime!(u32::from(reads))) % 2) as usize;
        let start = (half * comptime!(layout.components) + component)
            * comptime!(layout.faces_before(3))
            + comptime!(layout.faces_before(axis));
        // Both sides in one loop take one trip to memory.
        for (layer_and_side, row, column) in
            at.alone().share_3d::<G>(0..2 * z.len, 0..y.len, 0..x.len)
        {
            let side = layer_and_side % 2;
            let (local_z, face_z) = z.place(layer_and_side / 2, side);
            let (local_y, face_y) = y.place(row, side);
            let (local_x, face_x) = x.place(column, side);
            let local = local_index(local_z, local_y, local_x, layout);
            let face = start + row_major(face_z, face_y, face_x, comptime!(layout.face_lens(axis)));
            if comptime!(reads) {
                self.put(local, self.faces[face], component);
            } else {
                self.faces[face] = self.newest(local, component);
            }
        }
    }

    fn exchange_all<G: Grid>(&mut self, at: &Step, #[comptime] reads: bool) {
        let layout = comptime!(self.layout);
        #[unroll]
        for component in 0..layout.components {
            #[unroll]
            for axis in 0..3usize {
                if comptime!(layout.axes[axis].ghosts > 0) {
                    self.exchange::<G>(at, axis, component, reads);
                }
            }
        }
    }
}

/// One axis of a pair of faces.
#[derive(CubeType)]
struct Crossing {
    span: Span,
    len: usize,
    #[cube(comptime)]
    ghosts: usize,
    #[cube(comptime)]
    tiles: usize,
    #[cube(comptime)]
    is_across: bool,
    #[cube(comptime)]
    has_corners: bool,
    #[cube(comptime)]
    reads: bool,
}

#[cube]
impl Crossing {
    fn new(
        at: &Step,
        #[comptime] axis: usize,
        #[comptime] across: usize,
        #[comptime] reads: bool,
        #[comptime] layout: Layout,
    ) -> Crossing {
        let (span, ghosts) = (
            Span::of(at, axis, layout),
            comptime!(layout.axes[axis].ghosts),
        );
        let (is_across, has_corners) = comptime!((axis == across, reads && axis < across));
        let mut len = span.len + comptime!(2 * ghosts * usize::from(has_corners));
        if comptime!(is_across) {
            len = comptime!(ghosts).runtime();
        }
        Crossing {
            span,
            len,
            ghosts,
            tiles: comptime!(layout.axes[axis].tiles),
            is_across,
            has_corners,
            reads,
        }
    }

    /// The `nth` coordinate in the region, and in the array of faces. `side` is 0 at the tile's start and 1 at its end.
    fn place(&self, nth: usize, side: usize) -> (usize, usize) {
        let ghosts = comptime!(self.ghosts);
        let (ring, own) = (
            comptime!(2 * ghosts * self.tiles),
            self.span.tile * comptime!(2 * ghosts),
        );
        if comptime!(self.is_across && self.reads) {
            let theirs = (own + comptime!(ring - ghosts) + side * comptime!(3 * ghosts)) % ring;
            (side * (self.span.len + ghosts) + nth, theirs + nth)
        } else if comptime!(self.is_across) {
            (
                side * (self.span.len - ghosts) + nth + ghosts,
                own + side * ghosts + nth,
            )
        } else if comptime!(self.has_corners) {
            (nth, self.span.wrapped(nth))
        } else {
            (nth + ghosts, self.span.start + nth)
        }
    }
}

/// Where a tile's cell is in the buffer and in local memory.
#[cube]
fn places(at: &Step, cell: (usize, usize, usize), #[comptime] layout: Layout) -> (usize, usize) {
    let (z, y, x) = (
        Span::of(at, 0usize, layout),
        Span::of(at, 1usize, layout),
        Span::of(at, 2usize, layout),
    );
    let (lens, ghosts) = comptime!((
        layout.axes.map(|axis| axis.len),
        layout.axes.map(|axis| axis.ghosts)
    ));
    let (layer, row, column) = cell;
    (
        row_major(z.start + layer, y.start + row, x.start + column, lens),
        local_index(
            layer + comptime!(ghosts[0]),
            row + comptime!(ghosts[1]),
            column + comptime!(ghosts[2]),
            layout,
        ),
    )
}

#[cube]
fn tile_lens(at: &Step, #[comptime] layout: Layout) -> (usize, usize, usize) {
    let (z, y, x) = (
        Span::of(at, 0usize, layout),
        Span::of(at, 1usize, layout),
        Span::of(at, 2usize, layout),
    );
    (z.len, y.len, x.len)
}

impl<T: Number> Supplied for Field<T> {
    type Args = FieldMemory<T>;
    type Host<'a> = HostField<'a, T>;

    fn bind(host: &HostField<'_, T>, bind: &mut Binder) -> ArgsOf<FieldMemory<T>> {
        ONE_LOOP.declare();
        let (layout, mut values) = (host.plan.layout, host.values.device_buffer().clone());
        bind.require(check_length(
            "field",
            values.len(),
            layout.cells() * layout.components,
        ));
        let (found, planned) = (bind.shape(), host.plan.shape());
        let sizes = |shape: Shape| (shape.lanes, shape.phases, shape.layout());
        if sizes(found) != sizes(planned) {
            let text =
                "the job's shape does not suit its field: use the `shape()` of the field's plan";
            bind.require(Err(Error::Misuse(text.into())));
        }
        if let Coupling::Left { .. } = found.coupling {
            bind.require(found.check_full_barrier("a field"));
        }
        let memory = HostFieldMemory {
            values: &mut values,
            faces: layout.faces_len(),
            steps: host.plan.steps,
            layout,
        };
        FieldMemory::bind(&memory, bind)
    }
}

#[cube]
impl<T: Number> Resident for Field<T> {
    fn declare<G: Grid>(args: &FieldMemory<T>, #[comptime] _nth: usize) -> Field<T> {
        let (layout, lanes) = (comptime!(args.layout), G::lanes());
        let mut local = G::local::<T>(comptime!(layout.local_len()));
        // Patches beyond the region are computed too, and must not read memory that was never written.
        if comptime!(!layout.has_rows) {
            for index in range_stepped(G::lane(), comptime!(layout.local_len()), lanes) {
                local[index] = T::from_int(0);
            }
            G::block_sync();
        }
        Field::<T> {
            // SAFETY: a kernel's arguments live as long as the kernel, and only this field uses these.
            values: unsafe { args.values.as_boxed_unchecked() },
            // SAFETY: the same.
            faces: unsafe { args.faces.as_boxed_unchecked() },
            local,
            steps: args.steps,
            newer: 0usize,
            has_stepped: false,
            layout,
        }
    }

    fn load<G: Grid>(this: &mut Field<T>, at: &Step) {
        let layout = comptime!(this.layout);
        let (layers, rows, columns) = tile_lens(at, layout);
        if comptime!(layout.has_rows) {
            this.newer = 0usize;
        }
        #[unroll]
        for component in 0..layout.components {
            for cell in at.alone().share_3d::<G>(0..layers, 0..rows, 0..columns) {
                let (index, local) = places(at, cell, layout);
                this.put(
                    local,
                    this.values[index + comptime!(component * layout.cells())],
                    component,
                );
            }
        }
    }

    fn open<G: Grid>(this: &mut Field<T>, at: &Step) {
        if at.phase > 0 {
            this.exchange_all::<G>(at, true);
        }
    }

    fn begin<G: Grid>(this: &mut Field<T>, _at: &Step) {
        this.has_stepped = false;
    }

    fn end<G: Grid>(this: &mut Field<T>, at: &Step) {
        this.exchange_all::<G>(at, false);
    }

    fn close<G: Grid>(_this: &mut Field<T>, at: &mut Step) {
        if at.phase == 0 {
            at.hold_open();
        }
    }

    fn save<G: Grid>(this: &Field<T>, args: &mut FieldMemory<T>, at: &Step) {
        let layout = comptime!(this.layout);
        let (layers, rows, columns) = tile_lens(at, layout);
        if at.phase > 0 {
            #[unroll]
            for component in 0..layout.components {
                for cell in at.alone().share_3d::<G>(0..layers, 0..rows, 0..columns) {
                    let (index, local) = places(at, cell, layout);
                    args.values[index + comptime!(component * layout.cells())] =
                        this.newest(local, component);
                }
            }
        }
    }
}
