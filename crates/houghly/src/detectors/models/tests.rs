use glam::{Mat3, Vec2, Vec3};

use super::{
    normalised_pose::NormalisedPose, outline::OutlineRenderer, revolution_axis::RevolutionAxis, solid::Solid,
    sphere::ViewSphere,
};
use crate::{
    Camera, Engine, Error, Image, Mesh, Model, ModelOptions, Pose, PoseOptions, Scene,
    testing::{BACKENDS, Picture, everywhere, everywhere_resident, gaussian},
};

/// A convex polygon, drawn out along z, with no vertex shared.
fn extruded(corners: &[[f64; 2]], [bottom, top]: [f64; 2]) -> Mesh {
    let mut vertices = Vec::new();
    for (index, &[x, y]) in corners.iter().enumerate() {
        let ([u, v], [a, b]) = (corners[(index + 1) % corners.len()], corners[0]);
        vertices.extend([[x, y, bottom], [u, v, bottom], [u, v, top], [x, y, bottom], [u, v, top], [x, y, top]]);
        vertices.extend([bottom, top].into_iter().flat_map(|z| [[a, b, z], [x, y, z], [u, v, z]]));
    }
    let triangles = (0..vertices.len() as u32 / 3).map(|face| [3 * face, 3 * face + 1, 3 * face + 2]).collect();
    Mesh { vertices, triangles }
}

fn column(sides: u32, radius: f64, height: f64) -> Mesh {
    let corner = |index| (std::f64::consts::TAU * f64::from(index) / f64::from(sides)).sin_cos();
    extruded(&Vec::from_iter((0..sides).map(corner).map(|(sin, cos)| [radius * cos, radius * sin])), [0.0, height])
}

/// Its corner is at the origin.
fn cube() -> Mesh {
    extruded(&[[0.0, 0.0], [60.0, 0.0], [60.0, 60.0], [0.0, 60.0]], [0.0, 60.0])
}

fn joined(mut mesh: Mesh, part: Mesh) -> Mesh {
    mesh.triangles.extend(part.triangles.iter().map(|face| face.map(|index| index + mesh.vertices.len() as u32)));
    mesh.vertices.extend(part.vertices);
    mesh
}

/// A slab with a post on it, which has no symmetry and hides parts of itself.
fn bracket() -> Mesh {
    let slab = extruded(&[[0.0, 0.0], [90.0, 0.0], [70.0, 50.0], [0.0, 40.0]], [0.0, 20.0]);
    joined(slab, extruded(&[[5.0, 5.0], [30.0, 5.0], [30.0, 30.0], [5.0, 30.0]], [20.0, 65.0]))
}

fn vector(parts: [f64; 3]) -> Vec3 {
    parts.map(|part| part as f32).into()
}

fn matrix(rows: [[f64; 3]; 3]) -> Mat3 {
    Mat3::from_cols(vector(rows[0]), vector(rows[1]), vector(rows[2])).transpose()
}

/// A rotation, and where the model's centre is.
type Truth = (Mat3, Vec3);

fn any_rotation(random: &mut fastrand::Rng) -> Mat3 {
    Mat3::from_quat(glam::Quat::from_array([(); 4].map(|()| gaussian(random) as f32)).normalize())
}

/// The distance along a ray from the origin to a triangle, by Cramer's rule.
fn crossing([a, b, c]: [Vec3; 3], ray: Vec3) -> Option<f32> {
    let weights = [b.cross(c), c.cross(a), a.cross(b)].map(|side| side.dot(ray) / a.dot(b.cross(c)));
    weights
        .iter()
        .all(|&weight| weight >= 0.0)
        .then(|| 1.0 / weights.iter().sum::<f32>())
        .filter(|distance| distance.is_finite())
}

/// Casts four rays a pixel at matt copies of a mesh, before a noisy, chequered wall.
fn photograph(mesh: &Mesh, model: &Model, truths: &[Truth], [width, height]: [usize; 2]) -> Picture<u8> {
    let (lens, random) = (super::camera::Lens::new(&model.camera(width, height)), &mut fastrand::Rng::with_seed(0));
    let faces = |&(rotation, centre): &Truth| -> Vec<[Vec3; 3]> {
        let place = |index: u32| rotation * (vector(mesh.vertices[index as usize]) - vector(model.centre())) + centre;
        mesh.triangles.iter().map(|face| face.map(place)).collect()
    };
    let copies: Vec<_> = truths.iter().map(|truth| (truth.1, faces(truth))).collect();
    let shade = |pixel: Vec2| {
        let ray = lens.ray(pixel).unwrap();
        let near = copies.iter().filter(|(centre, _)| f64::from(centre.cross(ray).length()) < model.radius());
        let hits = near.flat_map(|(_, faces)| faces).filter_map(|&face| Some((crossing(face, ray)?, face)));
        hits.min_by(|one, other| one.0.total_cmp(&other.0)).map_or(
            30.0 + 15.0 * ((pixel / 37.0).floor().element_sum() % 2.0),
            |(_, [a, b, c])| {
                let normal = (b - a).cross(c - a).normalize();
                160.0 + 80.0 * normal.dot(Vec3::new(0.5, 0.7, 0.5)) * normal.dot(ray).signum()
            },
        )
    };
    let offsets = [[-0.375, -0.125], [0.125, -0.375], [0.375, 0.125], [-0.125, 0.375]].map(Vec2::from);
    let clean = Picture::from_fn(width, height, |x, y| {
        offsets.map(|offset| shade(Vec2::new(x as f32, y as f32) + offset)).iter().sum::<f32>()
    });
    clean.map(|sum| (f64::from(sum) / 4.0 + 1.5 * gaussian(random)).round() as u8)
}

fn engine() -> &'static Engine {
    &BACKENDS[1].engine
}

fn options(camera: Camera, near: f64, far: f64) -> ModelOptions {
    ModelOptions { camera: Some(camera), distance: Some((near, far)), ..ModelOptions::default() }
}

/// The degrees, up to symmetry, and the share of the distance by which a pose is off.
fn errors(model: &Model, pose: &Pose, &(rotation, centre): &Truth) -> [f32; 2] {
    let turn = |symmetry| {
        glam::Quat::from_mat3(&(matrix(pose.rotation) * matrix(symmetry) * rotation.transpose())).xyz().length()
    };
    let least = model.symmetries().into_iter().map(turn).fold(1.0, f32::min);
    [2.0 * least.asin().to_degrees(), vector(pose.place(model.centre())).distance(centre) / centre.length()]
}

#[track_caller]
fn assert_found(model: &Model, poses: &[Pose], truths: &[Truth]) {
    let all: Vec<Vec<_>> =
        truths.iter().map(|truth| poses.iter().map(|pose| errors(model, pose, truth)).collect()).collect();
    let is_found = |errors: &Vec<[f32; 2]>| errors.iter().any(|&[degrees, share]| degrees < 1.0 && share < 0.01);
    let scores: Vec<_> = poses.iter().map(|pose| pose.score).collect();
    assert!(
        poses.len() == truths.len() && all.iter().all(is_found),
        "{scores:.2?} {:.3?}",
        all.iter().find(|errors| !is_found(errors))
    );
    assert!(scores.is_sorted_by(|one, other| one >= other));
}

#[test]
fn symmetries_are_found_and_searched_once() {
    let mut dented = column(6, 30.0, 50.0);
    dented.vertices.iter_mut().filter(|vertex| **vertex == [30.0, 0.0, 50.0]).for_each(|vertex| vertex[2] = 48.0);
    for (mesh, count) in
        [(cube(), 24), (column(3, 30.0, 150.0), 6), (column(40, 30.0, 50.0), 80), (bracket(), 1), (dented, 1)]
    {
        let symmetries = super::symmetry::symmetries(&Solid::new(&mesh).unwrap());
        assert_eq!(symmetries.len(), count);
        let (sphere, random) = (ViewSphere::new(&symmetries, |_, _| true), &mut fastrand::Rng::with_seed(0));
        assert!(sphere.searched.len() <= (2 * 360 / count).clamp(20, 360));
        for direction in (0..200).map(|_| any_rotation(random).x_axis) {
            let closeness = |index: usize| sphere.directions[index].dot(direction);
            assert!((0..360).all(|index| closeness(index) <= closeness(sphere.nearest(direction)) + 1e-6));
            let is_near = |&index: &usize| {
                symmetries.iter().any(|symmetry| sphere.directions[index].dot(*symmetry * direction) > 0.98)
            };
            assert!(sphere.searched.iter().any(is_near));
        }
    }
}

#[test]
fn an_outline_is_the_edges_that_no_face_hides() {
    let (solid, random) = (Solid::new(&bracket()).unwrap(), &mut fastrand::Rng::with_seed(0));
    for viewpoint in (0..20).map(|_| 5.0 * any_rotation(random).x_axis) {
        let shows = |point: Vec3| {
            let (ray, faces) = ((point - viewpoint).normalize(), 0..solid.triangles.len());
            faces
                .filter_map(|face| crossing(solid.corners(face).map(|corner| corner - viewpoint), ray))
                .all(|distance| distance > point.distance(viewpoint) - 0.01)
        };
        let points = OutlineRenderer::default().trace(&solid, viewpoint, 448).points;
        assert!(points.iter().filter(|point| !shows(point.at)).count() <= points.len() / 25);
        // The slab's edges all part two faces that show, or border something further off.
        let slab = solid
            .edges
            .iter()
            .filter(|edge| edge.is_sharp)
            .map(|edge| edge.ends.map(|end| solid.vertices[end as usize]));
        let middles: Vec<_> = slab
            .filter(|[from, to]| from.distance(*to) > 0.5)
            .map(|[from, to]| from.midpoint(to))
            .filter(|&at| shows(at))
            .collect();
        let is_marked = |middle: &&Vec3| {
            points.iter().any(|point| (point.at - **middle).reject_from(**middle - viewpoint).length() < 0.03)
        };
        assert!(middles.len() >= 4 && middles.iter().filter(is_marked).count() + 1 >= middles.len());
    }
}

#[test]
fn an_object_is_found_in_any_pose_far_off_the_axis() {
    let (mesh, random) = (bracket(), &mut fastrand::Rng::with_seed(3));
    // The axis is far to one side, and the lens is a barrel.
    let camera = Camera {
        distortion: [-0.2, 0.05, 0.002, -0.001, 0.0, 0.0, 0.0, 0.0],
        ..Camera::new(400.0, 420.0, -60.0, 20.0)
    };
    let model = engine().model(&mesh, &options(camera, 330.0, 440.0)).unwrap();
    for _ in 0..4 {
        let truth = (any_rotation(random), Vec3::new(0.43, 0.19, 1.0) * (340.0 + 40.0 * random.f32()));
        let scene = photograph(&mesh, &model, &[truth], [200, 190]);
        assert_found(&model, &engine().poses(scene.view(), &model, &PoseOptions::default()).unwrap(), &[truth]);
    }
}

fn mug() -> Mesh {
    joined(column(32, 30.0, 70.0), extruded(&[[28.0, -4.0], [48.0, -4.0], [48.0, 4.0], [28.0, 4.0]], [20.0, 50.0]))
}

#[test]
fn a_turn_about_the_spindle_moves_only_the_handle() {
    assert!(RevolutionAxis::of(&Solid::new(&cube()).unwrap()).is_none());
    let (mut mesh, tilt) = (mug(), any_rotation(&mut fastrand::Rng::with_seed(1)));
    mesh.vertices.iter_mut().for_each(|vertex| *vertex = (tilt * vector(*vertex)).as_dvec3().into());
    let solid = Solid::new(&mesh).unwrap();
    let turned =
        RevolutionAxis::of(&solid).unwrap().turn(&NormalisedPose { rotation: Mat3::IDENTITY, centre: Vec3::ZERO }, 2.0);
    let movement = |point: Vec3| {
        let point = (tilt * point - vector(solid.centre)) / solid.radius as f32;
        turned.place(point).distance(point) * solid.radius as f32
    };
    assert!(movement(Vec3::ZERO) < 0.2 && movement(70.0 * Vec3::Z) < 0.2);
    assert!((movement(48.0 * Vec3::X) - 2.0 * 48.0 * 1f32.sin()).abs() < 0.5);
}

#[test]
fn a_mug_is_turned_to_where_its_handle_shows() {
    let mesh = mug();
    let model = engine().model(&mesh, &options(Camera::new(400.0, 400.0, 80.0, 80.0), 330.0, 400.0)).unwrap();
    for turn in [0.4, 3.3] {
        let truth = (Mat3::from_rotation_x(1.0) * Mat3::from_rotation_z(turn), 360.0 * Vec3::Z);
        let scene = photograph(&mesh, &model, &[truth], [160, 160]);
        assert_found(&model, &engine().poses(scene.view(), &model, &PoseOptions::default()).unwrap(), &[truth]);
    }
}

#[test]
fn many_objects_are_each_found_once_and_an_absent_one_is_not() {
    let (mesh, random) = (cube(), &mut fastrand::Rng::with_seed(1));
    let model = engine().model(&mesh, &options(Camera::new(700.0, 700.0, 330.0, 270.0), 600.0, 800.0)).unwrap();
    let corner_on = Mat3::from_rotation_x(0.6) * Mat3::from_rotation_y(0.75);
    let truth = |index: u8| {
        let rotation = Mat3::from_rotation_z(6.0 * random.f32()) * corner_on;
        (rotation, Vec3::new(105.0 * (f32::from(index % 6) - 2.5), 105.0 * (f32::from(index / 6) - 2.0), 700.0))
    };
    let truths: Vec<_> = (0..30).map(truth).collect();
    let (scene, usual) = (photograph(&mesh, &model, &truths, [660, 540]), PoseOptions::default());
    let poses = engine().poses(scene.view(), &model, &usual).unwrap();
    assert_found(&model, &poses, &truths);
    let strict = PoseOptions { min_score: Some(poses[9].score), limit: Some(20), ..usual };
    let wall = photograph(&mesh, &model, &[], [300, 200]);
    let batch = engine().poses_batch(&[(scene.view().into(), &model, strict), (wall.view().into(), &model, usual)]);
    assert_eq!(batch, [Ok(poses[..10].to_vec()), Ok(Vec::new())]);
}

fn one_cube() -> (Model, Truth, Picture<u8>) {
    let (mesh, truth) =
        (cube(), (Mat3::from_rotation_x(0.5) * Mat3::from_rotation_y(0.6), Vec3::new(4.0, -3.0, 300.0)));
    let model = engine().model(&mesh, &options(Camera::new(300.0, 300.0, 62.0, 60.0), 290.0, 310.0)).unwrap();
    let scene = photograph(&mesh, &model, &[truth], [125, 118]);
    (model, truth, scene)
}

#[test]
fn every_back_end_agrees_on_an_object_that_differs_only_in_hue() {
    let (model, truth, grey) = one_cube();
    let hue = |level: u8| [f32::from(level), 200.0 - f32::from(level) * (0.299 / 0.587), 90.0].map(|part| 1e-3 * part);
    let (colours, mask) = (
        Vec::from_iter(grey.samples.iter().flat_map(|&level| hue(level))),
        Picture::from_fn(125, 118, |x, y| x + y > 20),
    );
    for scene in [Image::new(&colours, 125, 118, 3).unwrap().into(), Scene::from(grey.view()).with_mask(mask.view())] {
        let poses = everywhere_resident(scene, |engine, scene| engine.poses(scene, &model, &PoseOptions::default()));
        assert_found(&model, &poses.unwrap(), &[truth]);
    }
    let exhaustive = PoseOptions { exhaustive: true, ..PoseOptions::default() };
    assert_found(&model, &engine().poses(grey.view(), &model, &exhaustive).unwrap(), &[truth]);
}

#[test]
fn every_back_end_agrees_over_several_levels_and_banks() {
    let (_, truth, scene) = one_cube();
    let model = engine().model(&cube(), &options(Camera::new(300.0, 300.0, 62.0, 60.0), 120.0, 310.0)).unwrap();
    let poses = everywhere(|engine| engine.poses(scene.view(), &model, &PoseOptions::default()));
    assert_found(&model, &poses.unwrap(), &[truth]);
}

#[test]
fn sensitivity_moves_the_score_and_not_the_pose() {
    let (model, truth, scene) = one_cube();
    let find = |sensitivity| {
        let options = PoseOptions { sensitivity, min_score: Some(0.0), limit: Some(1), ..PoseOptions::default() };
        engine().poses(scene.view(), &model, &options)
    };
    let poses = [0.5, 1.0, 2.0].map(|sensitivity| find(sensitivity).unwrap());
    poses.iter().for_each(|poses| assert_found(&model, poses, &[truth]));
    assert!(poses.is_sorted_by(|one, other| one[0].score < other[0].score));
    assert!(matches!(find(0.0), Err(Error::Invalid { argument, .. }) if argument == "sensitivity"));
}

#[test]
fn an_object_is_found_behind_a_post() {
    let (mesh, truth) = (bracket(), (Mat3::from_rotation_x(2.4), Vec3::new(0.0, 0.0, 350.0)));
    let model = engine().model(&mesh, &options(Camera::new(400.0, 400.0, 100.0, 90.0), 330.0, 380.0)).unwrap();
    let whole = photograph(&mesh, &model, &[truth], [200, 180]);
    let scene = Picture::from_fn(200, 180, |x, y| if (105..120).contains(&x) { 5 } else { whole.samples[y * 200 + x] });
    assert_found(&model, &engine().poses(scene.view(), &model, &PoseOptions::default()).unwrap(), &[truth]);
}

#[test]
fn a_plate_is_not_sought_edge_on_but_a_rod_is_end_on() {
    let tilts = |mesh: Mesh| -> Vec<f32> {
        let model = engine().model(&mesh, &options(Camera::new(600.0, 600.0, 0.0, 0.0), 600.0, 700.0)).unwrap();
        let sphere = &model.0.views.sphere;
        sphere.searched.iter().map(|&index| sphere.directions[index].z.abs().acos().to_degrees()).collect()
    };
    let plate = tilts(extruded(&[[0.0, 0.0], [120.0, 0.0], [100.0, 72.0], [0.0, 60.0]], [0.0, 1.0]));
    assert!(plate.iter().all(|&tilt| tilt < 85.0) && plate.iter().any(|&tilt| tilt > 65.0));
    let rod = tilts(column(3, 15.0, 170.0));
    assert!(rod.iter().any(|&tilt| tilt < 8.0) && rod.iter().any(|&tilt| tilt > 85.0));
}

#[test]
fn the_map_peaks_at_the_object() {
    let (model, truth, scene) = one_cube();
    let best = everywhere(|engine| {
        let map = engine.pose_map(scene.view(), &model).unwrap();
        let peak = (0..125 * 118).max_by_key(|&index| map.scores()[index].to_bits()).unwrap();
        (map.pose(peak % 125, peak / 125).unwrap(), map.pose(125, 0), map.scores().to_vec())
    });
    let [degrees, share] = errors(&model, &best.0, &truth);
    assert!(degrees < 15.0 && share < 0.08 && best.0.score > 0.5 && best.1.is_none(), "{degrees} {share} {:?}", best.0);
}

#[test]
fn views_can_be_limited_and_units_do_not_matter() {
    let (mesh, truth) = (bracket(), (Mat3::from_rotation_x(2.4), Vec3::new(0.0, 0.0, 280.0)));
    let above = ModelOptions {
        distance: Some((250.0, 300.0)),
        view: Some([0.0, 0.0, 2.0]),
        view_angle_deg: Some((20.0, 60.0)),
        camera: None,
    };
    let model = engine().model(&mesh, &above).unwrap();
    assert!((80..160).contains(&model.view_count()));
    let (scene, usual) = (photograph(&mesh, &model, &[truth], [300, 200]), PoseOptions::default());
    assert_found(&model, &engine().poses(scene.view(), &model, &usual).unwrap(), &[truth]);

    let tiny = Mesh {
        vertices: mesh.vertices.iter().map(|vertex| vertex.map(|at| 1e-6 * at + 5.0)).collect(),
        ..mesh.clone()
    };
    let model = engine().model(&tiny, &ModelOptions { distance: Some((250e-6, 300e-6)), ..above }).unwrap();
    let [mut pose] = engine().poses(scene.view(), &model, &usual).unwrap()[..] else { panic!() };
    assert!(model.outline(&pose, &model.camera(300, 200)).iter().all(|[x, y]| (x - 150.0).hypot(y - 100.0) < 70.0));
    assert_found(&model, &[pose], &[(truth.0, 1e-6 * truth.1)]);
    pose.translation = [f64::NAN; 3];
    assert!(model.outline(&pose, &model.camera(300, 200)).is_empty());
}

#[test]
fn odd_meshes_and_images_give_nothing_and_nonsense_is_refused() {
    let usual = ModelOptions::default();
    let sheet =
        Mesh { vertices: vec![[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [f64::NAN; 3]], triangles: vec![[0, 1, 2]] };
    for mesh in [&sheet, &column(5, 0.01, 50.0)] {
        let model = engine().model(mesh, &usual).unwrap();
        for [width, height] in [[1, 1], [2, 90], [90, 70]] {
            let blank = Picture::from_fn(width, height, |_, _| 7u16);
            assert_eq!(engine().poses(blank.view(), &model, &PoseOptions::default()), Ok(Vec::new()));
        }
    }
    let refusal = |mesh: &Mesh, options| {
        let scene = Picture::from_fn(64, 64, |_, _| 0u8);
        match engine()
            .model(mesh, &options)
            .and_then(|model| engine().poses(scene.view(), &model, &PoseOptions::default()))
        {
            Err(Error::Invalid { argument, .. }) => argument,
            other => panic!("{other:?}"),
        }
    };
    for triangles in [vec![], vec![[0, 1, 3]], vec![[0, 1, 4]], vec![[0, 1, 1]]] {
        assert_eq!(refusal(&Mesh { triangles, ..sheet.clone() }, usual), "mesh");
    }
    let camera = Camera::new(500.0, 500.0, 32.0, 32.0);
    // Metres for millimetres, and the other way round.
    for (near, far) in [(0.3, 1.5), (3e5, 1.5e6), (900.0, 300.0), (0.0, 300.0), (f64::NAN, 300.0)] {
        assert_eq!(refusal(&cube(), options(camera, near, far)), "distance");
    }
    assert_eq!(refusal(&cube(), options(Camera { fx: 0.9, ..camera }, 300.0, 900.0)), "camera");
    assert_eq!(refusal(&cube(), ModelOptions { view: Some([0.0; 3]), ..usual }), "view");
    assert_eq!(refusal(&cube(), ModelOptions { view_angle_deg: Some((0.0, 9.0)), ..usual }), "view_angle_deg");
}

#[test]
fn a_stray_face_is_refused_and_an_aerial_is_not() {
    let cube_with = |part: Mesh| Solid::new(&joined(cube(), part)).map(drop).map_err(|error| error.to_string());
    let speck = vec![[30.0, 30.0, 400.0], [31.0, 30.0, 399.0], [30.0, 31.0, 399.0]];
    let refusal = cube_with(Mesh { vertices: speck, triangles: vec![[0, 1, 2]] }).unwrap_err();
    assert!(refusal.contains("[30.0000, 30.0000, 400.0000]"), "{refusal}");
    assert_eq!(cube_with(column(5, 0.2, 400.0)), Ok(()));
}
