//! The accumulator as an array.

use houghly_kernels::lines::peaks::{PeakRule, Row};

use super::{
    LineOptions,
    transform::{MAX_CELLS, Transform, Voted},
};
use crate::{
    Engine, Error, Result, Scene,
    allocate::Collect,
    engine::{Cost, Task, Worker},
    scene::Extent,
};

/// The votes from which [`Engine::lines`] starts.
///
/// Row `i` is the angle `theta_range_deg.0 + i * theta_step_deg`. Column `j` is the distance
/// `(j - (distances - 1) / 2) * rho_step`, so the middle column is zero.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Accumulator {
    /// Row by row.
    pub votes: Vec<u32>,
    /// How many rows there are.
    pub angles: usize,
    /// How many columns there are: an odd number.
    pub distances: usize,
}

impl Engine {
    /// The line transform's accumulator. An image's edges vote near their own direction, and an
    /// edge map's at every angle.
    pub fn accumulator<'a>(&self, scene: impl Into<Scene<'a>>, options: &LineOptions) -> Result<Accumulator> {
        let transform = options.transform(scene.into(), PeakRule::above(u32::MAX))?;
        Error::check_size("the accumulator", 2 * transform.cells() as u64, MAX_CELLS, "cells")?;
        // The transform starts within [0, 180), and half a turn on is the same line with -rho.
        let is_mirrored = !(0.0..180.0).contains(&options.theta_range_deg.0.rem_euclid(360.0));
        self.run_one(Ok(AccumulatorTask { transform, is_mirrored }))
    }
}

struct AccumulatorTask<'a> {
    transform: Transform<'a>,
    is_mirrored: bool,
}

impl Task for AccumulatorTask<'_> {
    type Output = Accumulator;

    fn extent(&self) -> Extent {
        self.transform.extent
    }

    fn cost(&self) -> Cost {
        self.transform.cost()
    }

    fn run(tasks: &mut [Self], Worker { cpu, host, gpu }: Worker) -> Result<Vec<Accumulator>> {
        let Self { transform, is_mirrored } = &tasks[0];
        let (edges, scratch) = host.pair::<_, super::Scratch>();
        let mut voted = Voted::new(&[transform], cpu, edges, &mut scratch.transform, gpu)?;
        let (table, reach) = (voted.table, transform.grid.bins as i32 - 3);
        let (cells, sign) = (voted.votes()?, if *is_mirrored { -1 } else { 1 });
        let rows = (0..table.len() as u32).map(|row| Row::new(cells, &transform.grid, table, row));
        let votes = rows.flat_map(|row| (-reach..=reach).map(move |bin| row.at(sign * bin))).collect_or_unwind();
        Ok(vec![Accumulator { votes, angles: table.len(), distances: 2 * reach as usize + 1 }])
    }
}
