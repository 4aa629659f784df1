//! A mesh's outlines from all round, and the banks that the outline search tries.
//!
//! A bank is in places, and serves many distances: a nearer object is sought in a coarser chart.
//! Only the strength of perspective changes its shape, so distances fall into a few tiers.

use std::{f32::consts::TAU, iter, sync::OnceLock};

use glam::{Mat3, Vec2, Vec3};
use houghly_kernels::{
    math::{bearing_deg, nearest},
    outlines::{
        MAX_MEMBERS, Point,
        directions::{self, channel},
    },
};

use super::{
    outline::{Outline, Patch, Tracer},
    render::looking_from,
    solid::Solid,
    sphere::Sphere,
    track::{Block, blocks},
};
use crate::{cpu::Cpu, stages::outline_search::Bank};

/// An outline has no bright side.
pub(super) const CHANNELS: u32 = directions::CHANNELS / 2;

/// The side of the renderings, in pixels.
pub(super) const SIDE: usize = 224;

/// How many points each outline of a bank has, and how many marks each refinement uses.
pub(super) const POINTS: usize = 48;
const SIFTING_MARKS: usize = 64;
const SCORING_MARKS: usize = 192;

/// The members of a group compete at each place, so they should be unlike, as the rolls of a view are.
const ROLLS: u32 = MAX_MEMBERS;

/// The range of radius over distance that one tier serves.
const TIER_WIDTH: f32 = 0.17;

/// The places in an object's radius. A small one is sought in fewer, or it would take a place for each pixel.
pub(super) const GRADES: [f32; 3] = [7.0, 10.0, 14.0];

/// The share of its widest view under which a thin object is not sought.
const SLIVER: f32 = 0.33;

/// The pilot has one group of the bank in this many.
const PILOT_SHARE: usize = 24;

pub(super) struct View {
    pub sifting: Vec<Block>,
    pub scoring: Vec<Block>,
    pub patches: Vec<Patch>,
    /// The outline's.
    pub lengths: [f32; 2],
    pub intricacy: f32,
    area: f32,
}

impl View {
    pub fn new(outline: Outline, scoring_marks: usize) -> Self {
        let [sifting, scoring] = [SIFTING_MARKS, scoring_marks].map(|count| blocks(&outline.spread(count)));
        Self {
            sifting,
            scoring,
            patches: outline.patches,
            lengths: outline.lengths,
            intricacy: outline.intricacy,
            area: outline.area,
        }
    }
}

struct Tier {
    /// The radius over the distance that it was rendered at.
    nearness: f32,
    /// For each direction: its view, and the place in radii and the normal of each point that is searched for.
    views: Vec<(View, Vec<[Vec2; 2]>)>,
    /// For each grade, made when first needed.
    banks: [OnceLock<Banks>; GRADES.len()],
}

pub(super) struct Banks {
    pub whole: Bank,
    /// Part of it, which shows what sums to expect from a scene.
    pub pilot: Bank,
}

pub(super) struct Views {
    pub sphere: Sphere,
    tiers: Vec<Tier>,
}

impl Tier {
    fn new(cpu: Cpu, solid: &Solid, sphere: &Sphere, nearness: f32) -> Self {
        let mut views: Vec<_> = sphere.directions.iter().map(|_| None).collect();
        cpu.team.for_each_with(
            &mut Vec::<Tracer>::new(),
            views.iter_mut().zip(&sphere.directions),
            |tracer, (slot, &direction)| {
                let outline = tracer.trace(solid, direction / nearness, SIDE);
                let flat = flatten(&outline, direction, nearness);
                *slot = Some((View::new(outline, SCORING_MARKS), flat));
            },
        );
        Self { nearness, views: views.into_iter().flatten().collect(), banks: Default::default() }
    }
}

impl Views {
    pub fn new(cpu: Cpu, solid: &Solid, mut sphere: Sphere, [near, far]: [f32; 2]) -> Self {
        let (least, span) = (1.0 / far, 1.0 / near - 1.0 / far);
        let count = (span / TIER_WIDTH).ceil().max(1.0);
        // A far eye sees no perspective, and floats would lose the depths.
        let nearnesses = (0..count as u32).map(|tier| (least + span * (tier as f32 + 0.5) / count).max(0.005));
        let tiers: Vec<_> = nearnesses.map(|nearness| Tier::new(cpu, solid, &sphere, nearness)).collect();

        // A plate that is seen edge-on fits every straight edge, and would crowd out its other views.
        // A rod that is seen end-on is as small, but no sliver.
        let view = |index: &usize| &tiers[0].views[*index].0;
        let fatness = |view: &View| view.area / (view.lengths[0] * view.lengths[0]).max(1e-6);
        if let Some(widest) = sphere.searched.iter().map(view).max_by(|one, other| one.area.total_cmp(&other.area)) {
            let is_sliver = |view: &View| view.area < SLIVER * widest.area && fatness(view) < 0.7 * fatness(widest);
            sphere.searched.retain(|index| !is_sliver(view(index)));
        }
        Self { tiers, sphere }
    }

    /// The points in each whole bank.
    pub fn point_count(&self) -> u64 {
        (self.sphere.searched.len() * POINTS) as u64 * u64::from(ROLLS)
    }

    pub fn banks(&self, distance: f32, grade: usize) -> &Banks {
        let (tier, searched) = (self.tier_at(distance), &self.sphere.searched);
        // Made outside the lock, which a forked child could otherwise inherit for ever.
        tier.banks[grade].get().unwrap_or_else(|| {
            let (mut whole, mut pilot) = (Bank::default(), Bank::default());
            for (index, &direction) in searched.iter().enumerate() {
                let points = (0..ROLLS).flat_map(|index| rolled(&tier.views[direction].1, roll(index) * GRADES[grade]));
                whole.push_group(ROLLS, points.clone(), 0);
                if index % PILOT_SHARE == searched.len().min(PILOT_SHARE) / 2 {
                    pilot.push_group(ROLLS, points, 0);
                }
            }
            tier.banks[grade].get_or_init(|| Banks { whole, pilot })
        })
    }

    /// The rotation of one of a bank's outlines, for an object straight ahead.
    pub fn rotation(&self, outline: u32) -> Mat3 {
        let (roll, direction) = (roll(outline % ROLLS), self.sphere.searched[(outline / ROLLS) as usize]);
        Mat3::from_cols(roll.extend(0.0), roll.perp().extend(0.0), Vec3::Z)
            * looking_from(self.sphere.directions[direction])
    }

    fn tier_at(&self, distance: f32) -> &Tier {
        let gap = |tier: &&Tier| (tier.nearness - 1.0 / distance).abs().to_bits();
        self.tiers.iter().min_by_key(gap).expect("there is a tier")
    }

    pub fn nearest(&self, eye: Vec3) -> &View {
        &self.tier_at(eye.length()).views[self.sphere.nearest(eye.normalize())].0
    }
}

fn roll(index: u32) -> Vec2 {
    let (sin, cos) = libm::sincosf(TAU * index as f32 / ROLLS as f32);
    Vec2::new(cos, sin)
}

fn flatten(outline: &Outline, direction: Vec3, nearness: f32) -> Vec<[Vec2; 2]> {
    let rotation = looking_from(direction);
    let project = |point: Vec3| {
        let seen = rotation * point;
        seen.truncate() / (1.0 + nearness * seen.z)
    };
    let flat = outline
        .spread(POINTS)
        .into_iter()
        .map(|mark| [project(mark.at), (project(mark.at + 0.02 * mark.along) - project(mark.at)).perp()]);
    // A sheet that is seen edge-on has no outline, and its points lie where no image reaches.
    flat.chain(iter::repeat([Vec2::splat(1500.0), Vec2::X])).take(POINTS).collect()
}

fn rolled(flat: &[[Vec2; 2]], roll: Vec2) -> impl Iterator<Item = Point> + Clone {
    flat.iter().map(move |&[at, normal]| {
        let (at, normal) = (roll.rotate(at), roll.rotate(normal));
        Point { x: nearest(at.x), y: nearest(at.y) as i16, channel: channel(bearing_deg(normal.into()), CHANNELS) }
    })
}
