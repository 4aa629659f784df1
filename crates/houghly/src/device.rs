//! Naming and listing devices.

use std::{env, fmt, str::FromStr};

use crate::{Error, Result, cpu, gpu, threads};

/// Where the work runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Device {
    /// Whichever is faster for each call, counting the time that CUDA takes to start.
    #[default]
    Auto,
    /// The CPU's vector units.
    Cpu,
    /// The NVIDIA GPU of this ordinal.
    Cuda(usize),
}

impl Device {
    /// The device that `HOUGHLY_DEVICE` names, or `Auto` if it is unset or empty.
    pub fn from_env() -> Result<Self> {
        match env::var_os("HOUGHLY_DEVICE") {
            Some(name) if !name.is_empty() => Self::parse(&name.to_string_lossy(), "HOUGHLY_DEVICE"),
            _ => Ok(Self::Auto),
        }
    }

    fn parse(name: &str, argument: &'static str) -> Result<Self> {
        let device = match name.trim().to_ascii_lowercase().as_str() {
            "auto" => Some(Self::Auto),
            "cpu" => Some(Self::Cpu),
            "cuda" => Some(Self::Cuda(0)),
            other => other.strip_prefix("cuda:").and_then(|ordinal| ordinal.parse().ok()).map(Self::Cuda),
        };
        device.ok_or_else(|| Error::invalid(argument, format!("{name:?} is none of auto, cpu, cuda and cuda:N")))
    }
}

impl FromStr for Device {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::parse(name, "device")
    }
}

impl fmt::Display for Device {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Auto => formatter.pad("auto"),
            Self::Cpu => formatter.pad("cpu"),
            Self::Cuda(ordinal) => formatter.pad(&format!("cuda:{ordinal}")),
        }
    }
}

/// A device that can be used.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct DeviceInfo {
    /// How to ask for it.
    pub device: Device,
    /// A GPU's model, or the CPU's SIMD level and thread count.
    pub name: String,
    /// A GPU's memory.
    pub memory_bytes: Option<u64>,
}

/// The CPU, then each GPU that can be used.
pub fn devices() -> Vec<DeviceInfo> {
    let plural = if threads() == 1 { "" } else { "s" };
    let name = format!("{}, {} thread{plural}", cpu::level_name(), threads());
    let gpus = (0..gpu::count().unwrap_or(0)).filter_map(|ordinal| gpu::describe(ordinal).ok());
    [DeviceInfo { device: Device::Cpu, name, memory_bytes: None }].into_iter().chain(gpus).collect()
}

/// Why [`devices`] lists no GPU, if it lists none.
pub fn why_no_gpu() -> Option<Error> {
    if devices().len() > 1 { None } else { gpu::describe(0).err() }
}
