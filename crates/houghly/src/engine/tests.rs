//! Engines under strain.
