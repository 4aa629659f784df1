use fearless_simd::Level;
use houghly_kernels::{
    edges::points::EdgePoint,
    outlines::{
        Area, MAX_EVIDENCE, Point,
        directions::SearchGrid,
        map::{FULL_SCORE, Jobs, Peak, Ranking, outline_of, score_of},
    },
    simt::Span,
};

use super::{SCORES, Wanted, cpu, gpu, prune};
use crate::{
    cpu::{Cpu, team::Team},
    gpu::{Gpu, buffer::Buffer, emulated, queue::GpuQueue},
    stages::outline_search::{
        Bank, directions,
        gpu::Loader,
        tests::{plain_sum, plane_of, random_area, random_bank},
    },
    testing::{Picture, levels},
};

/// The map, written to be read.
fn plain_map(area: &Area, evidence: &[Picture<u8>], bank: &Bank) -> Vec<u32> {
    let (width, margin) = (area.places()[0] as i32, area.margin as i32);
    let best = |place: i32| {
        let mut best = 0;
        for group in &bank.groups {
            for member in 0..group.members {
                let points = group.points(&bank.points, member);
                let sum = plain_sum(area, evidence, points, place % width - margin, place / width - margin);
                let mut lone = *group;
                (lone.members, lone.first_outline) = (1, group.first_outline + member);
                let rank = Ranking::of(&lone, 0).rank(sum.into());
                let exact = u32::from(sum) * FULL_SCORE / (group.len * u32::from(MAX_EVIDENCE));
                assert!(score_of(rank) - exact <= 1 && outline_of(rank) == lone.first_outline);
                best = best.max(rank);
            }
        }
        best
    };
    (0..area.place_count() as i32).map(best).collect()
}

/// The places that come before all their neighbours when the best is first.
pub fn plain_peaks(map: &[u32], width: u32) -> Vec<Peak> {
    let order = |place: u32| (!map[place as usize], place);
    let is_peak = |&place: &u32| {
        let around = (0..9).filter_map(|index| (place + index / 3 * width + index % 3).checked_sub(width + 1));
        let is_beside = |&other: &u32| (other as usize) < map.len() && (other % width).abs_diff(place % width) < 2;
        around.filter(is_beside).filter(|other| (other / width).abs_diff(place / width) < 2).map(order).min()
            == Some(order(place))
    };
    let mut places: Vec<_> = (0..map.len() as u32).filter(is_peak).collect();
    places.sort_by_key(|&place| order(place));
    places.into_iter().map(|place| Peak { rank: map[place as usize], place }).collect()
}

fn gpus() -> Vec<&'static Gpu> {
    [emulated::gpu(4, 1 << 30)].into_iter().chain(Gpu::open(0).ok()).collect()
}

#[test]
fn the_map_and_its_peaks_equal_the_plain_ones() {
    let gpus = gpus();
    for seed in 0..24 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let area = Area { size: [random.u32(1..300), random.u32(1..80)], ..random_area(random) };
        // Sparse evidence makes the bounds tight, so that a wrong one shows.
        let (rarity, [width, height]) = (random.choice([1, 30, 300]).unwrap(), area.size.map(|side| side as usize));
        let mut level = |_, _| if random.u32(..rarity) == 0 { random.u8(..=MAX_EVIDENCE) } else { 0 };
        let evidence: Vec<_> = (0..area.channels).map(|_| Picture::from_fn(width, height, &mut level)).collect();
        let (plane, bank) = (plane_of(&area, &evidence), random_bank(random, &area, [8, 120][seed as usize % 2]));
        let wanted = Wanted { least: random.u32(1..300), limit: random.choice([1, 10, 300, usize::MAX]).unwrap() };

        let (map, pooled, mut peaks) = (plain_map(&area, &evidence, &bank), bank.pooled(area.margin), Vec::new());
        let mut expected = plain_peaks(&map, area.places()[0]);
        expected.retain(|peak| score_of(peak.rank) >= wanted.least);
        expected.truncate(wanted.limit);
        for level in levels().into_iter().map(|(_, level)| level).chain([Level::new()]) {
            let (cpu, mut scratch) = (Cpu { level, team: Team::eager(2) }, cpu::Scratch::default());
            let inputs = cpu::SearchInputs { area, plane: &plane, bank: &bank };
            assert!(scratch.map(cpu, inputs) == map, "seed {seed} at {level:?}");
            for pooled in [None, Some(&pooled)] {
                scratch.peaks(cpu, inputs, pooled, wanted, &mut peaks).unwrap();
                assert!(peaks == expected, "seed {seed} at {level:?}");
            }
        }
        for &gpu in &gpus {
            let (queue, mut loader, mut scratch) =
                (&mut GpuQueue::new(gpu).unwrap(), Loader::default(), gpu::Scratch::default());
            let fill = |queue: &mut GpuQueue, spans: &[Span<u32>]| {
                let span = spans[0];
                queue.upload(span.cast(), |staged| staged.copy_from_slice(&plane))
            };
            let inputs = loader.load(queue, &[area], fill, &bank).unwrap()[0];
            let on_gpu = scratch.map(queue, inputs).unwrap();
            assert!(queue.download(on_gpu).unwrap() == map, "seed {seed} on a GPU");
            for pooled in [None, Some(&pooled)] {
                scratch.peaks(queue, inputs, pooled, wanted, &mut peaks).unwrap();
                assert!(peaks == expected, "seed {seed} on a GPU");
            }
        }
    }
}

#[test]
fn pruning_starts_again_when_the_peaks_above_its_floor_are_joined() {
    let (mut counts, mut peaks, mut rounds) = ([0; SCORES], Vec::new(), Vec::new());
    (counts[4000], counts[3000], counts[1500]) = (1, 4, 1);
    let peak = |score: u32| Peak { rank: score << 20, place: score };
    let mut found = [vec![2006, 2005, 2004, 2003, 2002, 2001], vec![2500], vec![2500, 1000]].into_iter();
    prune(&counts, Jobs { tiles: [1, 1], groups: 6 }, Wanted { least: 1, limit: 2 }, &mut peaks, |round, peaks| {
        rounds.push((round.count, round.floor));
        *peaks = found.next().unwrap().into_iter().map(peak).collect();
        Ok(())
    })
    .unwrap();
    assert_eq!(rounds, [(1, 1), (4, 2001), (6, 1)]);
    assert_eq!(peaks, [peak(2500), peak(1000)]);
}

#[test]
fn directions_pick_the_outline_and_a_changed_bank_is_sent_again() {
    let area = Area { size: [70, 20], channels: 16, margin: 3, blank: 0, threshold: 0, hits_per_cell: 1 };
    let (grid, place) = (SearchGrid { area, pitch: 1.0 }, (10 + 3) * 76 + 30 + 3);
    let points = [EdgePoint { x: 32.0, y: 10.0, normal: [0.0, 1.0] }];
    let cpu = Cpu { level: Level::new(), team: Team::SOLO };
    for gpu in gpus() {
        let (queue, mut buffer) = (&mut GpuQueue::new(gpu).unwrap(), Buffer::default());
        let (mut bank, mut scratch) = (Bank::default(), directions::GpuScratch::default());
        for (channels, right) in [([0, 4, 12], 1), ([12, 0, 4], 2), ([12, 0, 4], 2)] {
            bank.clear();
            bank.push_group(3, channels.into_iter().map(|channel| Point { x: 2, y: 0, channel }), 0);
            let map = directions::Scratch::default().map(cpu, &grid, &points, &bank).to_vec();
            assert_eq!((score_of(map[place]), outline_of(map[place])), (FULL_SCORE, right));
            let points = buffer.copy_of(queue, &points).unwrap();
            let on_gpu = scratch.map(queue, grid, points, &bank).unwrap();
            assert!(queue.download(on_gpu).unwrap() == map);
        }
    }
}
