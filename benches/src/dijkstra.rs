//! Graphs for searches from one source, and Dijkstra's method to measure them against.

use rand::prelude::*;
use rayon::prelude::*;

/// A graph with random whole weights.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Terrain {
    /// A square lattice of this side without 30% of its edges, in both directions. Like a road network it has 2.8 arcs a
    /// vertex, and shortest paths of thousands of them.
    Roads(u32),
    /// So many vertices, and so many arcs between random ones.
    Random(u32, usize),
}

/// A graph in compressed rows.
#[derive(Debug)]
pub struct Rows {
    /// The start of each vertex's arcs, and the end of all.
    pub offsets: Vec<u32>,
    /// The target and the weight of each.
    pub arcs: Vec<(u32, i32)>,
}

impl Terrain {
    /// Those of the scoreboard.
    pub const LARGE: [Self; 2] = [Self::Roads(2048), Self::Random(1 << 21, 1 << 24)];

    /// Its rows.
    pub fn rows(self) -> Rows {
        let (mut random, mut arcs) = (StdRng::seed_from_u64(5), Vec::new());
        let vertices = match self {
            Self::Roads(side) => {
                for from in 0..side * side {
                    let right = (from % side + 1 < side).then_some(from + 1);
                    for to in right
                        .into_iter()
                        .chain((from / side + 1 < side).then_some(from + side))
                    {
                        let weight = random.random_range(1..=1000);
                        // The first row is a main road, so that vertex 0 is not cut off.
                        if random.random_bool(0.7) || to < side {
                            arcs.extend([(from, to, weight), (to, from, weight)]);
                        }
                    }
                }
                side * side
            }
            Self::Random(vertices, count) => {
                arcs.extend((0..count).map(|_| {
                    let [from, to] = [(); 2].map(|()| random.random_range(0..vertices));
                    (from, to, random.random_range(1..=1000))
                }));
                vertices
            }
        };
        arcs.par_sort_unstable();
        let offset = |vertex| arcs.partition_point(|arc| arc.0 < vertex) as u32;
        Rows {
            offsets: (0..=vertices).into_par_iter().map(offset).collect(),
            arcs: arcs.iter().map(|arc| (arc.1, arc.2)).collect(),
        }
    }
}

/// The distances from a source, with a radix heap, which is faster than a binary one for whole weights.
pub fn dijkstra(rows: &Rows, source: u32, distances: &mut [i32]) {
    distances.fill(i32::MAX);
    distances[source as usize] = 0;
    // An entry's bucket is the highest bit in which its distance differs from the last that was settled.
    let mut buckets: [Vec<(i32, u32)>; 33] = std::array::from_fn(|_| Vec::new());
    let bucket =
        |distance: i32, last: i32| (i32::BITS - (distance ^ last).leading_zeros()) as usize;
    buckets[0].push((0, source));
    loop {
        while let Some((distance, vertex)) = buckets[0].pop() {
            let row =
                rows.offsets[vertex as usize] as usize..rows.offsets[vertex as usize + 1] as usize;
            for &(target, weight) in &rows.arcs[row] {
                let through = distance + weight;
                if through < distances[target as usize] {
                    distances[target as usize] = through;
                    buckets[bucket(through, distance)].push((through, target));
                }
            }
        }
        let Some(lowest) = buckets.iter().position(|own| !own.is_empty()) else {
            return;
        };
        let mut entries = std::mem::take(&mut buckets[lowest]);
        let last = entries.iter().map(|entry| entry.0).min().unwrap_or(0);
        for (distance, vertex) in entries.drain(..) {
            if distance > last || distance == distances[vertex as usize] {
                buckets[bucket(distance, last)].push((distance, vertex));
            }
        }
        buckets[lowest] = entries;
    }
}
