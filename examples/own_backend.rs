//! A backend of one's own, and its proof: any wgpu adapter through plain WGSL, as in a browser.

use cubecl_wgpu::{WgpuDevice, WgpuServer, WgslCompiler};
use gridstep::barrier::Storage;
use gridstep::cubecl::{Device, prelude::Client};
use gridstep::{Backend, DeviceInfo, DeviceKind, Queue, Waiting, conformance};

struct WebGpu(Queue);

impl WebGpu {
    fn open() -> Self {
        let client =
            Client::load::<WgpuServer<WgslCompiler>>(Device::Wgpu(WgpuDevice::default()).to_id());
        let is_software = client.properties().identity.name.starts_with("llvmpipe");
        let kind = if is_software {
            DeviceKind::Emulated
        } else {
            DeviceKind::Gpu
        };

        let mut info = DeviceInfo::of(&client, "webgpu", kind);
        info.compiler = "wgsl";
        info.waiting = Waiting::Unsafe("WGSL cannot order memory between blocks");
        // CubeCL reports the adapter's features, and not what its WGSL can use.
        (info.limits.int16, info.limits.atomic64) = (false, false);
        info.limits.loop_turns = is_software.then_some(65_535);
        Self(Queue::new::<Storage>(client, info, Vec::new()))
    }
}

impl Backend for WebGpu {
    fn queue(&self) -> &Queue {
        &self.0
    }
}

fn main() -> Result<(), conformance::Failure> {
    for check in conformance::checks(&WebGpu::open()) {
        check.run()?;
        println!("{}: ok", check.name());
    }
    Ok(())
}
