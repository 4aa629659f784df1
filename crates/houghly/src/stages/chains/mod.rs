//! Edge points in chain order: see `houghly_kernels::chains`.

pub(crate) mod cpu;
pub(crate) mod gpu;
#[cfg(test)]
mod tests;
