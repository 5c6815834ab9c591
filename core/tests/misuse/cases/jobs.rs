use gridstep::prelude::*;

#[program]
fn scale<G: Grid>(input: &[f32], output: &mut [f32], factor: f32, len: usize, at: &Step) {
    for i in at.share::<G>(len) {
        output[i] = factor * input[i];
    }
}

pub fn right(x: DeviceBuffer<f32>, mut y: DeviceBuffer<f32>, shape: Shape) {
    _ = Scale { len: 4, factor: 2.0, output: &mut y, input: &x, shape };
}

pub fn wrong_element(x: DeviceBuffer<u32>, mut y: DeviceBuffer<f64>, shape: Shape) {
    _ = Scale {
        input: &x, //~ Buffer<f32>
        output: &mut y, //~ Buffer<f32>
        factor: 2.0,
        len: 4,
        shape,
    };
}

pub fn swapped_buffers(x: DeviceBuffer<f32>, mut y: DeviceBuffer<f32>, shape: Shape) {
    _ = Scale {
        input: &mut y,
        output: &x, //~ mutability
        factor: 2.0,
        len: 4,
        shape,
    };
}

pub fn swapped_numbers(x: DeviceBuffer<f32>, mut y: DeviceBuffer<f32>, shape: Shape) {
    _ = Scale {
        input: &x,
        output: &mut y,
        factor: 4, //~ expected `f32`
        len: 2.0, //~ expected `usize`
        shape,
    };
}

pub fn by_position(x: DeviceBuffer<f32>, mut y: DeviceBuffer<f32>, shape: Shape) {
    _ = Scale::new(&x, &mut y, 2.0, 4, shape); //~ named `new`
}

pub fn left_out(x: DeviceBuffer<f32>, mut y: DeviceBuffer<f32>, shape: Shape) {
    _ = Scale { input: &x, output: &mut y, len: 4, shape }; //~ missing field `factor`
}

pub fn aliased(mut y: DeviceBuffer<f32>, shape: Shape) {
    _ = Scale { input: &y, output: &mut y, factor: 2.0, len: 4, shape }; //~ cannot borrow `y`
}
