//! Saves the edges of a photograph.
//!
//! `cargo run -p houghly --features image --example edge_map -- photo.jpg edges.png`

use std::{
    env,
    error::Error,
    fs::File,
    io::{BufWriter, Write},
};

use houghly::{Device, EdgeOptions, Engine, Image};
use image::{GrayImage, ImageFormat};

fn main() -> Result<(), Box<dyn Error>> {
    let [_, input, output] = &Vec::from_iter(env::args_os())[..] else {
        return Err("usage: edge_map IMAGE NEW.png".into());
    };
    let photo = image::open(input)?;
    let map = Engine::new(Device::Auto)?.edges(Image::try_from(&photo)?, &EdgeOptions::default())?;

    let mut file = BufWriter::new(File::create_new(output)?);
    GrayImage::from(map).write_to(&mut file, ImageFormat::Png)?;
    Ok(file.flush()?)
}
