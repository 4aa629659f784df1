//! The Hough transform for circles. An image goes through `vote` and `survey`, and an edge map
//! through `evidence` and the outline search. Both end in `trace`.

pub mod evidence;
pub mod fit;
pub mod rim;
pub mod survey;
pub mod survey_peaks;
pub mod trace;
pub mod vote;
