//! From the rims of every level to one circle for each object.
//!
//! 1. A rim gives way to the same rim at a finer level, if the edge holds up there, and hands on its odds.
//! 2. The likely ones that are left above the first level are sought again at the finer ones.
//! 3. The flat sides of ellipses and the two sides of blurred lines are dropped.
//! 4. From the best down, a rim is dropped if it is the bevel or the shadow of a better one, or borrows its edges.

use houghly_kernels::{
    circles::{profile::Rim, vote::Peak},
    math::dot,
};

use super::{
    Circle, Polarity, Search,
    classifier::{Features, skirt_variance},
    levels::scale,
    params::*,
    radius_bins::RadiusBins,
    select::{in_range, is_round, share_along},
};
use crate::{
    allocate::{Collect, Grow, sort_by},
    stages::network::IS_DUMPING,
    stages::{neighbours::Neighbours, nms::suppress_nearby},
};

/// The log-odds of a rim that is out of the running.
const DROPPED: f32 = f32::NEG_INFINITY;

/// A rim in the pixels of the first level.
#[derive(Clone, Copy)]
struct JudgedRim {
    level: u32,
    centre: [f32; 2],
    radius: f32,
    /// How far an oval departs from the circle.
    bulge: f32,
    /// Half the width of a drawn ring, or 0.
    stroke: f32,
    /// The deviation of the blur that its gradient shows inwards and outwards, or 0 where it is sharp.
    softness: [f32; 2],
    /// What was added to the radius for edges back to back.
    repulsion: f32,
    /// The share of the whole rim that edges support, less what it owes to blur, which makes any speck round.
    score: f32,
    /// The share of the part in view.
    support: f32,
    /// That part, with each edge counted by how squarely it faces.
    aligned: f32,
    /// Whether it is one even step, as a machined or printed edge is and a bevel or a shadow is not.
    is_clean: bool,
    polarity: Polarity,
    /// How well it would serve as its object's outline. An object with its shadow is oval, and rough at a finer level.
    merit: f32,
    log_odds: f32,
}

/// The variances of a sharp rim's blur and of this one's, in square pixels.
fn blur_variances(search: &Search, features: &Features) -> [f32; 2] {
    let measured = MEASURED_BLUR * skirt_variance(features.skirt().min(MAX_SKIRT));
    let sharp = search.plan.sigma.powi(2) as f32 + INHERENT_BLUR;
    [sharp, measured.max(sharp)]
}

impl JudgedRim {
    fn new(search: &Search, rim: &Rim) -> Option<Self> {
        let (features, circle, scale) = (Features::of(rim), rim.fit.circle, scale(rim.level));
        if features.is_shading()
            || features.is_threaded()
            || features.facing < LEAST_FACING.max(LEAST_FACING_PER_SUPPORT * features.support)
        {
            return None;
        }
        // Blur draws a curved edge towards its centre.
        let [sharp, variance] = blur_variances(search, &features);
        let shrinkage = variance / (2.0 * circle.radius);
        // Two edges back to back push each other apart, as between packed beads.
        let [inner, outer] = [features.inner_skirt, features.outer_skirt].map(|skirt| (-skirt).clamp(0.0, MAX_SKIRT));
        let repulsion = if circle.stroke == 0.0 { REPULSION * (outer - inner) } else { 0.0 };
        let rounded_by_blur = ((variance - sharp) / circle.radius.powi(2)).min(MAX_ROUNDED_BY_BLUR);
        let to_mean_axis = OVAL_SHRINKAGE * features.bulge * rim.fit.bulge();
        // Noise turns the gradients, which shortens a skirt.
        let blur = |skirt: f32| scale * (skirt_variance(skirt.min(MAX_SKIRT)) / features.facing).sqrt();
        let softness = |skirt: f32| if skirt > LINE_SIDE_SKIRT { blur(skirt) } else { 0.0 };
        let own = Self {
            level: rim.level,
            centre: circle.centre.map(|place| (place + 0.5) * scale - 0.5),
            radius: scale * (circle.radius + to_mean_axis + repulsion + shrinkage.min(MAX_SHRINKAGE * circle.radius)),
            bulge: scale * rim.fit.bulge(),
            stroke: scale * circle.stroke.abs(),
            softness: [features.inner_skirt, features.outer_skirt].map(softness),
            repulsion: scale * repulsion,
            score: rim.fit.inliers as f32 / rim.fit.scans as f32 * (1.0 - rounded_by_blur),
            support: features.support,
            aligned: features.aligned_support,
            is_clean: features.one_polarity > CLEAN_POLARITY
                && features.alignment > CLEAN_ALIGNMENT
                && features.support > CLEAN_SUPPORT
                && (features.inner_flank < CLEAN_FLANK || features.alignment > EXACT_ALIGNMENT),
            merit: MERIT_PER_SUPPORT * features.aligned_support
                + MERIT_PER_SIZE * libm::logf(scale * circle.radius)
                + if rim.level == 0 { MERIT_OF_STROKE * features.is_stroke * features.aligned_support } else { 0.0 }
                - MERIT_PER_BULGE * features.bulge
                - MERIT_PER_LEVEL * rim.level as f32,
            polarity: if rim.profile.polarity > 0 { Polarity::Dark } else { Polarity::Bright },
            log_odds: features.log_odds(),
        };
        if *IS_DUMPING && is_round(&rim.fit) {
            let Self { centre: [x, y], radius, level, .. } = own;
            let line = format!("{x} {y} {radius} {level} {features:?}");
            eprintln!("{line}");
        }
        Some(own)
    }

    /// How far its edges lie from the circle by design.
    fn spread(&self) -> f32 {
        self.bulge + self.stroke
    }

    /// For finding the rims whose centres are within a long shadow.
    fn place(&self) -> ([f32; 2], f32) {
        (self.centre, 4.0 * LONG_SHADOW * self.radius)
    }

    fn centre_gap(&self, other: &Self) -> f32 {
        let gap = [0, 1].map(|axis| self.centre[axis] - other.centre[axis]);
        dot(gap, gap).sqrt()
    }

    /// The farthest that two circles are apart.
    fn gap(&self, other: &Self) -> f32 {
        self.centre_gap(other) + (self.radius - other.radius).abs()
    }

    /// Whether it is the same rim as one at a coarser level, and about as complete.
    fn refines(&self, coarse: &Self) -> bool {
        let reach = (SAME_RIM * scale(coarse.level)).min(ONE_OBJECT * coarse.radius) + coarse.spread();
        self.level < coarse.level
            && self.support >= KEPT_SUPPORT * coarse.support
            && self.aligned >= KEPT_ALIGNED * coarse.aligned
            && self.gap(coarse) < reach
    }

    /// Whether it is a partial circle along the flat side of an oval.
    fn is_flank_of(&self, oval: &Self) -> bool {
        let apart = self.centre_gap(oval);
        self.score < WHOLE_SUPPORT
            && self.radius > oval.radius
            && apart < FLANK_BULGES * oval.bulge
            && (self.radius - apart - (oval.radius - oval.bulge)).abs() < FLANK_GAP * oval.radius + oval.stroke
    }

    /// Whether it is one side of a drawn ring.
    fn is_side_of(&self, ring: &Self) -> bool {
        self.stroke == 0.0 && self.gap(ring) < LINE_REACH * ring.stroke
    }

    /// Whether, as such a side, it is no farther from the ring's middle than blur puts a thin line's.
    fn is_blur_of(&self, ring: &Self) -> bool {
        let offset = self.radius - self.repulsion - ring.radius;
        offset.abs() < LINE_SIDE_BLURS * self.softness[usize::from(offset > 0.0)]
    }

    /// The blurred drawn ring whose outer side it is, if another rim is the inner one.
    fn ring_with(&self, inner: &Self) -> Option<Self> {
        let stroke = 0.5 * (self.radius - inner.radius);
        let centre = [0, 1].map(|axis| 0.5 * (self.centre[axis] + inner.centre[axis]));
        let ring = Self { centre, radius: self.radius - stroke, stroke, ..*self };
        let is_side = |side: &Self| side.is_clean && side.is_side_of(&ring) && side.is_blur_of(&ring);
        (self.level == inner.level && self.polarity != inner.polarity && is_side(self) && is_side(inner))
            .then_some(ring)
    }

    /// The greater wins.
    fn rank(&self) -> f32 {
        self.log_odds.min(CERTAIN) + self.merit
    }

    /// Whether a lesser rim belongs to the same object, or owes its edges to this one.
    fn explains(&self, lesser: &Self) -> bool {
        let (inner, outer) = if self.radius < lesser.radius { (self, lesser) } else { (lesser, self) };
        let pixel = scale(self.level.max(lesser.level));
        let resolved = (SAME_CIRCLE * pixel).min(SAME_CIRCLE_SHARE * self.radius);
        let are_two_rims = inner.is_clean
            && self.centre_gap(lesser) < CONCENTRIC * pixel + CONCENTRIC_SHARE * outer.radius
            && outer.radius - inner.radius > resolved;
        if are_two_rims {
            return false;
        }
        // Shadows and bevels make partial circles close to a whole one.
        let slack = if lesser.support < WHOLE_SUPPORT || !lesser.is_clean { SHADOW * self.radius } else { 0.0 };
        let near = (SAME_CIRCLE.min(SAME_CIRCLE_SHARE * self.radius).max(pixel) + self.spread() + slack)
            .min(SAME_CIRCLE_SHARE * self.radius);
        let reach = match (lesser.support < WHOLE_SUPPORT, lesser.level > self.level) {
            (true, true) => LONG_SHADOW,
            (false, false) => 0.0,
            _ => CAST_SHADOW,
        };
        let is_cast_shadow =
            self.centre_gap(lesser) < reach * self.radius && outer.radius - inner.radius < ONE_OBJECT * outer.radius;
        is_cast_shadow
            || self.gap(lesser) < ONE_OBJECT * outer.radius
            || share_along(lesser.radius, self.centre_gap(lesser), self.radius, near) >= MAX_OVERLAP * lesser.score
    }
}

#[derive(Default)]
pub(super) struct Rims {
    /// What a pass over the levels found, in any order.
    pub found: Vec<Rim>,
    judged: Vec<JudgedRim>,
    /// The whole ovals, even those too flat for a circle.
    ovals: Vec<JudgedRim>,
    neighbours: Neighbours,
}

/// The log-odds that a circle needs.
fn least_log_odds(search: &Search) -> f32 {
    LEAST_LOG_ODDS - search.options.leniency()
}

impl Rims {
    /// Takes in what the votes led to, and sets each level's peaks to the rims that it may refine.
    pub fn seek_finer(&mut self, search: &Search, levels: &mut [RadiusBins]) {
        self.judged.clear();
        self.ovals.clear();
        self.take_found(search);
        // Only the finest level tells a drawn ring from a pipe.
        self.give_way(|coarse, fine| coarse.stroke == 0.0 || fine.stroke > 0.0);
        // What the rule is fitted to must not depend on the rule.
        let least = if *IS_DUMPING { f32::MIN } else { least_log_odds(search) - SECOND_LOOK };
        for (level, bins) in (0..).zip(levels) {
            let peak = |own: &JudgedRim| Peak {
                prominence: 1.0 + own.score,
                centre: own.centre.map(|place| (place + 0.5) / scale(level) - 0.5),
                radius: own.radius / scale(level),
                level,
            };
            let likely = self.judged.iter().filter(|own| own.level > level && own.log_odds > least);
            bins.peaks.clear();
            bins.peaks.extend_or_unwind(likely.map(peak));
            bins.suppress_peaks();
        }
    }

    /// Takes in what the finer levels made of those, and gives the circles.
    pub fn circles(&mut self, search: &Search) -> Vec<Circle> {
        self.take_found(search);
        let least = least_log_odds(search);
        if search.options.polarity.is_none() {
            self.drop_sides_of_lines(least);
            self.pair_sides_of_lines(least);
        }
        self.give_way(|_, _| true);
        self.drop_flanks();
        let row = |&JudgedRim { centre: [x, y], radius, score, .. }: &JudgedRim| {
            in_range(search, Circle { x: x.into(), y: y.into(), r: radius.into(), score: score.into() })
        };
        // Not sooner, as a coarse level sees a pipe's two rims as one of a single polarity.
        self.judged.retain(|own| search.options.polarity.is_none_or(|wanted| wanted == own.polarity));
        self.judged.retain(|own| own.log_odds > least && row(own).is_some());
        sort_by(&mut self.judged, |a, b| b.rank().total_cmp(&a.rank()));
        suppress_nearby(&mut self.judged, &mut self.neighbours, JudgedRim::place, |own, better| {
            !better.iter().any(|other| other.explains(own))
        });
        self.judged.iter().filter_map(row).collect_or_unwind()
    }

    fn take_found(&mut self, search: &Search) {
        let Self { found, judged, ovals, neighbours } = self;
        found.sort_unstable_by_key(|rim| (rim.level, rim.number));
        for rim in found.drain(..) {
            let Some(own) = JudgedRim::new(search, &rim) else { continue };
            if own.bulge > 0.0 && own.aligned > WHOLE_OVAL {
                ovals.push_or_unwind(own);
            }
            if is_round(&rim.fit) {
                judged.push_or_unwind(own);
            }
        }
        sort_by(judged, |a, b| b.level.cmp(&a.level));
        neighbours.clear(judged.len());
        judged.iter().for_each(|own| neighbours.push(own.centre, own.radius));
    }

    /// Drops each coarse rim that a finer one refines and `may_succeed`.
    fn give_way(&mut self, may_succeed: impl Fn(&JudgedRim, &JudgedRim) -> bool) {
        let Self { judged, neighbours, .. } = self;
        for index in 0..judged.partition_point(|own| own.level > 0) {
            let coarse = judged[index];
            let is_heir =
                |fine: &JudgedRim| fine.log_odds > DROPPED && fine.refines(&coarse) && may_succeed(&coarse, fine);
            let finer = neighbours.near(coarse.centre, coarse.radius).filter(|&other| is_heir(&judged[other]));
            if let Some(heir) = finer.max_by_key(|&other| (judged[other].aligned.to_bits(), other)) {
                judged[heir].log_odds = judged[heir].log_odds.max(coarse.log_odds);
                judged[index].log_odds = DROPPED;
            }
        }
        judged.retain(|own| own.log_odds > DROPPED);
    }

    /// A blurred line's sides are too far apart to pair up, except at a coarser level. That level's ring stands for them.
    fn drop_sides_of_lines(&mut self, least: f32) {
        let Self { judged, neighbours, .. } = self;
        let mut sides = Vec::new();
        for index in 0..judged.partition_point(|own| own.level > 0) {
            let ring = judged[index];
            if ring.stroke == 0.0 || ring.log_odds <= least {
                continue;
            }
            sides.clear();
            let near = neighbours.near(ring.centre, ring.radius);
            sides.extend_or_unwind(near.filter(|&other| judged[other].is_side_of(&ring)));
            let finer = sides.iter().map(|&side| &judged[side]).filter(|side| side.refines(&ring));
            let finest = finer.clone().map(|side| side.level).min();
            if finest.is_some() && finer.filter(|side| Some(side.level) == finest).all(|side| side.is_blur_of(&ring)) {
                sides.iter().for_each(|&side| judged[side].log_odds = DROPPED);
            }
        }
    }

    /// A small ring has no coarser level to pair up at, so the middle of its sides stands for them.
    fn pair_sides_of_lines(&mut self, least: f32) {
        let Self { judged, neighbours, .. } = self;
        for index in (0..judged.len()).rev() {
            let outer = judged[index];
            if outer.softness[1] == 0.0 || outer.log_odds <= least {
                continue;
            }
            // This reaches from half its radius to all of it.
            let near = || neighbours.near(outer.centre, 0.75 * outer.radius);
            if let Some(ring) = near().find_map(|inner| outer.ring_with(&judged[inner])) {
                for other in near().chain(neighbours.near(outer.centre, outer.radius)) {
                    if judged[other].is_side_of(&ring) {
                        judged[other].log_odds = DROPPED;
                    }
                }
                judged[index] = ring;
            }
        }
    }

    fn drop_flanks(&mut self) {
        let Self { judged, ovals, neighbours, .. } = self;
        // This finds centres within a radius of each other, and ovals from half a flank's radius to all of it.
        neighbours.clear(ovals.len());
        ovals.iter().for_each(|oval| neighbours.push(oval.centre, 4.0 * oval.radius));
        judged.retain(|own| !neighbours.near(own.centre, 3.0 * own.radius).any(|oval| own.is_flank_of(&ovals[oval])));
    }
}
