//! What the command, Python and the tables know of this detector.
