//! Whether a GIF is whole, which ffmpeg does not tell, and whether it moves.

use std::io::{self, BufReader, Read, Write};

/// Whether the content ends before its trailer. Anything may follow that, so the blocks are walked.
pub(super) fn is_truncated(content: impl Read) -> bool {
    walk(&mut BufReader::new(content), usize::MAX, &mut 0)
        .is_err_and(|error| error.kind() == io::ErrorKind::UnexpectedEof)
}

/// Whether the trailer follows the first frame.
pub(super) fn is_still(content: impl Read) -> bool {
    let mut frames = 0;
    walk(&mut BufReader::new(content), 2, &mut frames).is_ok() && frames == 1
}

/// The frames that begin. Damage is for the decoder to judge, when it comes to that frame.
pub(crate) fn count_frames(mut content: impl Read) -> usize {
    let mut frames = 0;
    let _ = walk(&mut content, usize::MAX, &mut frames);
    frames
}

/// Counts the frames, up to `most`.
fn walk(content: &mut impl Read, most: usize, frames: &mut usize) -> io::Result<()> {
    let mut buffer = [0; 2 + 3 * 256];
    let mut last_of = |count: usize| content.read_exact(&mut buffer[..count]).map(|()| buffer[count - 1]);
    let palette_bytes = |flags: u8| if flags < 0x80 { 0 } else { 6 << (flags & 7) };
    let flags = last_of(11)?;
    last_of(2 + palette_bytes(flags))?;
    loop {
        match last_of(1)? {
            b'!' => last_of(1)?,
            b',' => {
                *frames += 1;
                if *frames == most {
                    return Ok(());
                }
                last_of(9).and_then(|flags| last_of(palette_bytes(flags) + 1))?
            }
            // The trailer, or damage that is for the decoder to judge.
            _ => return Ok(()),
        };
        while let length @ 1.. = last_of(1)? {
            last_of(length.into())?;
        }
    }
}

/// A reader that also writes what it reads.
pub(super) struct Tee<R, W>(pub R, pub W);

impl<R: Read, W: Write> Read for Tee<R, W> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        self.1.write_all(&buffer[..length]).map(|()| length)
    }
}
