//! houghly.
