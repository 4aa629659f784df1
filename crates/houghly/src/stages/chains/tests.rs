//! Both devices against chains that are traced one point at a time.

use houghly_kernels::{
    chains::link::{AHEAD, BEHIND, choose},
    edges::points::EdgeField,
};

use crate::{
    EdgeOptions, EdgePoint, Result, Scene,
    engine::{Cost, Task, Worker},
    scene::Extent,
    stages::{chains, edges},
    testing::{Picture, clutter, coverage, everywhere},
};

type Chains = Vec<(Vec<EdgePoint>, bool)>;

fn plain_chains(field: &EdgeField) -> Chains {
    let all = (0..field.height as i32).flat_map(|y| (0..field.width as i32).map(move |x| [x, y]));
    let pixels = Vec::from_iter((0..).zip(all.filter(|&[x, y]| field.edges_across(x, y, true, 0, 1) == 1)));
    let choices = Vec::from_iter(pixels.iter().map(|&(index, pixel)| choose(field, pixel, index)));
    let linked = |index: u32, side: usize| {
        Some(choices[index as usize][side])
            .filter(|&other| choices.get(other as usize).is_some_and(|back| back[1 - side] == index))
    };
    let chain = |head: u32| {
        let mut indices = vec![head];
        while let Some(next) = linked(indices[indices.len() - 1], AHEAD).filter(|&next| next != head) {
            indices.push(next);
        }
        let is_closed = linked(indices[indices.len() - 1], AHEAD).is_some();
        let is_head = if is_closed { indices.iter().min() == Some(&head) } else { linked(head, BEHIND).is_none() };
        (is_head && indices.len() > 1)
            .then(|| (indices.iter().map(|&index| field.points[index as usize]).collect(), is_closed))
    };
    (0..choices.len() as u32).filter_map(chain).collect()
}

struct Tracing<'a>(Scene<'a>);

impl Task for Tracing<'_> {
    type Output = Chains;

    fn extent(&self) -> Extent {
        self.0.check().unwrap()
    }

    fn cost(&self) -> Cost {
        Cost { cpu: 0.0, gpu: 0.0 }
    }

    fn run(tasks: &mut [Self], Worker { cpu, host, gpu }: Worker) -> Result<Vec<Chains>> {
        let (scene, plan) = (&tasks[0].0, EdgeOptions { sensitivity: 3.0, ..Default::default() }.plan()?);
        let Some((queue, scratch)) = gpu else {
            let (edges, tracer) = host.pair::<edges::cpu::Scratch, chains::cpu::Scratch>();
            let (field, mut found) = (edges.field(cpu, scene, &plan), Vec::new());
            tracer.trace(cpu, &field, 2, &mut found, |points, is_closed, own| own.push((points.to_vec(), is_closed)));
            assert_eq!(found.concat(), plain_chains(&field));
            return Ok(vec![found.concat()]);
        };
        let (edges, tracer) = scratch.pair::<edges::gpu::Scratch, chains::gpu::Scratch>();
        let field = edges.field(cpu, queue, scene, &plan)?;
        let traced = tracer.trace(queue, &[field], 2)?[0];
        let count = queue.download(traced.chains.count)?[0] as usize;
        let mut chains = queue.download(traced.chains.items)?[..count].to_vec();
        chains.sort_by_key(|chain| chain.head);
        let points = queue.download(traced.points)?;
        Ok(vec![
            chains
                .iter()
                .map(|own| (points[own.first as usize..][..own.len as usize].to_vec(), own.is_closed == 1))
                .collect(),
        ])
    }
}

fn chains_of(picture: &Picture<u8>) -> Chains {
    everywhere(|engine| engine.run_one(Ok(Tracing(picture.view().into()))).unwrap())
}

#[test]
fn every_device_traces_the_plain_chains() {
    let count = |seed| chains_of(&clutter(&mut fastrand::Rng::with_seed(seed), 1)).len();
    assert!((0..8).map(count).sum::<usize>() > 100);
}

#[test]
fn a_bright_disc_is_one_closed_chain_that_runs_clockwise() {
    for radius in [4.3, 11.0, 27.6] {
        let level = |x: usize, y: usize| 40.0 + 150.0 * coverage(radius - (x as f64 - 35.2).hypot(y as f64 - 33.7));
        let [(points, true)] = &chains_of(&Picture::from_fn(70, 68, |x, y| level(x, y) as u8))[..] else {
            panic!("{radius}")
        };
        let turn =
            |pair: &[EdgePoint]| (pair[0].x - 35.2) * (pair[1].y - 33.7) - (pair[0].y - 33.7) * (pair[1].x - 35.2);
        assert!(points.len() as f64 > 5.0 * radius && points.windows(2).all(|pair| turn(pair) > -0.5 * radius as f32));
    }
}
