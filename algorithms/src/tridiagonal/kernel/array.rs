//! One of the caller's arrays, which is read and written in packets.

#![allow(clippy::too_many_arguments, reason = "some are fixed at compile time")]

use super::data::{Form, Place};
use super::load::RHS;
use super::magnitude::{is_nonzero, magnitude};
use super::real::{Packet, narrowed, widened};
use super::table::Table;
use super::tile::Tile;
use gridstep_core::Argument;
use gridstep_core::prelude::*;
use std::ops::{Deref, DerefMut};

/// Where an array starts, and its distances along the two axes that number the systems, and between rows.
#[arguments]
pub(crate) struct Strides {
    offset: usize,
    outer: usize,
    inner: usize,
    row: usize,
}

#[arguments]
pub(crate) struct Input {
    packets: &[Packet],
    strides: Strides,
}

#[arguments]
pub(crate) struct Output {
    packets: &mut [Packet],
    strides: Strides,
}

#[cube]
impl Strides {
    fn packet(&self, place: &Place, row: usize, #[comptime] form: Form) -> usize {
        let system = place.outer * self.outer + place.inner * self.inner;
        let stride = if comptime!(form.dense) {
            1usize.runtime()
        } else {
            self.row
        };
        (self.offset + system) / form.width + row / form.width * stride
    }
}

#[cube]
impl Input {
    pub(super) fn read(&self, place: &Place, row: usize, #[comptime] form: Form) -> Packet {
        self.packets[self.strides.packet(place, row, form)]
    }

    pub(super) fn magnitude(&self, place: &Place, row: usize, #[comptime] form: Form) -> u32 {
        row_magnitude(self.read(place, row, form), row, form)
    }
}

#[cube]
impl Output {
    pub(super) fn read(&self, place: &Place, row: usize, #[comptime] form: Form) -> Packet {
        self.packets[self.strides.packet(place, row, form)]
    }

    pub(super) fn magnitude(&self, place: &Place, row: usize, #[comptime] form: Form) -> u32 {
        row_magnitude(self.read(place, row, form), row, form)
    }

    /// Writes the word `RHS` of a slot's records.
    pub(super) fn write(
        &mut self,
        place: &Place,
        first: usize,
        step: usize,
        rows: &Table,
        record: usize,
        #[comptime] tile: Tile,
        #[comptime] form: Form,
    ) {
        let width = comptime!(form.width);
        #[unroll]
        for packet in 0..comptime!(tile.rows / width) {
            let mut values = Packet::empty();
            #[unroll]
            for within in 0..width {
                let at = record + (packet * width + within) * comptime!(tile.each());
                values.insert(within, narrowed(rows.get(RHS, at)));
            }
            let row = first + packet * width * step;
            if place.exists && row < place.rows {
                let at = self.strides.packet(place, row, form);
                self.packets[at] = values;
            }
        }
    }
}

/// The magnitude of one row's value in its packet, which is zero only if that value is.
#[cube]
fn row_magnitude(packet: Packet, row: usize, #[comptime] form: Form) -> u32 {
    let mut found = 0u32;
    #[unroll]
    for within in 0..form.width {
        let value = widened(packet.extract(within));
        let own = max(magnitude(value), is_nonzero(value));
        found = select(row % form.width == within, own, found);
    }
    found
}

/// The right-hand side. Its `Argument` is written by hand, since the host decides whether it is written.
pub(crate) struct Rhs(Output);

pub(crate) enum HostRhs<'a> {
    Given(HostInput<'a>),
    /// See [`Form::has_spare`].
    Spare(HostOutput<'a>),
}

impl Argument for Rhs {
    type Host<'a> = HostRhs<'a>;

    fn bind(host: &HostRhs<'_>, bind: &mut Binder) -> Self::RuntimeArg {
        match host {
            HostRhs::Given(given) => Input::bind(given, bind),
            HostRhs::Spare(spare) => Output::bind(spare, bind),
        }
    }
}

impl CubeType for Rhs {
    type ExpandType = OutputExpand;
}

impl LaunchArg for Rhs {
    type RuntimeArg = <Output as LaunchArg>::RuntimeArg;
    type CompilationArg = <Output as LaunchArg>::CompilationArg;

    fn register(arg: Self::RuntimeArg, launcher: &mut KernelLauncher) -> Self::CompilationArg {
        Output::register(arg, launcher)
    }

    fn expand(arg: &Self::CompilationArg, builder: &mut KernelBuilder) -> OutputExpand {
        Output::expand(arg, builder)
    }
}

impl Deref for Rhs {
    type Target = Output;

    fn deref(&self) -> &Output {
        &self.0
    }
}

impl DerefMut for Rhs {
    fn deref_mut(&mut self) -> &mut Output {
        &mut self.0
    }
}
