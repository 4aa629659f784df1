use houghly_kernels::{ellipses::rim::Rim, fit::ellipse::Oval};
use super::{Ellipse, Search, classifier::Features};
use crate::stages::network::IS_DUMPING;

#[derive(Clone, Copy)]
pub(super) struct LevelRim {
    pub level: u32,
    pub rim: Rim,
}
#[derive(Default)]
pub(super) struct Selector;
impl Selector {
    pub fn select(&mut self, _search: &Search, rims: &[LevelRim]) -> Vec<Ellipse> {
        let mut text = String::new();
        for own in rims.iter().filter(|_| *IS_DUMPING) {
            let scale = (1 << own.level) as f32;
            let oval = Oval { centre: own.rim.oval.centre.map(|p| (p + 0.5) * scale - 0.5), matrix: own.rim.oval.matrix.map(|m| m * scale) };
            let ([a, b], [xx, xy, yy]) = (oval.semi_axes(), oval.matrix);
            let angle = (-0.5 * (2.0 * xy).atan2(xx - yy)).to_degrees().rem_euclid(180.0);
            text += &format!("{} {} {a} {b} {angle} {} {} {:?}\n", oval.centre[0], oval.centre[1], own.level, own.rim.evidence.brighter.signum(), Features::of(own));
        }
        eprint!("{text}");
        Vec::new()
    }
}
