use gridstep::prelude::*;

#[cube]
fn leave(limit: u32) -> u32 {
    let mut count = 0u32;
    'outer: for _ in 0..4u32 {
        'inner: loop {
            count += 1;
            if count > limit {
                break 'outer; //~ innermost loop
            }
            if count > 2 {
                break 'inner;
            }
            continue; //~ no `continue`
        }
    }
    for _ in 0..=255u8 { //~ a wider type
        return count; //~ no `return`
    }
    count
}
