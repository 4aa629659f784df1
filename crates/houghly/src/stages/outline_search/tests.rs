use fearless_simd::Level;
use houghly_kernels::{
    outlines::{Area, BORDER, Hit, MAX_EVIDENCE, Point},
    simt::Span,
};

use super::{Bank, cpu, gpu};
use crate::{
    cpu::{Cpu, team::Team},
    gpu::{Gpu, emulated, queue::GpuQueue},
    testing::{Picture, levels},
};

pub fn plain_sum(area: &Area, evidence: &[Picture<u8>], points: &[Point], x: i32, y: i32) -> u16 {
    let at = |point: &Point| {
        let (x, y) = (x + point.x, y + i32::from(point.y));
        let is_inside = (0..area.size[0] as i32).contains(&x) && (0..area.size[1] as i32).contains(&y);
        if is_inside {
            evidence[point.channel as usize].at(x as isize, y as isize, 0).into()
        } else {
            area.blank as u16
        }
    };
    points.iter().map(at).sum()
}

pub fn random_area(random: &mut fastrand::Rng) -> Area {
    Area {
        size: [random.u32(1..200), random.u32(1..40)],
        channels: random.u32(1..4),
        margin: random.u32(..12),
        blank: random.u32(..4),
        threshold: random.u32(..100),
        hits_per_cell: random.u32(1..9),
    }
}

pub fn plane_of(area: &Area, evidence: &[Picture<u8>]) -> Vec<u8> {
    let (width, mut plane) = (area.size[0] as usize, vec![area.blank as u8; area.plane_len()]);
    for (channel, evidence) in evidence.iter().enumerate() {
        for (y, row) in evidence.samples.chunks(width).enumerate() {
            let y = channel * area.channel_rows() as usize + BORDER[1] as usize + y;
            plane[y * area.stride() as usize + BORDER[0] as usize..][..width].copy_from_slice(row);
        }
    }
    plane
}

pub fn random_bank(random: &mut fastrand::Rng, area: &Area, longest: u32) -> Bank {
    let mut bank = Bank::default();
    for _ in 0..4 {
        let (members, len, reach) = (random.u32(1..5), random.u32(1..longest), random.choice([4, 30, 300]).unwrap());
        let mut point = || Point {
            x: random.i32(-reach..reach),
            y: random.i32(-reach..reach) as i16 / 3,
            channel: random.u16(..area.channels as u16),
        };
        bank.push_group(members, (0..members * len).map(|_| point()), 5 * len / 2);
    }
    bank
}

/// The search, written to be read.
fn plain_search(area: &Area, evidence: &[Picture<u8>], bank: &Bank) -> Vec<Hit> {
    let ([width, height], margin, mut hits) = (area.size.map(|side| side as i32), area.margin as i32, Vec::new());
    for group in &bank.groups {
        for top in (-margin..height + margin).step_by(8) {
            for left in (-margin..width + margin).step_by(4) {
                let best = |(x, y)| {
                    let hit = |member| {
                        let sum = plain_sum(area, evidence, group.points(&bank.points, member), x, y);
                        Hit { sum, ground: 0, outline: group.first_outline + member, x, y }
                    };
                    (0..group.members).map(hit).rev().max_by_key(|hit| hit.sum).unwrap()
                };
                let mut cell: Vec<_> = (0..32).map(|place| (left + place % 4, top + place / 4)).map(best).collect();
                let ground = (cell.iter().map(|hit| u32::from(hit.sum)).sum::<u32>() / 32) as u16;
                cell.retain(|hit| hit.x < width + margin && hit.y < height + margin);
                cell.sort_by_key(|hit| !hit.sum);
                let is_peak = |&(index, hit): &(usize, &Hit)| {
                    let is_beaten =
                        cell[..index].iter().any(|other| (other.x - hit.x).abs() < 2 && (other.y - hit.y).abs() < 2);
                    !is_beaten && u32::from(hit.sum) >= area.least_sum(group)
                };
                let peaks = cell.iter().enumerate().filter(is_peak).take(area.hits_per_cell as usize);
                hits.extend(peaks.map(|(_, &hit)| Hit { ground, ..hit }));
            }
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
        let area = random_area(random);
        let [width, height] = area.size.map(|side| side as usize);
        let evidence: Vec<_> =
            (0..area.channels).map(|_| Picture::from_fn(width, height, |_, _| random.u8(..=MAX_EVIDENCE))).collect();
        let (plane, bank) = (plane_of(&area, &evidence), random_bank(random, &area, 120));

        let (expected, mut hits) = (plain_search(&area, &evidence, &bank), Vec::new());
        for level in levels().into_iter().map(|(_, level)| level).chain([Level::new()]) {
            cpu::Scratch::default().search(Cpu { level, team: Team::eager(2) }, &area, &plane, &bank, &mut hits);
            hits.sort();
            assert!(hits == expected, "seed {seed} at {level:?}");
        }
        for &gpu in &gpus {
            let fill = |queue: &mut GpuQueue, spans: &[Span<u32>]| {
                let span = spans[0];
                queue.upload(span.cast(), |staged| staged.copy_from_slice(&plane))
            };
            gpu::Scratch::default()
                .search(&mut GpuQueue::new(gpu).unwrap(), &[area], fill, &bank, &mut [&mut hits])
                .unwrap();
            hits.sort();
            assert!(hits == expected, "seed {seed} on a GPU");
        }
    }
}
