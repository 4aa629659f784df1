//! Video, read directly and through ffmpeg, which must be installed. They hold for every version from 4.4.

use std::fs::{self, File};
use std::io::Cursor;
use std::path::{Path, PathBuf};
use std::process::Command;

use houghly_files::{Frame, Media, Picture, Samples, Video, looks_like_video};

/// Y4M whose frames each have this luma, and then this much grey chroma.
fn y4m(header: &str, frames: usize, luma: &[u8], chroma_bytes: usize) -> Vec<u8> {
    let frame = [b"FRAME\n", luma, &vec![128; chroma_bytes]].concat();
    [format!("YUV4MPEG2 {header}\n").into_bytes(), frame.repeat(frames)].concat()
}

/// The good frames, and the error that ends them.
fn read(video: Result<Video, houghly_files::Error>) -> (Vec<Frame>, Option<String>) {
    let (mut frames, mut errors) = (Vec::new(), Vec::new());
    for frame in video.map_or_else(|error| vec![Err(error)], Iterator::collect) {
        assert!(errors.is_empty(), "an error is the last item");
        match frame {
            Ok(frame) => frames.push(frame),
            Err(error) => errors.push(error.to_string()),
        }
    }
    (frames, errors.pop())
}

fn whole(path: &Path) -> Vec<Frame> {
    let (frames, error) = read(Video::open(path));
    assert_eq!(error, None);
    frames
}

/// The frames of a file, which a pipe must give too.
fn whole_both_ways(path: &Path) -> Vec<Frame> {
    let (frames, (piped, error)) = (whole(path), read(Video::from_stream(path, File::open(path).unwrap())));
    assert!(error.is_none() && piped == frames, "{path:?}: {error:?}");
    frames
}

fn pictures(frames: Vec<Frame>) -> Vec<Picture> {
    frames.into_iter().map(|frame| frame.picture).collect()
}

struct Studio(tempfile::TempDir);

impl Studio {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.0.path().join(name);
        fs::write(&path, content).unwrap();
        path
    }

    /// Runs ffmpeg, and gives the file that the last argument names.
    fn ffmpeg(&self, arguments: &str) -> PathBuf {
        let mut command = Command::new("ffmpeg");
        command.args(["-v", "error", "-nostdin", "-y"]).args(arguments.split(' ')).current_dir(&self.0);
        assert!(command.status().expect("these tests need ffmpeg").success(), "{arguments}");
        self.0.path().join(arguments.rsplit(' ').next().unwrap())
    }

    /// Two seconds of a moving 64x48 pattern, at 25 frames a second.
    fn film(&self, output: &str) -> PathBuf {
        self.ffmpeg(&format!("-f lavfi -i testsrc=s=64x48:d=2 {output}"))
    }
}

#[test]
fn y4m_of_every_chroma_form_reads_from_files_and_streams() {
    let studio = Studio::new();
    let luma: Vec<u8> = (0..15).collect();
    let forms = [("420jpeg", 12), ("420mpeg2", 12), ("420paldv", 12), ("411", 12), ("422", 18), ("440", 20)];
    for (form, chroma) in forms.into_iter().chain([("444", 30), ("444alpha", 45), ("mono", 0)]) {
        let bytes = y4m(&format!("W5 H3 F30000:1001 Ip C{form} XCOLORRANGE=FULL"), 3, &luma, chroma);
        let frames = whole(&studio.write("any name", &bytes));
        assert_eq!((frames.len(), frames[2].index, frames[2].time_s), (3, 2, 2002.0 / 30000.0), "{form}");
        assert_eq!(frames[2].picture.samples(), &Samples::U8(luma.clone()));
        assert_eq!(read(Video::from_stream("-".as_ref(), Cursor::new(bytes))), (frames, None));
    }
}

#[test]
fn luma_is_expanded_to_the_full_range_of_its_type() {
    let samples = |header: &str, luma: &[u8], chroma| {
        let (frames, _) = read(Video::from_stream("-".as_ref(), Cursor::new(y4m(header, 1, luma, chroma))));
        frames[0].picture.samples().clone()
    };
    let all: Vec<u8> = (0..=255).collect();
    let expanded = all.iter().map(|&level| ((f64::from(level) - 16.0) * 255.0 / 219.0).round() as u8).collect();
    assert_eq!(samples("W256 H1", &all, 256), Samples::U8(expanded));
    assert_eq!(samples("W256 H1 Cmono", &all, 0), Samples::U8(all));

    let deep = [0u16, 64, 65, 940, 1023].map(u16::to_le_bytes).concat();
    assert_eq!(samples("W5 H1 C444p10", &deep, 20), Samples::U16(vec![0, 0, 75, 65535, 65535]));
    assert_eq!(samples("W5 H1 Cmono10", &deep, 0), Samples::U16(vec![0, 4100, 4164, 60218, 65535]));
    assert_eq!(samples("W5 H1 Cmono16", &deep, 0), Samples::U16(vec![0, 64, 65, 940, 1023]));
}

#[test]
fn y4m_cut_anywhere_gives_its_whole_frames_and_then_an_error() {
    let studio = Studio::new();
    let bytes = y4m("W2 H2", 3, &[50; 4], 2);
    for length in 0..bytes.len() {
        let (good, rest) = (length.saturating_sub(16) / 12, length.saturating_sub(16) % 12);
        let from_stream = Video::from_stream("-".as_ref(), Cursor::new(bytes[..length].to_vec()));
        for (frames, error) in [Video::open(&studio.write("a", &bytes[..length])), from_stream].map(read) {
            assert_eq!((frames.len(), error.is_some()), (good, good == 0 || rest > 0), "{length}");
        }
    }
}

#[test]
fn a_bad_y4m_header_is_named() {
    for (header, words) in [
        ("W2", "size"),
        ("W-2 H2", "size"),
        ("W0 H2", "empty"),
        ("W60000 H60000", "too large"),
        ("W2 H2 Ffast", "frame rate"),
        ("W2 H2 C420p32", "420p32"),
        ("W1 H1 Cmono", "does not start"),
    ] {
        let (_, error) = read(Video::from_stream("clip".as_ref(), Cursor::new(y4m(header, 2, &[0; 4], 2))));
        assert!(error.as_ref().is_some_and(|error| error.contains("clip") && error.contains(words)), "{error:?}");
    }
}

#[test]
fn ffmpeg_gives_the_frames_that_y4m_does() {
    let studio = Studio::new();
    for form in ["yuv420p", "yuv444p -color_range pc", "gray", "yuv420p10le", "yuv422p12le -color_range pc", "gray16le"]
    {
        let direct = whole(&studio.film(&format!("-pix_fmt {form} -strict -1 a.y4m")));
        let packed = studio.film(&format!("-pix_fmt {form} -c:v ffv1 a.mkv"));
        assert!(direct.len() == 50 && whole(&packed) == direct, "{form}");
        assert!(read(Video::from_stream("-".as_ref(), File::open(packed).unwrap())) == (direct, None), "{form}");
    }
}

#[test]
fn rgb_and_palettes_give_the_grey_that_an_image_would() {
    let studio = Studio::new();
    let mut random = fastrand::Rng::with_seed(1);
    let greys = (0..=255).flat_map(|level| [level; 3]);
    let colours: Vec<u8> = greys.chain((0..3 * 256).map(|_| random.u8(..))).collect();
    let grey = |colours: &[u8]| {
        let luma = |[r, g, b]: [u32; 3]| ((r * 9798 + g * 19235 + b * 3735 + (1 << 14)) >> 15) as u8;
        Samples::U8(colours.as_chunks().0.iter().map(|colour| luma(colour.map(u32::from))).collect())
    };
    studio.write("a.rgb", colours.repeat(2));
    for output in ["-c:v png a.mov", "-pix_fmt bgr24 -c:v rawvideo a.avi", "-pix_fmt bgra -c:v ffv1 a.mkv"] {
        let frames = whole_both_ways(&studio.ffmpeg(&format!("-f rawvideo -pix_fmt rgb24 -s 32x16 -i a.rgb {output}")));
        assert_eq!(frames[1].picture.samples(), &grey(&colours), "{output}");
    }
    for output in ["a.gif", "-pix_fmt pal8 -c:v png b.mov"] {
        let path = studio.film(&format!("-vf split[a][b];[a]palettegen[p];[b][p]paletteuse {output}"));
        let first =
            studio.ffmpeg(&format!("-i {} -frames:v 1 -pix_fmt rgb24 b.rgb", path.file_name().unwrap().display()));
        assert_eq!(whole_both_ways(&path)[0].picture.samples(), &grey(&fs::read(first).unwrap()), "{output}");
    }
}

#[test]
fn deep_rgb_keeps_its_levels() {
    let studio = Studio::new();
    for (form, codec, levels, expected) in [
        ("rgb48le", "rawvideo", [0u16, 1, 40000, 65535].map(|level| [level; 3]).concat(), [0, 1, 40000, 65535]),
        ("gbrp10le", "ffv1", [0, 64, 940, 1023].repeat(3), [0, 4100, 60218, 65535]),
        ("gbrp12be", "rawvideo", [0, 1, 2048, 4095].map(u16::swap_bytes).repeat(3), [0, 16, 32776, 65535]),
        ("gbrap10le", "ffv1", [0, 64, 940, 1023].repeat(4), [0, 4100, 60218, 65535]),
    ] {
        studio.write("a.rgb", levels.into_iter().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
        let frames = whole(&studio.ffmpeg(&format!("-f rawvideo -pix_fmt {form} -s 2x2 -i a.rgb -c:v {codec} a.nut")));
        assert_eq!(frames[0].picture.samples(), &Samples::U16(expected.into()), "{form}");
    }
}

#[test]
fn colour_tags_do_not_change_luma() {
    let studio = Studio::new();
    let plain = whole(&studio.film("a.m2v"));
    assert_eq!((plain[0].time_s, plain[14].time_s), (0.0, 0.56));
    // BT.709, BT.2020 with PQ and with HLG, YCgCo and log.
    for [matrix, primaries, transfer] in [[1, 1, 1], [9, 9, 16], [10, 9, 18], [8, 1, 1], [1, 1, 9]] {
        let tags =
            format!("matrix_coefficients={matrix}:colour_primaries={primaries}:transfer_characteristics={transfer}");
        assert!(
            whole(&studio.ffmpeg(&format!("-i a.m2v -c copy -bsf:v mpeg2_metadata={tags} b.m2v"))) == plain,
            "{tags}"
        );
    }
}

#[test]
fn joined_transport_streams_keep_every_frame() {
    let studio = Studio::new();
    for name in ["a.ts", "a.m2ts"] {
        let path = studio.film(name);
        let (one, bytes) = (pictures(whole(&path)), fs::read(path).unwrap());
        let joined = whole_both_ways(&studio.write("joined", bytes.repeat(3)));
        assert!(joined.iter().all(|frame| (frame.time_s - frame.index as f64 / 25.0).abs() < 1e-6), "{name}");
        assert!(pictures(joined) == [&one[..]; 3].concat(), "{name}");
    }
}

#[test]
fn a_transport_stream_that_has_lost_packets_is_corrupt() {
    let studio = Studio::new();
    // Each frame fits one packet. With a whole frame gone, the decoder finds nothing wrong.
    let bytes = fs::read(studio.ffmpeg("-f lavfi -i color=s=16x16:d=2 -g 1 a.ts")).unwrap();
    let mut packets = bytes.as_chunks::<188>().0.to_vec();
    // ffmpeg repeats its tables before each key frame.
    let is_video = |packet: &[u8; 188]| packet[1] & 0x1f == 1 && packet[2] == 0;
    let later = packets.split_off(10).into_iter().filter(is_video).enumerate().filter(|(index, _)| *index != 20);
    let bytes = packets.into_iter().chain(later.map(|(_, packet)| packet)).flatten().collect::<Vec<_>>();
    let videos = [Video::open(&studio.write("b.ts", &bytes)), Video::from_stream("-".as_ref(), Cursor::new(bytes))];
    for (frames, error) in videos.map(read) {
        assert!(frames.len() == 49 && error.as_ref().is_some_and(|error| error.contains("missing")), "{error:?}");
    }
}

#[test]
fn large_files_come_through_a_pipe() {
    let studio = Studio::new();
    for output in ["a.gif", "a.mxf", "-c:v rawvideo -pix_fmt bgr24 a.avi"] {
        let path = studio.ffmpeg(&format!("-f lavfi -i testsrc=s=160x120:d=1,noise=alls=40:allf=t {output}"));
        assert!(fs::metadata(&path).unwrap().len() > 1 << 16 && whole_both_ways(&path).len() == 25, "{output}");
    }
}

#[test]
fn containers_are_recognised_whatever_their_names() {
    let studio = Studio::new();
    for name in ["a.mp4", "a.avi", "a.ts", "a.m2ts", "a.mpg", "a.flv", "a.wmv", "a.gif", "a.nut", "a.m2v"] {
        let renamed = studio.write("-i http:a%d?*'.png", fs::read(studio.film(name)).unwrap());
        let frames = whole(&renamed);
        assert!(looks_like_video(&renamed) && frames.len() == 50, "{name}");
        assert!((frames[49].time_s - frames[9].time_s - 1.6).abs() < 1e-6, "{name}");
    }
}

#[test]
fn bare_motion_jpeg_is_a_video_by_its_name() {
    let studio = Studio::new();
    let path = studio.film("a.mjpeg");
    let Ok(Media::Video(start)) = Media::open(&path) else { panic!("it was taken for its first picture") };
    assert!(matches!(read(start(false)), (frames, None) if frames.len() == 50));
    assert!(matches!(Media::open(&studio.write("a.jpg", fs::read(path).unwrap())), Ok(Media::Image(_))));
}

#[test]
fn an_mp4_comes_through_a_pipe_wherever_its_index_is() {
    let studio = Studio::new();
    for index in ["", "-movflags faststart ", "-movflags frag_keyframe+empty_moov "] {
        let path = studio.film(&format!("-s 320x240 -q 1 -g 1 -c:v mpeg4 {index}a.mp4"));
        assert_eq!(whole_both_ways(&path).len(), 50, "{index}");
    }
}

#[test]
fn a_variable_rate_keeps_its_times() {
    let studio = Studio::new();
    let path = studio.film("-vf settb=1/1000,setpts=N*N -enc_time_base 1/1000 -c:v ffv1 a.mkv");
    let times: Vec<_> = whole(&path).iter().map(|frame| frame.time_s).collect();
    assert_eq!(times, (0..50).map(|index| f64::from(index * index) / 1000.0).collect::<Vec<_>>());
}

#[test]
fn frames_are_turned_upright() {
    let studio = Studio::new();
    // ffmpeg cannot turn the last three as they are stored.
    for codec in [
        "mpeg4",
        "mjpeg -pix_fmt yuvj422p",
        "mpeg2video -pix_fmt yuv422p -bsf:v mpeg2_metadata=transfer_characteristics=9",
        "png -pix_fmt pal8",
    ] {
        let path = studio.film(&format!("-c:v {codec} a.mov"));
        let stored = whole(&path).remove(0).picture.into_samples();
        // The track's matrix, for a quarter turn clockwise.
        let mut bytes = fs::read(path).unwrap();
        let matrix = bytes.windows(4).rposition(|name| name == b"tkhd").unwrap() + 44;
        bytes[matrix..][..20].copy_from_slice(&[0, 1 << 16, 0, -1 << 16, 0].map(i32::to_be_bytes).concat());

        let upright = whole_both_ways(&studio.write("turned.mov", bytes)).remove(0).picture;
        let Samples::U8(stored) = stored else { panic!("8 bits stay 8 bits") };
        let turned = (0..64 * 48).map(|index| stored[(47 - index % 48) * 64 + index / 48]).collect();
        assert!((upright.width(), upright.into_samples()) == (48, Samples::U8(turned)), "{codec}");
    }
}

#[test]
fn a_truncated_file_gives_its_good_frames_and_then_an_error() {
    let studio = Studio::new();
    for output in ["-movflags faststart a.mp4", "a.mkv", "a.avi"] {
        let path = studio.film(&format!("-c:v mpeg4 -g 1 {output}"));
        let (all, bytes) = (whole(&path), fs::read(path).unwrap());
        let (frames, error) = read(Video::open(&studio.write("half", &bytes[..bytes.len() / 2])));
        assert!(frames.len() > 15 && all.starts_with(&frames), "{output}");
        assert!(error.is_some_and(|error| error.contains("half: it is truncated")), "{output}");
    }
}

#[test]
fn a_gif_must_reach_its_trailer_whatever_follows() {
    let studio = Studio::new();
    let bytes = fs::read(studio.film("a.gif")).unwrap();
    let padded = [&bytes[..], b"\0\0\n"].concat();
    for (content, is_whole) in [(&padded[..], true), (&bytes, true), (&bytes[..bytes.len() / 2], false)] {
        let from_stream = Video::from_stream("-".as_ref(), Cursor::new(content.to_vec()));
        for (frames, error) in [Video::open(&studio.write("b.gif", content)), from_stream].map(read) {
            assert!(frames.len() > 10 && (frames.len() == 50) == is_whole);
            assert_eq!(error.map(|error| error.contains("truncated")), (!is_whole).then_some(true));
        }
    }
}

#[test]
fn names_and_tags_are_not_taken_for_the_log() {
    let studio = Studio::new();
    let plain = studio.film("-c:v mpeg4 a.mkv");
    let expected = whole(&plain);
    for text in ["frame:1 pts:5000000000 pts_time:5", "color_range:pc", "[error] none"] {
        studio.write("tags", format!(";FFMETADATA1\ntitle={text}\n[STREAM]\ntitle={text}\n"));
        let tagged = studio.ffmpeg("-i a.mkv -i tags -map_metadata 1 -map_metadata:s:v 1:s:0 -c copy b.mkv");
        assert!(whole(&tagged) == expected, "{text}");
        if cfg!(unix) {
            let renamed = studio.write(&format!("a\x01\n{text}\n{text}\n.mkv"), fs::read(&plain).unwrap());
            assert!(whole(&renamed) == expected, "{text}");
        }
    }
}

#[test]
fn text_is_refused_and_a_playlist_opens_no_other_file() {
    let studio = Studio::new();
    studio.film("a.ts");
    for (name, content) in [
        ("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\na.ts\n#EXT-X-ENDLIST\n"),
        ("notes", "Nothing but words"),
        ("list.mp4", "ffconcat version 1.0\nfile a.ts\n"),
    ] {
        let (frames, error) = read(Video::open(&studio.write(name, content)));
        assert!(frames.is_empty() && error.is_some_and(|error| error.contains("not a video")), "{name}");
    }
}

#[test]
fn sound_alone_is_refused() {
    let studio = Studio::new();
    let (_, error) = read(Video::open(&studio.ffmpeg("-f lavfi -i sine=d=0.1 -c:a flac a.mkv")));
    assert!(error.as_ref().is_some_and(|error| error.contains("no video stream")), "{error:?}");
}

#[cfg(target_os = "linux")]
#[test]
fn ffmpeg_ends_with_its_reader() {
    let studio = Studio::new();
    let path = studio.ffmpeg("-f lavfi -i testsrc=s=640x480:d=1 -c:v mpeg4 a.avi");
    let children = || fs::read_to_string("/proc/thread-self/children").unwrap().split_whitespace().count();
    let mut video = Video::open(&path).unwrap();
    assert_eq!((video.next().unwrap().unwrap().index, children()), (0, 1));
    drop(video);
    assert_eq!(children(), 0);
}
