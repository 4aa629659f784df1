//! Fitting a curve's parameters to offsets along its normals.

use houghly_kernels::fit::normal_equations::{NormalEquations, for_each_term, term_count, term_index};

/// A curve with fewer leaves the rest at 0.
pub(super) type Parameters = [f32; 5];
pub(super) type Matrix = [Parameters; 5];

/// What keeps the equations regular, as a share of their trace.
const RIDGE: f32 = 3e-7;

pub(super) fn dot(first: &Parameters, second: &Parameters) -> f32 {
    first[0] * second[0] + first[1] * second[1] + first[2] * second[2] + first[3] * second[3] + first[4] * second[4]
}

/// The sums of the normal equations.
#[derive(Clone, Copy, Default)]
pub(super) struct Sums([f32; term_count(5)]);

impl Sums {
    #[inline(always)]
    pub fn add(&mut self, weight: f32, jacobian: Parameters, offset: f32) {
        for_each_term(weight, jacobian, offset, |index, term| self.0[index] += term);
    }

    pub fn solve(&self) -> Parameters {
        let equations = NormalEquations::<5, 6>::from_terms(|index| self.0[index]);
        equations.solve_damped([RIDGE * equations.trace(); 5])
    }

    /// The solution for another right-hand side.
    pub fn solve_for(mut self, right: Parameters) -> Parameters {
        (0..5).for_each(|row| self.0[term_index(5, row, 5)] = right[row]);
        self.solve()
    }

    /// The inverse of their matrix, for the first so many parameters.
    pub fn inverse(&self, freedom: usize) -> Matrix {
        let column = |index| self.solve_for(std::array::from_fn(|row| f32::from(row == index)));
        std::array::from_fn(|index| if index < freedom { column(index) } else { [0.0; 5] })
    }
}

/// The value that a share of the others do not exceed. NaN if there are none.
pub(super) fn quantile(share: f32, values: impl Iterator<Item = f32>, scratch: &mut Vec<f32>) -> f32 {
    scratch.clear();
    scratch.extend(values);
    let rank = (share * scratch.len() as f32) as usize;
    if rank < scratch.len() { *scratch.select_nth_unstable_by(rank, f32::total_cmp).1 } else { f32::NAN }
}
