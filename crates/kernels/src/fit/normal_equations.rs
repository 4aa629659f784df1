//! The normal equations of a weighted least-squares step.

use crate::simt::unrolled;

/// Solves `N` equations, each row ending with its right-hand side, by Gauss-Jordan elimination.
/// The matrix must be positive definite, and so needs no pivoting.
#[inline(always)]
pub fn solve<const N: usize, const COLUMNS: usize>(mut rows: [[f32; COLUMNS]; N]) -> [f32; N] {
    unrolled::<N>(
        #[inline(always)]
        |pivot| {
            let inverse = 1.0 / rows[pivot][pivot];
            unrolled::<COLUMNS>(|column| rows[pivot][column] *= inverse);
            unrolled::<N>(
                #[inline(always)]
                |row| {
                    let factor = if row == pivot { 0.0 } else { rows[row][pivot] };
                    unrolled::<COLUMNS>(|column| rows[row][column] -= factor * rows[pivot][column]);
                },
            );
        },
    );
    let mut solution = [0.0; N];
    unrolled::<N>(|row| solution[row] = rows[row][N]);
    solution
}
