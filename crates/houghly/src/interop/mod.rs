//! Conversions to and from other crates' types, each behind the feature of its name.

#[cfg(feature = "image")]
mod image;
#[cfg(feature = "ndarray")]
mod ndarray;
#[cfg(feature = "serde")]
mod serde;

/// Runs the manual's Rust page as tests.
#[cfg(all(doctest, feature = "image", feature = "ndarray", feature = "serde"))]
#[doc = include_str!("../../../../docs/rust.md")]
struct Manual;
