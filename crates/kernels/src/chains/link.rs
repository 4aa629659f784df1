//! Which neighbours a point chooses.

use super::params::*;
use crate::{
    bits::set_bits,
    edges::points::{DeviceField, EdgeField, EdgePoint},
    math::{cross, dot},
    simt::{Kernel, Shape, Span, Thread},
};

/// The indices of the points that one has chosen or is linked to, [`AHEAD`] and [`BEHIND`].
pub type Links = [u32; 2];

pub const AHEAD: usize = 0;
pub const BEHIND: usize = 1;

/// In place of an index, or of a cost.
pub const NONE: u32 = u32::MAX;

/// The side of `earlier` on which a point that is later in raster order lies, and the cost of linking them. That is the
/// bits of a positive float, which order as it does.
///
/// `step` leads from pixel to pixel. The points would not give the order, as two on a staircase may coincide.
#[inline(always)]
pub fn offer(earlier: EdgePoint, later: EdgePoint, step: [f32; 2]) -> (usize, u32) {
    let normal = [earlier.normal[0] + later.normal[0], earlier.normal[1] + later.normal[1]];
    let (across, cosine) = (dot([later.x - earlier.x, later.y - earlier.y], normal), dot(earlier.normal, later.normal));
    let cost = dot(step, step) + ACROSS_COST * across * across + TURN_COST * (1.0 - cosine);
    (if cross(step, normal) >= 0.0 { AHEAD } else { BEHIND }, if cosine > MIN_COSINE { cost.to_bits() } else { NONE })
}

/// The cheapest touching point on each side. The first of equals wins.
#[inline(always)]
pub fn choose(field: &EdgeField, [x, y]: [i32; 2], index: u32) -> Links {
    const MIDDLE: u32 = 4 + 1;
    let three = |y: i32| field.edges_across(x, y, true, -1, 3);
    let (point, mut ahead, mut behind) = (field.points[index as usize], (NONE, NONE), (NONE, NONE));
    for bit in set_bits((three(y - 1) | (three(y) & 0b101) << 4 | three(y + 1) << 8).into()) {
        let other = field.index_of(x as u32 + bit % 4 - 1, y as u32 + bit / 4 - 1);
        let (neighbour, is_later) = (field.points[other as usize], bit > MIDDLE);
        let (earlier, later) = if is_later { (point, neighbour) } else { (neighbour, point) };
        let step = [bit % 4, bit / 4].map(|place| if is_later { place as f32 - 1.0 } else { 1.0 - place as f32 });
        let (side, cost) = offer(earlier, later, step);
        match (side == AHEAD) == is_later {
            true if cost < ahead.0 => ahead = (cost, other),
            false if cost < behind.0 => behind = (cost, other),
            _ => {}
        }
    }
    [ahead.1, behind.1]
}

/// Those of a point's choices that have chosen it in return. It takes no branch.
#[inline(always)]
pub fn mutual(choices: &[Links], index: u32) -> Links {
    let [ahead, behind] = choices[index as usize];
    // No point chooses itself, so its own choices can stand in for those of none.
    let returned = |other: u32, side: usize| choices[if other == NONE { index } else { other } as usize][side] == index;
    [if returned(ahead, BEHIND) { ahead } else { NONE }, if returned(behind, AHEAD) { behind } else { NONE }]
}

/// Has each point [`choose`].
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ChooseNeighbours<'a> {
    pub field: DeviceField<'a>,
    pub choices: Span<'a, Links>,
    /// Each point's pixel, counted in raster order.
    pub pixels: Span<'a, u32>,
}

impl Kernel for ChooseNeighbours<'_> {
    fn shape(&self) -> Shape {
        self.field.shape()
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let field = self.field.read(thread);
        self.field.for_each_pixel(
            thread,
            #[inline(always)]
            |[x, y], index| {
                self.choices.cells(thread)[index].set(choose(&field, [x, y], index as u32));
                self.pixels.cells(thread)[index].set(y as u32 * field.width + x as u32);
            },
        );
    }
}

/// Fills `links` with the [`mutual`] choices. A thread takes a point.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct KeepMutual<'a> {
    pub choices: Span<'a, Links>,
    pub links: Span<'a, Links>,
}

impl Kernel for KeepMutual<'_> {
    fn shape(&self) -> Shape {
        Shape::covering(self.links.len() as u32, 256)
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        if let Some(slot) = self.links.cells(thread).get(thread.global_index() as usize) {
            slot.set(mutual(self.choices.read(thread), thread.global_index()));
        }
    }
}
