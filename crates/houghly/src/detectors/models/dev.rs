#![allow(warnings)]
use std::{sync::{LazyLock,Mutex}, hash::{Hash,Hasher}};
use super::classifier::Features;
use houghly_kernels::outlines::Hit;
pub type Net = (Features<[f32; 64]>, [f32; 64], [f32; 64], f32);
pub static NETS: LazyLock<[Option<Net>; 2]> = LazyLock::new(|| ["screening", "scoring"].map(|name| {
    let b = std::fs::read(format!("{}/{name}.bin", std::env::var("P16_NETS").ok()?)).unwrap();
    let n = size_of::<Features<[f32; 64]>>();
    use bytemuck::pod_read_unaligned as r;
    Some((r(&b[..n]), r(&b[n..n + 256]), r(&b[n + 256..n + 512]), r(&b[n + 512..])))
}));
static VARS: LazyLock<Vec<(String, f32)>> = LazyLock::new(|| std::env::vars().filter_map(|(k, v)| Some((k.strip_prefix("P_")?.to_string(), v.parse().ok()?))).collect());
pub fn v(name: &str, default: f32) -> f32 { VARS.iter().find(|x| x.0 == name).map_or(default, |x| x.1) }
pub fn n(name: &str, default: usize) -> usize { v(name, default as f32) as usize }
pub fn path(points: &[Vec<houghly_kernels::edges::points::EdgePoint>], views: &super::views::Views, slices: usize) -> Option<String> {
    let dir = std::env::var("P16_CACHE").ok()?;
    let mut h = std::hash::DefaultHasher::new();
    (points.iter().flatten().map(|p| p.x.to_bits() as u64).sum::<u64>(), views.all[7].area.to_bits(), slices).hash(&mut h);
    Some(format!("{dir}/{}", h.finish()))
}
pub fn load(path: &Option<String>, slices: usize) -> Option<Vec<Vec<Hit>>> {
    (0..slices).map(|i| Some(std::fs::read(format!("{}.{i}", path.as_ref()?)).ok()?.chunks(16).map(bytemuck::pod_read_unaligned).collect())).collect()
}
pub fn save(path: &Option<String>, hits: &[Vec<Hit>]) {
    if let Some(p) = path { for (i, h) in hits.iter().enumerate() { std::fs::write(format!("{p}.{i}"), bytemuck::cast_slice(h)).unwrap() } }
}
pub fn tick(name: &str) {
    static LAST: Mutex<f64> = Mutex::new(0.0);
    if v("TIME", 0.0) == 0.0 { return }
    unsafe extern "C" { fn clock_gettime(id: i32, t: *mut [i64; 2]) -> i32; }
    let mut t = [0; 2]; unsafe { clock_gettime(3, &mut t) };
    let now = t[0] as f64 * 1e3 + t[1] as f64 * 1e-6;
    let mut last = LAST.lock().unwrap(); println!("{name} {:.2}", now - *last); *last = now;
}
