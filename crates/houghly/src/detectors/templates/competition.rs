//! Templates that compete: an object that several match goes to the one that explains it best.

use houghly_kernels::templates::fit::Similarity2;

use super::{Match, MatchOptions, Template, nms::are_within_reach, params::*, region::overlap};
use crate::{
    allocate::{self, Grow},
    stages::{neighbours::Neighbours, nms::suppress_nearby},
};

struct Claim {
    template: usize,
    row: usize,
    pose: Similarity2,
    merit: f64,
}

impl MatchOptions {
    /// Applies `compete`, and then `limit`, to the matches that each template has in one scene.
    ///
    /// [`Engine::matches_of_each`](crate::Engine::matches_of_each) does this itself. It is for matches that were
    /// found one template at a time, with no limit, as they are in windows.
    pub fn select_among(&self, templates: &[&Template], of_each: &mut [Vec<Match>]) {
        if self.compete {
            compete(templates, of_each, self.max_overlap.map_or(MAX_OVERLAP, |share| share as f32));
        }
        of_each.iter_mut().for_each(|matches| matches.truncate(self.limit.unwrap_or(usize::MAX)));
    }
}

fn compete(templates: &[&Template], of_each: &mut [Vec<Match>], max_overlap: f32) {
    let mut claims = Vec::new();
    for (template, (Template(own), matches)) in templates.iter().zip(&*of_each).enumerate() {
        let length = own.outline.detail_near(0).points.len() as f64;
        claims.extend_or_unwind(matches.iter().enumerate().map(|(row, found)| {
            let merit = found.score + MERIT_PER_OCTAVE * libm::log2(length * found.scale);
            Claim { template, row, pose: own.pose_of(found), merit }
        }));
    }
    allocate::sort_by(&mut claims, |one, other| other.merit.total_cmp(&one.merit));
    let span = NEIGHBOUR_SPAN * claims.iter().map(|claim| claim.pose.radius).fold(0.0, f32::max);
    let region = |claim: &Claim| &templates[claim.template].0.outline.region;
    suppress_nearby(
        &mut claims,
        &mut Neighbours::default(),
        |claim| (claim.pose.at, span),
        |claim, nearby| {
            !nearby.iter().any(|better| {
                better.template != claim.template
                    && are_within_reach(&claim.pose, &better.pose)
                    && overlap((region(claim), &claim.pose), (region(better), &better.pose)) > max_overlap
            })
        },
    );
    claims.sort_unstable_by_key(|claim| (claim.template, claim.row));
    let mut winners = claims.iter().peekable();
    for (template, matches) in of_each.iter_mut().enumerate().take(templates.len()) {
        let mut rows = 0..;
        matches.retain(|_| {
            let row = rows.next();
            winners.next_if(|claim| claim.template == template && Some(claim.row) == row).is_some()
        });
    }
}
