//! `houghly devices`.

use std::io::{self, IsTerminal, Write};

use houghly::DeviceInfo;

use crate::failure::{Failure, delivered, tell};

pub fn run() -> Result<(), Failure> {
    let mut out = io::stdout();
    let describe = if out.is_terminal() { as_row } else { as_json };
    delivered(houghly::devices().iter().try_for_each(|info| writeln!(out, "{}", describe(info))))?;
    if let Some(reason) = houghly::why_no_gpu() {
        tell(reason);
    }
    Ok(())
}

fn as_row(info: &DeviceInfo) -> String {
    let memory = info.memory_bytes.map(|bytes| format!(", {}", indicatif::HumanBytes(bytes)));
    format!("{:8}{}{}", info.device.to_string(), info.name, memory.unwrap_or_default())
}

fn as_json(info: &DeviceInfo) -> String {
    let DeviceInfo { device, name, memory_bytes } = info;
    serde_json::json!({"device": device.to_string(), "name": name, "memory_bytes": memory_bytes}).to_string()
}
