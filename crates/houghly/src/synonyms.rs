//! What to tell somebody who uses another library's name for an option.

/// Names in lower case with no separators, the option that does their job, and what differs. The first that applies counts.
const SYNONYMS: &[(&[&str], &str, &str)] = &[
    (&["minradius", "maxradius", "radii", "r"], "radius", ", a range from the least to the greatest"),
    (&["diameter", "size"], "radius", ", in pixels"),
    (&["mindist"], "min_distance", ", or nothing: each shape is reported once"),
    (
        &["param1", "threshold2", "highthreshold", "cannyhighthresh"],
        "high",
        ", or nothing: thresholds are chosen for you",
    ),
    (&["threshold1", "lowthreshold", "cannylowthresh"], "low", ", or nothing: thresholds are chosen for you"),
    (&["threshold", "votes"], "min_votes", ", or nothing: lines that stand out are kept"),
    (
        &["param2", "threshold", "score", "confidence"],
        "min_score",
        ", from 0 to 1, or nothing: chance shapes are dropped",
    ),
    (&["threshold"], "high", ", or nothing: thresholds are chosen for you"),
    (&["minlinelength", "linelength"], "min_length", ""),
    (&["maxlinegap", "linegap"], "max_gap", ""),
    (&["rho"], "rho_step", ""),
    (&["theta"], "theta_step_deg", ", in degrees"),
    (
        &["mintheta", "maxtheta", "angle", "angledeg", "thetadeg"],
        "theta_range_deg",
        ", a range in degrees: 0 is upright",
    ),
    (&["angle", "angles", "minangle", "maxangle", "rotation"], "angle_deg", ", a range in degrees"),
    (&["minscale", "maxscale", "scales"], "scale", ", a range"),
    (&["l2gradient"], "norm", ", which is l1 or l2"),
    (&["blur", "ksize", "sigmax"], "sigma", ", the standard deviation of the blur"),
    (&["n", "top", "count", "maxcount", "numpeaks", "linesmax", "maxresults"], "limit", ""),
    (&["roi"], "mask", ", or crop the image"),
    (&["cameramatrix", "k"], "camera", ""),
    (&["distcoeffs"], "distortion", ""),
    (&["gpu", "cuda", "cpu", "usegpu"], "device", ", which is auto, cpu or cuda"),
    (&["thickness", "linewidth"], "width", ""),
];

/// Names whose job nobody need do, and why.
const NEEDLESS: &[(&[&str], &str)] = &[
    (&["dp", "rho", "theta"], "results are refined to a fraction of a pixel"),
    (&["method", "mode"], "there is one method"),
    (&["aperturesize"], "the gradient is always 3x3"),
];

/// Options that only some other detector has, which is then the one that was meant.
const ELSEWHERE: &[(&[&str], &str, &str)] =
    &[(&["minlinelength", "maxlinegap", "minlength", "maxgap"], "theta_range_deg", "segments")];

/// What to do about an unknown option. `spelled` gives an option as the user would write it, if the call has it.
pub fn instead_of(unknown: &str, spelled: impl Fn(&str) -> Option<String>) -> Option<String> {
    let name = unknown.replace(['_', '-'], "").to_lowercase();
    let is_among = |names: &[&str]| names.contains(&name.as_str());
    let mut synonyms = SYNONYMS.iter().filter(|(names, ..)| is_among(names));
    let mut elsewhere = ELSEWHERE.iter().filter(|(names, ..)| is_among(names));
    (synonyms.find_map(|(_, option, remark)| Some(format!("use {}{remark}", spelled(option)?))))
        .or_else(|| {
            elsewhere
                .find_map(|(_, own, other)| spelled(own).map(|_| format!("use `{other}`, which has lengths and gaps")))
        })
        .or_else(|| NEEDLESS.iter().find(|(names, _)| is_among(names)).map(|(_, why)| format!("leave it out: {why}")))
}
