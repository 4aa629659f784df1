//! Which step of each sector is the edge: those on which the sectors agree, by random sample consensus (RANSAC).

use super::{
    curve::Sector,
    least_squares::{Parameters, Sums, dot, quantile},
    params::*,
    steps::{Step, Steps},
};
use crate::stages::significance;

/// What is sought.
pub(super) struct Search<'a> {
    pub sectors: &'a [Sector],
    pub freedom: usize,
    pub is_closed: bool,
    pub reach: f32,
    /// Pixels between the samples of a profile.
    pub stride: f32,
    /// Pixels between sectors.
    pub spacing: f32,
    /// How far the profiles go on each side.
    pub range: f32,
    /// The signs that the contrast may have.
    pub signs: &'a [f32],
}

#[derive(Clone, Copy)]
pub(super) struct Consensus {
    pub parameters: Parameters,
    /// That of the contrast.
    pub sign: f32,
    /// Of the visible sectors, those that agree.
    pub share: f32,
    /// How far it moves the curve at most, where they do.
    pub greatest_move: f32,
    /// The evidence for it as a multiple of what is needed, if sectors are independent.
    pub significance: f32,
    score: f32,
}

impl Search<'_> {
    fn tolerance(&self) -> f32 {
        TOLERANCE * self.stride
    }

    pub fn consensus(&self, steps: &mut Steps, scratch: &mut Vec<f32>) -> Option<Consensus> {
        self.weigh(steps, scratch);
        let mut best: Option<Consensus> = None;
        let mut signs = [-1.0, 1.0].map(|sign| (sign, self.attainable(steps, sign)));
        signs.sort_by(|first, second| second.1.total_cmp(&first.1));
        for (sign, attainable) in signs {
            if attainable > best.map_or(0.0, |best| best.score) {
                let found = self.best_of_sign(steps, sign, attainable);
                best = best.filter(|best| best.score >= found.score).or(Some(found));
            }
        }
        let best = best.filter(|best| best.share >= MIN_SHARE)?;
        Some(Consensus { significance: self.significance(steps, &best), ..best }).filter(|best| best.significance > 1.0)
    }

    fn weigh(&self, steps: &mut Steps, scratch: &mut Vec<f32>) {
        let strongest = |sector| steps.of(sector).iter().map(|step| step.contrast.abs()).reduce(f32::max);
        let full = FULL_CONTRAST_SHARE * quantile(0.75, (0..self.sectors.len()).filter_map(strongest), scratch);
        for step in &mut steps.all {
            let is_wanted =
                step.offset.abs() <= self.reach + self.tolerance() && self.signs.contains(&step.contrast.signum());
            let nearness = 1.0 - DISTANCE_PENALTY * (step.offset.abs() / self.reach).min(1.0);
            step.weight = if is_wanted { (step.contrast.abs() / full).min(1.0) * nearness } else { 0.0 };
        }
    }

    /// The score that no shape can exceed.
    fn attainable(&self, steps: &Steps, sign: f32) -> f32 {
        (0..self.sectors.len()).filter_map(|sector| heaviest(steps.of(sector), sign)).map(|step| step.weight).sum()
    }

    fn best_of_sign(&self, steps: &Steps, sign: f32, attainable: f32) -> Consensus {
        let (count, mut sums) = (self.sectors.len(), Sums::default());
        for (index, sector) in self.sectors.iter().enumerate() {
            heaviest(steps.of(index), sign).inspect(|step| sums.add(step.weight, sector.jacobian, step.offset));
        }
        let mut best = self.judge(steps, sign, sums.solve());
        let mut random = fastrand::Rng::with_seed(0);
        for trial in 0..TRIALS_PER_PARAMETER * self.freedom {
            // A sector with a step of the edge has others too, so about half as many draws are good.
            let chance = (0..self.freedom).fold(0.5, |chance, _| chance * best.share);
            if best.score >= UNBEATABLE_SHARE * attainable || trial as f32 * chance > CERTAINTY {
                break;
            }
            // Sectors far apart fix a shape well, but only a stretch of it may show.
            let span = if trial % 2 == 0 { count } else { count.div_ceil(2) };
            let first = random.u32(..=if self.is_closed { count } else { count - span } as u32) as usize;
            let mut sums = Sums::default();
            for part in 0..self.freedom {
                let index = (first + (part * span + random.u32(..span as u32) as usize) / self.freedom) % count;
                let mut wanted = steps.of(index).iter().filter(|step| is_wanted(step, sign));
                let mut left = random.f32() * wanted.clone().map(|step| step.weight).sum::<f32>();
                let drawn = wanted.find(|step| {
                    left -= step.weight;
                    left <= 0.0
                });
                drawn.inspect(|step| sums.add(1.0, self.sectors[index].jacobian, step.offset));
            }
            let found = self.judge(steps, sign, sums.solve());
            if found.score > 0.8 * best.score || best.score == 0.0 {
                let refitted = self.refit(steps, &found);
                best = if refitted.score > best.score { refitted } else { best };
            }
        }
        self.refit(steps, &best)
    }

    /// The step of a sector that supports a shape, and by how much.
    #[inline(always)]
    fn supporter<'s>(&self, steps: &'s [Step], sign: f32, offset: f32) -> Option<(&'s Step, f32)> {
        let (mut best, mut most, sharpness) = (None, 0.0, 1.0 / self.tolerance());
        for step in steps {
            let miss = (step.offset - offset) * sharpness;
            let support = step.weight * (1.0 - miss * miss);
            if support > most && step.contrast * sign > 0.0 {
                (best, most) = (Some(step), support);
            }
        }
        best.map(|step| (step, most))
    }

    fn judge(&self, steps: &Steps, sign: f32, parameters: Parameters) -> Consensus {
        let (mut score, mut agreeing, mut greatest_move) = (0.0, 0, 0.0f32);
        for (index, sector) in self.sectors.iter().enumerate() {
            let offset = dot(&sector.jacobian, &parameters);
            if let Some((_, support)) = self.supporter(steps.of(index), sign, offset) {
                (score, agreeing) = (score + support, agreeing + 1);
            }
            greatest_move = greatest_move.max(offset.abs());
        }
        let share = (agreeing as f32 / steps.visible.max(1) as f32).min(1.0);
        let is_near = greatest_move <= MAX_MOVE * self.reach + self.tolerance();
        let (score, share) = if is_near { (score, share) } else { (0.0, 0.0) };
        Consensus { parameters, sign, share, greatest_move, significance: 0.0, score }
    }

    fn refit(&self, steps: &Steps, found: &Consensus) -> Consensus {
        let mut sums = Sums::default();
        for (index, sector) in self.sectors.iter().enumerate() {
            let supporter = self.supporter(steps.of(index), found.sign, dot(&sector.jacobian, &found.parameters));
            supporter.inspect(|(step, support)| sums.add(*support, sector.jacobian, step.offset));
        }
        self.judge(steps, found.sign, sums.solve())
    }

    /// Over 1 if steps as dense as the others, strewn at random, would hardly ever line up as well.
    fn significance(&self, steps: &Steps, found: &Consensus) -> f32 {
        let (visible, share) = (steps.visible as f64, f64::from(found.share));
        // Other clean edges are no sign of noise, so they count for no more than one.
        let alike = |sector| steps.of(sector).iter().filter(|step| step.contrast * found.sign > 0.0).count().min(3);
        let others = ((0..self.sectors.len()).map(alike).sum::<usize>() as f64 - share * visible).max(0.0) + 1.0;
        let chance = others / visible * f64::from(self.tolerance() / self.range);
        let places = f64::from(2.0 * self.reach / self.tolerance()).max(1.0);
        let tried = self.freedom as f64 * libm::log(places) - libm::log(FALSE_ALARMS);
        (significance::binomial(visible, share, chance.min(0.5)) / tried.min(visible)) as f32
    }

    /// The index of each sector's edge among its steps. An edge is followed where it wanders from the shape, as that is its
    /// form. It may change its sign, as a part does that lies on a light and a dark ground.
    pub fn choose(&self, steps: &Steps, found: &Consensus, chosen: &mut Vec<Option<usize>>) {
        let count = self.sectors.len();
        let expected = |sector: usize| dot(&self.sectors[sector].jacobian, &found.parameters);
        let index_of = |sector: usize, sign: f32, offset: f32| {
            let (step, _) = self.supporter(steps.of(sector), sign, offset)?;
            steps.of(sector).iter().position(|other| std::ptr::eq(other, step))
        };
        chosen.clear();
        chosen.extend((0..count).map(|sector| index_of(sector, found.sign, expected(sector))));
        if chosen.iter().all(Option::is_some) {
            return;
        }
        let last = if self.is_closed { 2 * count } else { count };
        let (forwards, backwards) = ((1..last).map(|to| (to - 1, to)), (1..last).rev().map(|from| (from, from - 1)));
        for (from, to) in forwards.chain(backwards).map(|(from, to)| (from % count, to % count)) {
            let (Some(index), None) = (chosen[from], chosen[to]) else { continue };
            let known = &steps.of(from)[index];
            let miss = |step: &Step| (step.offset - expected(to) - known.offset + expected(from)).abs();
            let is_alike = |step: &Step| step.weight > 0.0 && (0.5..2.0).contains(&(step.contrast / known.contrast));
            chosen[to] = steps
                .of(to)
                .iter()
                .position(|step| is_alike(step) && miss(step) < MAX_WANDER * self.spacing.max(self.stride));
        }
        for (sector, chosen) in chosen.iter_mut().enumerate() {
            *chosen = chosen.or_else(|| index_of(sector, -found.sign, expected(sector)));
        }
    }
}

fn is_wanted(step: &Step, sign: f32) -> bool {
    step.weight > 0.0 && step.contrast * sign > 0.0
}

fn heaviest(steps: &[Step], sign: f32) -> Option<&Step> {
    steps.iter().filter(|step| is_wanted(step, sign)).max_by(|first, second| first.weight.total_cmp(&second.weight))
}
