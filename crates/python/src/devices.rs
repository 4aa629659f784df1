//! Devices, and the one engine that each of them has.

use std::sync::{Mutex, MutexGuard, PoisonError};

use houghly::{Device, Engine};
use pyo3::prelude::*;

use crate::error::error;
use crate::options::parse;

type Engines = Vec<(Device, &'static Engine)>;

/// The lock is only held together with the GIL, which `os.fork` needs, so a child never inherits it locked.
fn engines(_attached: Python<'_>) -> MutexGuard<'static, Engines> {
    static ENGINES: Mutex<Engines> = Mutex::new(Vec::new());
    ENGINES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The engine for a `device=` argument. It lives as long as the process, to keep its scratch memory warm.
pub fn engine(py: Python<'_>, argument: Option<&Bound<'_, PyAny>>) -> PyResult<&'static Engine> {
    let device = match argument {
        // Going through `str` admits `DeviceInfo` and `torch.device`.
        Some(name) => name.str()?.to_string_lossy().parse(),
        None => Device::from_env(),
    }
    .map_err(error)?;
    let find = |engines: &Engines| engines.iter().find(|(key, _)| *key == device).map(|(_, engine)| *engine);
    if let Some(engine) = find(&engines(py)) {
        return Ok(engine);
    }
    let started = py.detach(|| Engine::new(device)).map_err(error)?;
    let mut engines = engines(py);
    // Another thread may have started one meanwhile.
    Ok(find(&engines).unwrap_or_else(|| {
        let engine = Box::leak(Box::new(started));
        engines.push((device, engine));
        engine
    }))
}

/// A device that can run houghly. It can be passed as `device=`.
#[pyclass(module = "houghly", frozen, get_all, eq, hash)]
#[derive(PartialEq, Eq, Hash)]
pub struct DeviceInfo {
    /// "cpu", "cuda:0", "cuda:1"...
    device: String,
    /// The GPU's model, or the CPU's vector instructions and thread count.
    name: String,
    /// The size of a GPU's memory, or None for the CPU.
    memory_bytes: Option<u64>,
}

#[pymethods]
impl DeviceInfo {
    fn __str__(&self) -> &str {
        &self.device
    }

    fn __repr__(&self) -> String {
        format!("<houghly.DeviceInfo {}: {}>", self.device, self.name)
    }
}

/// List the CPU, then every usable GPU.
///
/// >>> houghly.devices()[0].device
/// 'cpu'
#[pyfunction]
pub fn devices(py: Python<'_>) -> Vec<DeviceInfo> {
    let describe = |info: houghly::DeviceInfo| DeviceInfo {
        device: info.device.to_string(),
        name: info.name,
        memory_bytes: info.memory_bytes,
    };
    py.detach(houghly::devices).into_iter().map(describe).collect()
}

/// Free the scratch memory that is kept between calls, on the host and on GPUs. Later calls make it again.
///
/// >>> houghly.release_memory()
#[pyfunction]
pub fn release_memory(py: Python<'_>) {
    let engines = engines(py).clone();
    py.detach(|| engines.iter().for_each(|(_, engine)| engine.release_memory()));
}

/// Set the number of CPU threads for later calls, in the whole process. Results do not depend on it.
///
/// >>> houghly.set_threads(2)
#[pyfunction]
pub fn set_threads(count: &Bound<'_, PyAny>) -> PyResult<()> {
    houghly::set_threads(parse("count", count)?).map_err(error)
}
