//! A group's state in device memory.

use super::layout::Layout;
use super::wavefront::Wavefront;
use super::window::FIELDS;
use super::{Scores, Words};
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
        for segment in 0..comptime!(self.layout.width) {
            words.insert(segment, saved[self.next()]);
        }
        words
    }

    fn write(&mut self, saved: &mut [u32], words: Words) {
        #[unroll]
        for segment in 0..comptime!(self.layout.width) {
            let at = self.next();
            saved[at] = words.extract(segment);
        }
    }

    fn write_one(&mut self, saved: &mut [u32], word: u32) {
        let at = self.next();
        saved[at] = word;
    }
}

#[cube]
pub(super) fn load<G: Grid>(saved: &[u32], wave: &mut Wavefront, block: u32) {
    let layout = comptime!(wave.layout);
    let mut place = Place::new::<G>(block, layout);
    wave.task = saved[place.next()];
    wave.row = saved[place.next()] as i32;
    wave.turn = saved[place.next()] as i32;
    wave.segments.corner = Scores::cast_from(place.read(saved));
    wave.segments.best = place.read(saved);
    wave.segments.best_column = place.read(saved);
    #[unroll(layout.unrolls)]
    for row in 0..layout.rows {
        wave.segments.codes[row] = place.read(saved);
        wave.segments.opened[row] = Scores::cast_from(place.read(saved));
        wave.segments.across[row] = Scores::cast_from(place.read(saved));
    }
    for own in 0..layout.width {
        let nth = wave.window.segment + own;
        #[unroll]
        for field in 0..FIELDS {
            let word = saved[place.next()];
            wave.window.set(field, 0usize, nth, word as i32);
        }
    }
}

#[cube]
pub(super) fn save<G: Grid>(saved: &mut [u32], wave: &Wavefront, block: u32) {
    let layout = comptime!(wave.layout);
    let mut place = Place::new::<G>(block, layout);
    place.write_one(saved, wave.task);
    place.write_one(saved, wave.row as u32);
    place.write_one(saved, wave.turn as u32);
    place.write(saved, Words::cast_from(wave.segments.corner));
    place.write(saved, wave.segments.best);
    place.write(saved, wave.segments.best_column);
    #[unroll(layout.unrolls)]
    for row in 0..layout.rows {
        place.write(saved, wave.segments.codes[row]);
        place.write(saved, Words::cast_from(wave.segments.opened[row]));
        place.write(saved, Words::cast_from(wave.segments.across[row]));
    }
    for own in 0..layout.width {
        #[unroll]
        for field in 0..FIELDS {
            let word = wave.window.get(field, 0usize, wave.window.segment + own);
            place.write_one(saved, word as u32);
        }
    }
}
