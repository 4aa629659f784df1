//! The normal equations of a weighted least-squares step: (J' W J + D) x = J' W r, for a Jacobian J, weights W,
//! residuals r and a diagonal D that damps the step (Levenberg).

use crate::simt::unrolled;

/// How many distinct sums the equations have: the upper triangle, with the right-hand side ending each row.
pub const fn term_count(unknowns: usize) -> usize {
    unknowns * (unknowns + 3) / 2
}

/// Where among those sums an entry lies, for a column that is not before the row.
#[inline(always)]
pub const fn term_index(unknowns: usize, row: usize, column: usize) -> usize {
    row * (2 * unknowns + 1 - row) / 2 + column
}

/// Passes on the index and value of each term of one observation, for callers that sum in lanes or in integers.
#[inline(always)]
pub fn for_each_term<const N: usize>(weight: f32, jacobian: [f32; N], residual: f32, mut add: impl FnMut(usize, f32)) {
    unrolled::<N>(
        #[inline(always)]
        |row| {
            let weighted = weight * jacobian[row];
            unrolled::<N>(
                #[inline(always)]
                |column| {
                    if column >= row {
                        add(term_index(N, row, column), weighted * jacobian[column])
                    }
                },
            );
            add(term_index(N, row, N), weighted * residual);
        },
    );
}

/// For `N` unknowns. `COLUMNS` is one more, for the right-hand side.
#[derive(Clone, Copy)]
pub struct NormalEquations<const N: usize, const COLUMNS: usize>([[f32; COLUMNS]; N]);

impl<const N: usize, const COLUMNS: usize> NormalEquations<N, COLUMNS> {
    pub const ZERO: Self = Self([[0.0; COLUMNS]; N]);

    /// From the sums of [`for_each_term`], by their indices.
    #[inline(always)]
    pub fn from_terms(sum: impl Fn(usize) -> f32) -> Self {
        let mut rows = Self::ZERO.0;
        unrolled::<N>(
            #[inline(always)]
            |row| {
                unrolled::<COLUMNS>(
                    #[inline(always)]
                    |column| {
                        rows[row][column] =
                            if column < row { rows[column][row] } else { sum(term_index(N, row, column)) }
                    },
                )
            },
        );
        Self(rows)
    }

    /// Adds one observation.
    #[inline(always)]
    pub fn add(&mut self, weight: f32, jacobian: [f32; N], residual: f32) {
        for (row, derivative) in self.0.iter_mut().zip(jacobian) {
            unrolled::<N>(|column| row[column] += weight * derivative * jacobian[column]);
            row[N] += weight * derivative * residual;
        }
    }

    pub fn trace(&self) -> f32 {
        (0..N).map(|row| self.0[row][row]).sum()
    }

    /// By how much a step that solves them lowers the weighted sum of squared residuals, damping included.
    #[inline(always)]
    pub fn cost_decrease(&self, step: [f32; N]) -> f32 {
        let mut sum = -0.0;
        unrolled::<N>(|row| sum += step[row] * self.0[row][N]);
        sum
    }

    /// The step, with each unknown's damping added to the diagonal.
    #[inline(always)]
    pub fn solve_damped(mut self, damping: [f32; N]) -> [f32; N] {
        unrolled::<N>(|row| self.0[row][row] += damping[row]);
        solve(self.0)
    }
}

/// Solves `N` equations, each row ending with its right-hand side, by Gauss-Jordan elimination.
/// The matrix must be positive definite, and so needs no pivoting.
#[inline(always)]
pub fn solve<const N: usize, const COLUMNS: usize>(mut rows: [[f32; COLUMNS]; N]) -> [f32; N] {
    unrolled::<N>(
        #[inline(always)]
        |pivot| {
            let inverse = 1.0 / rows[pivot][pivot];
            unrolled::<COLUMNS>(
                #[inline(always)]
                |column| rows[pivot][column] *= inverse,
            );
            unrolled::<N>(
                #[inline(always)]
                |row| {
                    let factor = if row == pivot { 0.0 } else { rows[row][pivot] };
                    unrolled::<COLUMNS>(
                        #[inline(always)]
                        |column| rows[row][column] -= factor * rows[pivot][column],
                    );
                },
            );
        },
    );
    let mut solution = [0.0; N];
    unrolled::<N>(|row| solution[row] = rows[row][N]);
    solution
}

#[test]
fn the_step_zeroes_the_gradient_of_the_damped_cost() {
    let observation = |index: u8| {
        let x = f32::from(index) / 10.0 - 1.0;
        (1.5 + x, [1.0, x, x * x], (3.0 * x).sin())
    };
    let (mut added, mut sums) = (NormalEquations::<3, 4>::ZERO, [0.0; term_count(3)]);
    for (weight, jacobian, residual) in (0..20).map(observation) {
        added.add(weight, jacobian, residual);
        for_each_term(weight, jacobian, residual, |index, term| sums[index] += term);
    }
    let damping = [0.0, 0.5, 3.0];
    for step in [added, NormalEquations::from_terms(|index| sums[index])].map(|both| both.solve_damped(damping)) {
        for unknown in 0..3 {
            let mut gradient = damping[unknown] * step[unknown];
            for (weight, jacobian, residual) in (0..20).map(observation) {
                let predicted: f32 = (0..3).map(|other| jacobian[other] * step[other]).sum();
                gradient += weight * jacobian[unknown] * (predicted - residual);
            }
            assert!(gradient.abs() < 1e-4, "{gradient}");
        }
    }
}
