use fearless_simd::Level;
use houghly_kernels::outlines::{Area, BORDER, CELL, Hit, MAX_EVIDENCE, Point};

use super::{Bank, cpu, gpu};
use crate::{
    cpu::{Cpu, team::Team},
    gpu::{Gpu, emulated, lane::Lane},
    testing::{Picture, levels},
};

/// The search, written to be read.
fn plain_search(area: &Area, evidence: &Picture<u8>, bank: &Bank) -> Vec<Hit> {
    let at = |x: i32, y: i32| match (0..evidence.width as i32).contains(&x) && (0..evidence.height as i32).contains(&y)
    {
        true => evidence.at(x as isize, y as isize, 0).into(),
        false => area.blank,
    };
    let (mut hits, [across, down]) = (Vec::new(), area.places());
    for (index, outline) in (0..).zip(&bank.outlines) {
        let points = &bank.points[outline.first as usize..][..outline.len as usize];
        for (left, top) in (0..down).step_by(8).flat_map(|top| (0..across).step_by(4).map(move |left| (left, top))) {
            let places =
                (top..down.min(top + CELL[1])).flat_map(|y| (left..across.min(left + CELL[0])).map(move |x| (x, y)));
            let sums = places.map(|(x, y)| {
                let (x, y) = (x as i32 - area.margin as i32, y as i32 - area.margin as i32);
                Hit { sum: points.iter().map(|point| at(x + point.x, y + point.y)).sum(), outline: index, x, y }
            });
            hits.extend(sums.rev().max_by_key(|hit| hit.sum).filter(|hit| hit.sum >= outline.threshold));
        }
    }
    hits.sort();
    hits
}

#[test]
fn the_search_equals_the_plain_one() {
    let gpus: Vec<_> = [emulated::gpu(4, 1 << 30)].into_iter().chain(Gpu::open(0).ok()).collect();
    for seed in 0..12 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let evidence = Picture::from_fn(random.usize(1..200), random.usize(1..40), |_, _| random.u8(..=MAX_EVIDENCE));
        let area = Area {
            size: [evidence.width as u32, evidence.height as u32],
            margin: random.u32(..12),
            blank: random.u32(..4),
        };
        let (mut bank, mut plane) = (Bank::default(), vec![area.blank as u8; area.plane_len()]);
        for (y, row) in evidence.samples.chunks(evidence.width).enumerate() {
            plane[(y + BORDER[1] as usize) * area.stride() as usize + BORDER[0] as usize..][..row.len()]
                .copy_from_slice(row);
        }
        for _ in 0..4 {
            let (len, reach) = (random.u32(1..120), random.choice([4, 30, 300]).unwrap());
            bank.push(
                (0..len).map(|_| Point { x: random.i32(-reach..reach), y: random.i32(-reach..reach) / 3 }),
                5 * len / 2,
            );
        }

        let (expected, mut hits) = (plain_search(&area, &evidence, &bank), Vec::new());
        for level in levels().into_iter().map(|(_, level)| level).chain([Level::new()]) {
            cpu::Scratch::default().search(Cpu { level, team: Team::eager(2) }, &area, &plane, &bank, &mut hits);
            hits.sort();
            assert!(hits == expected, "seed {seed} at {level:?}");
        }
        for &gpu in &gpus {
            let fill = |lane: &mut Lane, span: houghly_kernels::simt::Span<u8>| {
                lane.upload(span, |staged| staged.copy_from_slice(&plane))
            };
            gpu::Scratch::default().search(&mut Lane::new(gpu).unwrap(), area, fill, &bank, &mut hits).unwrap();
            hits.sort();
            assert!(hits == expected, "seed {seed} on a GPU");
        }
    }
}
