//! Finds a line in a camera's frame, whose rows are padded and whose pixels are BGR, without copying it.
//!
//! `cargo run -p houghly --example padded_frame`

use houghly::{Device, Engine, Image, LineOptions};

const WIDTH: usize = 300;
const HEIGHT: usize = 200;
const ROW_BYTES: usize = 1024;

fn main() -> houghly::Result<()> {
    // Dark above row 80, bright from there on.
    let mut frame = vec![20u8; HEIGHT * ROW_BYTES];
    frame[80 * ROW_BYTES..].fill(200);

    let image = Image::with_strides(&frame, WIDTH, HEIGHT, 3, [ROW_BYTES as isize, 3, -1])?;
    for line in Engine::new(Device::Auto)?.lines(image, &LineOptions::default())? {
        println!("rho {:.1}, theta {:.1} degrees", line.rho, line.theta_deg);
    }
    Ok(())
}
