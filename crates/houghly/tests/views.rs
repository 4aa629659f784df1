//! Strided views, and edge maps that know their size.

use houghly::*;

#[test]
fn a_strided_view_is_admitted_only_within_its_slice_and_reads_the_right_samples() {
    let mut random = fastrand::Rng::with_seed(12);
    let extremes = [isize::MIN, isize::MIN / 2, -(1 << 32), 1 << 32, 1 << 62, isize::MAX / 2, isize::MAX];
    let memory = Vec::from_iter(0..1000u16);
    let mut admitted = 0;
    for _ in 0..5000 {
        let [height, width, channels] = [6, 6, 4].map(|most| random.usize(1..=most));
        let strides = [(); 3]
            .map(|()| if random.u8(..8) == 0 { random.choice(extremes).unwrap() } else { random.isize(-20..=20) });
        let offsets = Vec::from_iter((0..height * width * channels).map(|index| {
            let position = [index / channels / width, index / channels % width, index % channels];
            position.iter().zip(strides).map(|(&steps, stride)| steps as i128 * stride as i128).sum::<i128>()
        }));
        let lowest = *offsets.iter().min().unwrap();
        let needed = offsets.iter().max().unwrap() - lowest + 1;
        // Most slices are just too short, or just long enough. What surrounds them has other values.
        let len = (needed + random.i128(-2..=2)).clamp(0, 400);
        let samples = &memory[300..][..len as usize];

        let case = format!("{width} x {height} x {channels}, {strides:?} in {len}");
        let view = Image::with_strides(samples, width, height, channels, strides);
        assert_eq!(view.is_ok(), needed <= len, "{case}");
        let Ok(view) = view else { continue };
        let packed = Vec::from_iter(offsets.iter().map(|offset| samples[(offset - lowest) as usize]));
        let packed = Image::new(&packed, width, height, channels).unwrap();
        assert_eq!(view.to_grey(), packed.to_grey(), "{case}");
        for channel in 0..channels {
            assert_eq!(view.channel(channel).unwrap().to_grey(), packed.channel(channel).unwrap().to_grey(), "{case}");
        }
        admitted += 1;
    }
    assert!(admitted > 1000);
}

#[test]
fn a_strided_view_of_a_bad_size_is_refused() {
    for [width, height, channels] in [[0, 1, 1], [1, 0, 1], [1, 1, 0], [1, 1, 5], [usize::MAX; 3], [MAX_SIDE + 1, 1, 1]]
    {
        assert!(Image::with_strides(&[0u8; 8], width, height, channels, [0; 3]).is_err());
    }
}

#[test]
fn an_edge_map_knows_its_size_and_serves_as_bytes() -> Result<()> {
    let engine = Engine::new(Device::Cpu)?;
    let pixels = Vec::from_iter((0..60 * 40).map(|index| if index % 60 < 30 { 20u8 } else { 200 }));
    let image = Image::new(&pixels, 60, 40, 1)?;
    let map = engine.edges(image, &EdgeOptions::default())?;
    assert_eq!([map.width(), map.height(), map.len()], [60, 40, 2400]);
    assert_eq!(map.iter().filter(|&&pixel| pixel == 255).count(), 40);
    assert_eq!(map.view().layout(), Image::new(&map, 60, 40, 1)?.layout());

    let mut bytes = vec![7; 2400];
    engine.edges_into(image, &EdgeOptions::default(), MapMut::new(&mut bytes, 60, 40)?)?;
    assert_eq!(map, bytes);
    assert_eq!(Vec::from(map), bytes);
    assert!(EdgeMap::new(0, 3).is_err() && EdgeMap::new(usize::MAX, 2).is_err());
    assert_eq!(format!("{engine:?}"), "Engine { device: Cpu, .. }");
    Ok(())
}
