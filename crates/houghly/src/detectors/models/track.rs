//! Refining a pose in all six degrees of freedom: look for an edge from each mark of the outline,
//! fit by weighted least squares, and look again with a shorter reach (after Harris's RAPiD).

use fearless_simd::Simd;
use fearless_simd_macros::simd;
use glam::Vec3;
use houghly_kernels::{
    fit::normal_equations::solve,
    math::ramp,
    sample::normal_search::{Aim, LEAST_FACING, STRIP},
    simt::unrolled,
};

use super::{
    camera::Lens,
    field::{Field, UNIT},
    outline::Mark,
    stance::Stance,
};
use crate::{
    allocate::Collect,
    cpu::{Cpu, vectorized},
};

/// Marks are weighed this many at a time. Each lane has its own sums, so every SIMD level adds alike.
pub(super) const LANES: usize = 16;

/// The reach of the last passes, in pixels.
const LAST_REACH: f32 = 1.75;

/// Added to each mark's company, so that no speck of the outline outweighs a line.
const LEAST_COMPANY: f32 = 0.02;

/// Marks, field by field.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub(super) struct Block([[f32; LANES]; 8]);

impl Block {
    pub fn marks(&self) -> impl Iterator<Item = Mark> {
        (0..LANES).map(|lane| {
            let [x, y, z, along @ .., outer, rarity] = self.0.map(|field| field[lane]);
            Mark {
                at: Vec3::new(x, y, z),
                along: along.into(),
                is_outer: outer > 0.0,
                company: 1.0 / rarity - LEAST_COMPANY,
            }
        })
    }
}

pub(super) fn blocks(marks: &[Mark]) -> Vec<Block> {
    let block = |marks: &[Mark; LANES]| {
        let fields = marks.map(|Mark { at, along, is_outer, company }| {
            [
                at.x,
                at.y,
                at.z,
                along.x,
                along.y,
                along.z,
                f32::from(u8::from(is_outer)),
                1.0 / (company + LEAST_COMPANY),
            ]
        });
        Block(std::array::from_fn(|field| fields.map(|mark| mark[field])))
    };
    marks.as_chunks().0.iter().map(block).collect_or_unwind()
}

/// What the marks see, as means over all of them.
#[derive(Clone, Copy, Debug)]
pub(super) struct Support {
    /// The share with an edge within about a pixel and 20 degrees.
    pub met: f32,
    /// The share with one within about half a pixel and 12 degrees.
    pub exact: f32,
    /// The share that is on the silhouette, and the share that is both there and met.
    pub outer: f32,
    pub outer_met: f32,
    /// How much of an edge there is a few pixels within the silhouette, from 0 to 1.
    pub busy: f32,
    /// Like `met`, but each line of the outline counts about the same, however long it is.
    pub varied: f32,
    /// Like `met`, but the faint ripples of a shaded surface count for little.
    pub firm: f32,
}

/// How a pose is refined.
#[derive(Clone, Copy)]
pub(super) struct Course {
    /// How many pixels off it may start.
    pub reach: f32,
    pub passes: u32,
    /// It has settled when it moves fewer pixels than this.
    pub settled: f32,
    /// How strongly the last passes discount the edges that fit badly.
    pub sharpness: f32,
    /// Holds still what the edges fix only weakly, such as the tilt of a silhouette.
    pub stiffness: f32,
}

/// The upper triangle of the normal equations with their right-hand side, and then the support.
const TERMS: usize = 27;
const SUMS: usize = TERMS + 8;

impl Course {
    /// The support is that of the last pass, from before its step. A pose that finds no edges has none.
    pub fn follow(
        &self,
        cpu: Cpu,
        field: &Field,
        lens: &Lens,
        marks: &[Block],
        stance: &mut Stance,
    ) -> Option<Support> {
        let (mut reach, mut support) = (self.reach, None);
        for passes in 1..=self.passes {
            let is_last_reach = reach <= LAST_REACH;
            let sums = vectorized!(
                cpu,
                pass(field, lens, marks, stance, [reach, if is_last_reach { self.sharpness } else { 0.0 }])
            );
            let [met, exact, outer, outer_met, busy, rarity, rare, firm] =
                std::array::from_fn(|index| sums[TERMS + index] / (LANES * marks.len()) as f32);
            let movement = self.step(&sums, lens, stance)?;
            support = Some(Support { met, exact, outer, outer_met, busy, varied: rare / rarity, firm });
            if is_last_reach && movement < self.settled {
                break;
            }
            let next = (0.6 * reach).max(2.0 * movement).min(reach);
            reach = if passes + 1 >= self.passes { LAST_REACH } else { next.max(LAST_REACH) };
        }
        support
    }

    /// Moves to the best fit, and says about how many pixels that was, unless there is no such thing.
    fn step(&self, sums: &[f32; SUMS], lens: &Lens, stance: &mut Stance) -> Option<f32> {
        let (mut rows, mut terms, weight) = ([[0.0; 7]; 6], sums.iter(), sums[0] + sums[7]);
        (0..6).for_each(|row| {
            (row..7).zip(&mut terms).for_each(|(column, term)| rows[row][column] = term / weight);
            (0..row).for_each(|column| rows[row][column] = rows[column][row]);
            rows[row][row] += self.stiffness;
        });
        let (step, radius) = (solve(rows), lens.mean_focal() / stance.centre.z);
        let movement = step.iter().zip(&rows).map(|(step, row)| step * row[6]).sum::<f32>().abs().sqrt();
        let [x, y, retreat, turn @ ..] = step.map(|pixels| pixels / radius);
        let centre = stance.centre * (1.0 + retreat) + Vec3::new(x, y, 0.0);
        (movement < 8.0 && centre.z > 1.05).then(|| {
            *stance = Stance { centre, ..stance.turned(turn.into()) };
            movement
        })
    }
}

#[simd]
fn pass<S: Simd>(
    _: S,
    field: &Field,
    lens: &Lens,
    marks: &[Block],
    stance: &Stance,
    [reach, sharpness]: [f32; 2],
) -> [f32; SUMS] {
    let (lens, stance, mut sums) = (*lens, *stance, [[0.0; LANES]; SUMS]);
    let (stride, per_focal) = (field.stride() as u32, lens.focal / lens.mean_focal());
    for Block(block) in marks {
        let (mut aims, mut levers, mut firsts, mut steps) =
            ([[0.0; LANES]; 4], [[0.0; LANES]; 6], [0; LANES], [0; LANES]);
        for lane in 0..LANES {
            let vector = |first: usize| Vec3::new(block[first][lane], block[first + 1][lane], block[first + 2][lane]);
            let arm = stance.rotation * vector(0);
            let point = arm + stance.centre;
            let pixel = lens.project(point);
            let along = lens.project(point + 0.02 * (stance.rotation * vector(3))) - pixel;
            let normal = -along.perp() * (1.0 / (along.length() + 1e-9));
            // How the offset changes as the point moves. The unknowns are in pixels at one radius.
            let nearness = 1.0 / point.z;
            let across = normal * per_focal * (stance.centre.z * nearness);
            let pull = across.extend(-across.dot(point.truncate()) * nearness);
            let torque = arm.cross(pull);
            let (aim, lever) = (
                [pixel.x, pixel.y, normal.x, normal.y],
                [pull.x, pull.y, -pull.dot(arm), torque.x, torque.y, torque.z],
            );
            unrolled::<4>(
                #[inline(always)]
                |index| aims[index][lane] = aim[index],
            );
            unrolled::<6>(
                #[inline(always)]
                |index| levers[index][lane] = lever[index],
            );
            let aim = Aim { at: pixel.into(), normal: normal.into() };
            steps[lane] = if aim.is_along_row() { 1 } else { stride };
            firsts[lane] = field.index(aim.pixel()) - (STRIP as u32 / 2 - 1) * steps[lane];
        }
        let mut strips = [[0u32; LANES]; STRIP - 2];
        for lane in 0..LANES {
            let strip = &field.gradients[firsts[lane] as usize..][..=(STRIP - 3) * steps[lane] as usize];
            unrolled::<{ STRIP - 2 }>(
                #[inline(always)]
                |step| {
                    // SAFETY: the slice reaches to the last step.
                    let [x, y] = unsafe { *strip.get_unchecked(step * steps[lane] as usize) };
                    strips[step][lane] = u32::from(x as u16) | u32::from(y as u16) << 16;
                },
            );
        }
        for lane in 0..LANES {
            let aim = Aim { at: [aims[0][lane], aims[1][lane]], normal: [aims[2][lane], aims[3][lane]] };
            let (mut squares, mut pulls) = ([0.0; STRIP], [0.0; STRIP]);
            unrolled::<{ STRIP - 2 }>(
                #[inline(always)]
                |step| {
                    let word = strips[step][lane] as i32;
                    let (x, y) = ((word << 16 >> 16) as f32 * (1.0 / UNIT), (word >> 16) as f32 * (1.0 / UNIT));
                    (squares[step + 1], pulls[step + 1]) = (x * x + y * y, x * aim.normal[0] + y * aim.normal[1]);
                },
            );
            let sighting = aim.choose(1.0, reach, squares, pulls);
            let (offset, facing, inside) =
                (sighting.offset, sighting.facing.abs(), if aim.is_inside(field.size) { 1.0 } else { 0.0 });
            let faced = inside * ramp((facing - LEAST_FACING) * (1.0 / (0.96 - LEAST_FACING)));
            let nearness = ramp(1.0 - offset * offset / (reach * reach));
            let doubt = 1.0 + sharpness * (offset * offset + 15.0 * (1.0 - facing * facing)) + 2.0 / sighting.energy;
            let weight = faced * nearness * nearness / doubt;
            let lever = |index: usize| if index < 6 { levers[index][lane] } else { offset };
            unrolled::<6>(
                #[inline(always)]
                |row| {
                    unrolled::<7>(
                        #[inline(always)]
                        |column| {
                            if column >= row {
                                sums[row * (13 - row) / 2 + column][lane] += weight * lever(row) * lever(column);
                            }
                        },
                    )
                },
            );
            let met = faced * ramp((1.5 - offset.abs()) * (1.0 / 0.75));
            let exact = inside * ramp((facing - 0.96) * 40.0) * ramp((0.8 - offset.abs()) * 2.0);
            let (outer, rarity) = (block[6][lane], block[7][lane]);
            let within = if aim.normal[0] + aim.normal[1] > 0.0 { squares[1] } else { squares[STRIP - 2] };
            let busy = outer * within * within / (within * within + 36.0);
            let firm = met * ramp((sighting.energy - 1.5) * (1.0 / 3.0));
            let tallies = [met, exact, outer, outer * met, busy, rarity, rarity * met, firm];
            unrolled::<8>(
                #[inline(always)]
                |index| sums[TERMS + index][lane] += tallies[index],
            );
        }
    }
    sums.map(
        #[inline(always)]
        |mut lanes| {
            for half in [8, 4, 2, 1] {
                (0..half).for_each(|lane| lanes[lane] += lanes[lane + half]);
            }
            lanes[0]
        },
    )
}
