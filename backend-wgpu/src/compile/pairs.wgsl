// Integers of 64 bits as pairs of words, the low one first.

fn pair_add(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> {
    let low = a.x + b.x;
    return vec2(low, a.y + b.y + u32(low < a.x));
}

fn pair_sub(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> {
    return vec2(a.x - b.x, a.y - b.y - u32(a.x < b.x));
}

fn pair_negated_if(a: vec2<u32>, negates: bool) -> vec2<u32> {
    return select(a, pair_sub(vec2(0u), a), negates);
}

fn pair_is_negative(a: vec2<u32>) -> bool {
    return a.y >= 0x80000000u;
}

fn pair_abs(a: vec2<u32>) -> vec2<u32> {
    return pair_negated_if(a, pair_is_negative(a));
}

fn pair_mul(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> {
    let left = vec2(a.x & 0xffffu, a.x >> 16u);
    let right = vec2(b.x & 0xffffu, b.x >> 16u);
    let one = left.y * right.x + ((left.x * right.x) >> 16u);
    let other = left.x * right.y + (one & 0xffffu);
    let high = left.y * right.y + (one >> 16u) + (other >> 16u);
    return vec2(a.x * b.x, high + a.x * b.y + a.y * b.x);
}

fn pair_u_less(a: vec2<u32>, b: vec2<u32>) -> bool {
    return select(a.y < b.y, a.x < b.x, a.y == b.y);
}

fn pair_s_less(a: vec2<u32>, b: vec2<u32>) -> bool {
    let sign = vec2(0u, 0x80000000u);
    return pair_u_less(a ^ sign, b ^ sign);
}

// A word is shifted by 32 - n in two steps, since WGSL takes a shift by 32 for none.
fn pair_shl(a: vec2<u32>, by: u32) -> vec2<u32> {
    let n = by & 31u;
    let high = (a.y << n) | ((a.x >> 1u) >> (31u - n));
    return select(vec2(a.x << n, high), vec2(0u, a.x << n), (by & 32u) != 0u);
}

fn pair_u_shr(a: vec2<u32>, by: u32) -> vec2<u32> {
    let n = by & 31u;
    let low = (a.x >> n) | ((a.y << 1u) << (31u - n));
    return select(vec2(low, a.y >> n), vec2(a.y >> n, 0u), (by & 32u) != 0u);
}

fn pair_s_shr(a: vec2<u32>, by: u32) -> vec2<u32> {
    let sign = vec2(0u - (a.y >> 31u));
    return pair_u_shr(a ^ sign, by) ^ sign;
}

// The quotient, and then the remainder.
fn pair_divide(a: vec2<u32>, b: vec2<u32>) -> vec4<u32> {
    if (a.y | b.y) == 0u {
        return vec4(a.x / max(b.x, 1u), 0u, a.x % max(b.x, 1u), 0u);
    }
    var quotient = a;
    var rest = vec2(0u);
    for (var bit = 0u; bit < 64u; bit++) {
        let overflows = pair_is_negative(rest);
        rest = pair_shl(rest, 1u) | vec2(quotient.y >> 31u, 0u);
        let fits = overflows || !pair_u_less(rest, b);
        rest = select(rest, pair_sub(rest, b), fits);
        quotient = pair_shl(quotient, 1u) | vec2(u32(fits), 0u);
    }
    return vec4(quotient, rest);
}

fn pair_s_div(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> {
    return pair_negated_if(pair_divide(pair_abs(a), pair_abs(b)).xy, pair_is_negative(a ^ b));
}

fn pair_s_rem(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> {
    return pair_negated_if(pair_divide(pair_abs(a), pair_abs(b)).zw, pair_is_negative(a));
}

// The bits that are shifted out leave a one behind, so that the result is rounded once.
fn pair_u_to_float(a: vec2<u32>) -> f32 {
    let excess = 32u - countLeadingZeros(a.y);
    let top = pair_u_shr(a, excess);
    let is_inexact = any(pair_shl(top, excess) != a);
    return f32(top.x | u32(is_inexact)) * bitcast<f32>((127u + excess) << 23u);
}

fn pair_s_to_float(a: vec2<u32>) -> f32 {
    let size = pair_u_to_float(pair_abs(a));
    return select(size, -size, pair_is_negative(a));
}

fn pair_of_float(a: f32) -> vec2<u32> {
    let size = abs(a);
    let high = trunc(size * 0x1p-32f);
    return pair_negated_if(vec2(u32(size - high * 0x1p32f), u32(high)), a < 0.0);
}
