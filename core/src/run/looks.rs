//! When the host looks at the vote of a program that may need many launches.
//!
//! A look costs a trip to the host. A launch after the program's end leaves at once, and costs about a tenth of that.

/// A program of up to so many launches is never looked at, so that enqueueing it waits for nothing.
const FIRST_CHUNK: u32 = 16;
/// The fewest and the most launches between two looks.
const LEAST_CHUNK: u32 = 4;
const LAST_CHUNK: u32 = 512;

pub(super) struct Looks {
    /// The launches until the next look, and those from there to the one after.
    left: u32,
    chunk: u32,
}

impl Looks {
    /// For a run of at most so many launches. The first look comes where the last run has ended, if that is known.
    pub(super) fn new(most: u32, needed: Option<u32>) -> Self {
        let (left, chunk) = match needed.filter(|_| most > FIRST_CHUNK) {
            Some(LAST_CHUNK..) => (LAST_CHUNK, LAST_CHUNK),
            Some(needed) => (needed.max(1), (needed / 8).max(LEAST_CHUNK)),
            None => (FIRST_CHUNK, FIRST_CHUNK),
        };
        Self { left, chunk }
    }

    /// Counts a launch, and says whether a look follows it.
    pub(super) fn is_due_after_next(&mut self) -> bool {
        self.left -= 1;
        let is_due = self.left == 0;
        if is_due {
            (self.left, self.chunk) = (self.chunk, (2 * self.chunk).min(LAST_CHUNK));
        }
        is_due
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn looks(most: u32, needed: Option<u32>) -> Vec<u32> {
        let mut looks = Looks::new(most, needed);
        (1..most).filter(|_| looks.is_due_after_next()).collect()
    }

    #[test]
    fn a_run_like_the_last_takes_one_look() {
        assert_eq!(looks(200, None), [16, 32, 64, 128]);
        assert_eq!(looks(100, Some(26)), [26, 30, 38, 54, 86]);
        assert_eq!(looks(2000, Some(9000)), [512, 1024, 1536]);
        assert!(looks(16, Some(3)).is_empty());
    }
}
