//! The arguments with which every version of ffmpeg gives the same frames.

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::process::{Command, Stdio};

use super::container::{DEMUXERS, has_index_first};

const NOTES: &str = concat!(
    // Logs the first frame's pixel format and range.
    "split[first][all];[first]trim=end_frame=1,showinfo=checksum=0,nullsink;",
    // Prints each frame's time in nanoseconds, as Y4M has no place for it.
    r"[all]settb=1/1000000000,metadata=add:key=t:value=1,metadata=print:key=t:direct=1:file='pipe\:2'",
);

/// From version 8, `scale` converts between colour spaces, and refuses those that it does not know.
const CLEAR_TAGS: &str = "setparams=colorspace=unknown:color_primaries=unknown:color_trc=unknown";

/// Y4M has no RGB, so the planes go one below the other.
const STACK_COLOURS: &str = "extractplanes=r+g+b[r][g][b];[r][g][b]vstack=3";

/// With equal ranges, luma is only copied. Expanding it here would cost more than half of decoding.
const COPY_LUMA: &str = "scale=in_range=full:out_range=full,format=gray|gray16le";

/// The same with the chroma, in the forms of it that `transpose` takes as they are.
const COPY_COLOUR: &str = "scale=in_range=full:out_range=full:flags=bicubic+bitexact+accurate_rnd,\
                           format=gray|yuv420p|yuv444p|gray16le|yuv420p16le|yuv444p16le";

/// What only a run of ffmpeg can tell. The default suits most videos, which so need no second start.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Plan {
    /// The one part that the caller chooses.
    pub keeps_colour: bool,
    /// Before 5.1, `-fps_mode` is called `-vsync`.
    pub uses_vsync: bool,
    /// The depth of RGB video, which comes as three planes, since each version rounds it to grey in its own way.
    pub rgb_bits: Option<u32>,
    /// The `dir` of a `transpose` to do after our own filters. ffmpeg's own comes first, and for pixel formats such
    /// as 4:2:2 follows a conversion that alters luma.
    pub transposition: Option<u8>,
}

impl Plan {
    fn filters(self) -> String {
        let turn = self.transposition.map_or(String::new(), |direction| format!(",transpose={direction}"));
        // Packed pixels become planes by way of rgb24 or rgb48le, or `scale` would take some through YUV.
        let planes = match self.rgb_bits {
            None if self.keeps_colour => return format!("{NOTES},{CLEAR_TAGS},{COPY_COLOUR}{turn}"),
            None => return format!("{NOTES},{CLEAR_TAGS},{COPY_LUMA}{turn}"),
            Some(8) => "rgb24|gbrp,scale,format=gbrp".into(),
            // So would planes that lose their alpha. Only these depths have it in every version.
            Some(bits @ (10 | 12)) => format!("gbrp{bits}le|gbrap{bits}le"),
            Some(16) => "rgb48le|gbrp16le,scale,format=gbrp16le".into(),
            Some(bits) => format!("gbrp{bits}le"),
        };
        format!("{NOTES},{CLEAR_TAGS},scale,format={planes}{turn},{STACK_COLOURS},{COPY_LUMA}")
    }
}

/// Where ffmpeg finds the video.
pub(super) struct Input {
    /// What ffmpeg calls it.
    pub url: OsString,
    options: &'static [&'static str],
    demuxer: Option<&'static str>,
}

impl Input {
    pub fn file(path: &Path, demuxer: Option<&'static str>) -> io::Result<Self> {
        // After the protocol, the rest is a file's name whatever it looks like. It is resolved
        // because a name such as /dev/stdin means another file to another process.
        let mut url = OsString::from("file:");
        url.push(path.canonicalize()?);
        Ok(Self { url, options: &["-protocol_whitelist", "file"], demuxer })
    }

    /// Standard input, whose content begins with `start`.
    pub fn pipe(start: &[u8], demuxer: Option<&'static str>) -> Self {
        // Where the demuxer has to go back, ffmpeg keeps what it has read in a temporary file.
        let goes_back = matches!(demuxer, Some("gif" | "mxf")) || (demuxer == Some("mov") && !has_index_first(start));
        let (url, options): (_, &[_]) = match goes_back {
            true => ("cache:pipe:0", &["-protocol_whitelist", "cache,pipe", "-read_ahead_limit", "-1"]),
            false => ("pipe:0", &["-protocol_whitelist", "pipe"]),
        };
        Self { url: url.into(), options, demuxer }
    }

    /// The command that writes Y4M to its output, and a log for [`follow`](super::log::follow).
    pub fn command(&self, plan: Plan) -> Command {
        let mut command = Command::new("ffmpeg");
        command.args(["-nostdin", "-nostats", "-loglevel", "repeat+level+verbose"]);
        command.args(["-format_whitelist", DEMUXERS]).args(self.options);
        // Some decoders otherwise take short cuts that depend on the version and the CPU.
        command.args(["-flags", "+bitexact"]);
        // The half packet at the end of a truncated file would be decoded as a damaged frame. But where
        // transport streams are joined, a whole frame is marked as corrupt too.
        if self.demuxer != Some("mpegts") {
            command.args(["-fflags", "+discardcorrupt"]);
        }
        if let Some(demuxer) = self.demuxer {
            command.args(["-f", demuxer]);
        }
        command.args(plan.transposition.map(|_| "-noautorotate")).arg("-i").arg(&self.url);
        // The output's tags would be quoted in the log, among the notes on the frames.
        command.args(["-map_metadata", "-1", "-map_chapters", "-1"]);
        // Every frame of the first stream that is not a cover picture, once, whatever its time.
        command.args(["-map", "0:V:0", if plan.uses_vsync { "-vsync" } else { "-fps_mode" }, "passthrough"]);
        command.args(["-vf", &plan.filters(), "-strict", "-1", "-f", "yuv4mpegpipe", "pipe:1"]);
        command.env_remove("FFREPORT").env("AV_LOG_FORCE_NOCOLOR", "1");
        // CREATE_NO_WINDOW. A program that has no console would otherwise show one for each video.
        #[cfg(windows)]
        std::os::windows::process::CommandExt::creation_flags(&mut command, 0x0800_0000);
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }
}
