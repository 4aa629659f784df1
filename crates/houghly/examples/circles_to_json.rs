//! Prints the circles of a photograph as JSON, with options that are given as JSON.
//!
//! `cargo run -p houghly --features image,serde --example circles_to_json -- photo.png '{"limit": 5}'`

use std::{env, error::Error};

use houghly::{CircleOptions, Device, Engine, Image};

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = env::args().skip(1);
    let photo = image::open(arguments.next().ok_or("usage: circles_to_json IMAGE [OPTIONS]")?)?;
    let options: CircleOptions = serde_json::from_str(arguments.next().as_deref().unwrap_or("{}"))?;

    let circles = Engine::new(Device::Auto)?.circles(Image::try_from(&photo)?, &options)?;
    println!("{}", serde_json::to_string_pretty(&circles)?);
    Ok(())
}
