//! A mesh's outlines from all round, and the banks that the outline search tries.
//!
//! A bank is in places, and serves many distances: a nearer object is sought in a coarser grid.
//! Only the strength of perspective changes its shape, so distances fall into a few tiers.

use std::{
    f32::consts::TAU,
    iter,
    sync::{
        OnceLock,
        atomic::{AtomicU64, Ordering},
    },
};

use glam::{Mat3, Vec2, Vec3};
use houghly_kernels::{
    math::{bearing_deg, nearest},
    models::{geometry::TANGENT_STEP, view::View},
    outlines::{
        MAX_MEMBERS, Point,
        directions::{self, channel},
    },
};

use super::{
    outline::{Outline, OutlineRenderer},
    params::*,
    render::looking_from,
    samples::view_of,
    solid::Solid,
    sphere::ViewSphere,
};
use crate::{allocate, cpu::Cpu, stages::outline_search::Bank};

/// An outline has no bright side.
pub(super) const CHANNELS: u32 = directions::CHANNELS / 2;

/// The members of a group compete at each place, so they should be unlike, as the rolls of a view are.
const ROLLS: u32 = MAX_MEMBERS;

struct Tier {
    /// The radius over the distance that it was rendered at.
    inverse_distance: f32,
    /// For each direction: the place in radii and the normal of each point that is searched for.
    searched_points: Vec<Vec<[Vec2; 2]>>,
    /// For each grade, made when first needed.
    banks: [OnceLock<Banks>; GRADES.len()],
}

pub(super) struct Banks {
    pub whole: Bank,
    /// Part of it, which shows what sums to expect from a scene.
    pub pilot: Bank,
}

pub(super) struct Views {
    pub sphere: ViewSphere,
    /// Tier by tier, the view from each direction.
    pub all: Vec<View>,
    /// No other mesh's views have the same, so a GPU need not compare them.
    pub version: u64,
    /// As each view has it.
    pub roundness: f32,
    tiers: Vec<Tier>,
}

impl Tier {
    /// Renders its views.
    fn new(
        cpu: Cpu,
        (solid, roundness): (&Solid, f32),
        sphere: &ViewSphere,
        inverse_distance: f32,
        views: &mut [View],
    ) -> Self {
        let mut searched_points = vec![Vec::new(); views.len()];
        cpu.team.for_each_with(
            &mut Vec::<OutlineRenderer>::new(),
            views.iter_mut().zip(&mut searched_points).zip(&sphere.directions),
            |renderer, ((view, points), &direction)| {
                let outline = renderer.trace(solid, direction / inverse_distance, VIEW_SIDE);
                (*view, *points) = (view_of(&outline, roundness), flatten(&outline, direction, inverse_distance));
            },
        );
        Self { inverse_distance, searched_points, banks: Default::default() }
    }
}

static NEXT_VERSION: AtomicU64 = AtomicU64::new(0);

impl Views {
    pub fn new(cpu: Cpu, solid: &Solid, roundness: f32, mut sphere: ViewSphere, [near, far]: [f32; 2]) -> Self {
        let (least, span) = (1.0 / far, 1.0 / near - 1.0 / far);
        let count = (span / TIER_WIDTH).ceil().max(1.0);
        // A far viewpoint sees no perspective, and floats would lose the depths.
        let inverse_distances = (0..count as u32).map(|tier| (least + span * (tier as f32 + 0.5) / count).max(0.005));
        let mut all = allocate::filled(bytemuck::Zeroable::zeroed(), count as usize * VIEW_COUNT);
        let tiers: Vec<_> = inverse_distances
            .zip(all.chunks_mut(VIEW_COUNT))
            .map(|(inverse_distance, views)| Tier::new(cpu, (solid, roundness), &sphere, inverse_distance, views))
            .collect();

        // A plate that is seen edge-on fits every straight edge, and would crowd out its other views.
        // A rod that is seen end-on is as small, but no sliver.
        let view = |index: &usize| &all[*index];
        let compactness = |view: &View| view.area / (view.lengths[0] * view.lengths[0]).max(1e-6);
        if let Some(widest) = sphere.searched.iter().map(view).max_by(|one, other| one.area.total_cmp(&other.area)) {
            let is_sliver = |view: &View| {
                view.area < SLIVER * widest.area && compactness(view) < SLIVER_COMPACTNESS * compactness(widest)
            };
            sphere.searched.retain(|index| !is_sliver(view(index)));
        }
        Self { tiers, sphere, all, roundness, version: NEXT_VERSION.fetch_add(1, Ordering::Relaxed) }
    }

    /// The points in each whole bank.
    pub fn point_count(&self) -> u64 {
        (self.sphere.searched.len() * SEARCH_POINTS) as u64 * u64::from(ROLLS)
    }

    pub fn banks(&self, distance: f32, grade: usize) -> &Banks {
        let (tier, searched) = (&self.tiers[self.tier_at(distance)], &self.sphere.searched);
        // Made outside the lock, which a forked child could otherwise inherit for ever.
        tier.banks[grade].get().unwrap_or_else(|| {
            let (mut whole, mut pilot) = (Bank::default(), Bank::default());
            for (index, &direction) in searched.iter().enumerate() {
                let points =
                    (0..ROLLS).flat_map(|index| rolled(&tier.searched_points[direction], roll(index) * GRADES[grade]));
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

    fn tier_at(&self, distance: f32) -> usize {
        let gap = |&tier: &usize| (self.tiers[tier].inverse_distance - 1.0 / distance).abs().to_bits();
        (0..self.tiers.len()).min_by_key(gap).expect("there is a tier")
    }

    pub fn nearest_index(&self, viewpoint: Vec3) -> usize {
        self.tier_at(viewpoint.length()) * VIEW_COUNT + self.sphere.nearest(viewpoint.normalize())
    }

    pub fn nearest(&self, viewpoint: Vec3) -> &View {
        &self.all[self.nearest_index(viewpoint)]
    }
}

fn roll(index: u32) -> Vec2 {
    let (sin, cos) = libm::sincosf(TAU * index as f32 / ROLLS as f32);
    Vec2::new(cos, sin)
}

fn flatten(outline: &Outline, direction: Vec3, inverse_distance: f32) -> Vec<[Vec2; 2]> {
    let rotation = looking_from(direction);
    let project = |point: Vec3| {
        let seen = rotation * point;
        seen.truncate() / (1.0 + inverse_distance * seen.z)
    };
    let flat = outline
        .spread(SEARCH_POINTS)
        .into_iter()
        .map(|point| [project(point.at), (project(point.at + TANGENT_STEP * point.along) - project(point.at)).perp()]);
    // A sheet that is seen edge-on has no outline, and its points lie where no image reaches.
    flat.chain(iter::repeat([Vec2::splat(1500.0), Vec2::X])).take(SEARCH_POINTS).collect()
}

fn rolled(flat: &[[Vec2; 2]], roll: Vec2) -> impl Iterator<Item = Point> + Clone {
    flat.iter().map(move |&[at, normal]| {
        let (at, normal) = (roll.rotate(at), roll.rotate(normal));
        Point { x: nearest(at.x), y: nearest(at.y) as i16, channel: channel(bearing_deg(normal.into()), CHANNELS) }
    })
}
