//! A crew's state in device memory.

use super::crew::Crew;
use super::layout::Layout;
use super::window::FIELDS;
use super::{Scores, Words};
use gridstep_core::Grid;
use gridstep_core::prelude::*;

/// A lane's next word. Those of a block's lanes alternate.
#[derive(CubeType)]
struct Place {
    at: usize,
    #[cube(comptime)]
    layout: Layout,
}

#[cube]
impl Place {
    fn new<G: Grid>(block: u32, #[comptime] layout: Layout) -> Place {
        let at = block as usize * comptime!(layout.lanes * layout.saved_words()) + G::lane();
        Place { at, layout }
    }

    fn next(&mut self) -> usize {
        self.at += comptime!(self.layout.lanes);
        self.at - comptime!(self.layout.lanes)
    }

    fn read(&mut self, saved: &[u32]) -> Words {
        let mut words = Words::new(0);
        #[unroll]
        for seat in 0..comptime!(self.layout.width) {
            words.insert(seat, saved[self.next()]);
        }
        words
    }

    fn write(&mut self, saved: &mut [u32], words: Words) {
        #[unroll]
        for seat in 0..comptime!(self.layout.width) {
            let at = self.next();
            saved[at] = words.extract(seat);
        }
    }

    fn write_one(&mut self, saved: &mut [u32], word: u32) {
        let at = self.next();
        saved[at] = word;
    }
}

#[cube]
pub(super) fn load<G: Grid>(saved: &[u32], crew: &mut Crew, block: u32) {
    let layout = comptime!(crew.layout);
    let mut place = Place::new::<G>(block, layout);
    crew.task = saved[place.next()];
    crew.row = saved[place.next()] as i32;
    crew.turn = saved[place.next()] as i32;
    crew.seats.corner = Scores::cast_from(place.read(saved));
    crew.seats.best = place.read(saved);
    crew.seats.best_column = place.read(saved);
    #[unroll(layout.lanes > 1)]
    for row in 0..layout.rows {
        crew.seats.codes[row] = place.read(saved);
        crew.seats.opened[row] = Scores::cast_from(place.read(saved));
        crew.seats.across[row] = Scores::cast_from(place.read(saved));
    }
    for own in 0..layout.width {
        let nth = crew.window.seat + own;
        #[unroll]
        for field in 0..FIELDS {
            crew.window
                .set(field, 0usize, nth, saved[place.next()] as i32);
        }
    }
}

#[cube]
pub(super) fn save<G: Grid>(saved: &mut [u32], crew: &Crew, block: u32) {
    let layout = comptime!(crew.layout);
    let mut place = Place::new::<G>(block, layout);
    place.write_one(saved, crew.task);
    place.write_one(saved, crew.row as u32);
    place.write_one(saved, crew.turn as u32);
    place.write(saved, Words::cast_from(crew.seats.corner));
    place.write(saved, crew.seats.best);
    place.write(saved, crew.seats.best_column);
    #[unroll(layout.lanes > 1)]
    for row in 0..layout.rows {
        place.write(saved, crew.seats.codes[row]);
        place.write(saved, Words::cast_from(crew.seats.opened[row]));
        place.write(saved, Words::cast_from(crew.seats.across[row]));
    }
    for own in 0..layout.width {
        #[unroll]
        for field in 0..FIELDS {
            place.write_one(
                saved,
                crew.window.get(field, 0usize, crew.window.seat + own) as u32,
            );
        }
    }
}
