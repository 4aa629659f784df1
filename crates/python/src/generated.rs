//! The library's options, for docstrings that are written by hand. `cargo xtask stubs` writes this file.

macro_rules! keywords {
    (EdgeOptions) => {
        "low=None, high=None, sigma=1.0, norm='l2', sensitivity=1.0"
    };
    (LineOptions) => {
        "min_votes=None, rho_step=1.0, theta_step_deg=1.0, theta_range_deg=(0.0, 180.0), low=None, high=None, sigma=1.0, norm='l2', sensitivity=1.0, min_score=0.0, limit=None"
    };
    (MatchOptions) => {
        "exhaustive=False, min_score=None, max_overlap=None, compete=False, limit=None"
    };
    (OutlineOptions) => {
        "exhaustive=False, low=None, high=None, sigma=1.0, norm='l2', sensitivity=1.0, min_score=None, limit=None"
    };
    (PoseOptions) => {
        "exhaustive=False, sensitivity=1.0, min_score=None, limit=None"
    };
    (CutOptions) => {
        "angle_deg=(-30.0, 30.0), scale=(0.8, 1.25), angle_step_deg=None, scale_step=None, motion=False, sensitivity=1.0, min_score=0.0, limit=None"
    };
    (Line3dOptions) => {
        "tolerance=None, min_points=8, min_score=0.0, limit=None"
    };
    (TemplateOptions) => {
        "angle_deg=(0.0, 360.0), scale=(1.0, 1.0), angle_step_deg=None, scale_step=None, low=None, high=None, sigma=1.0, norm='l2', sensitivity=1.0, any_contrast=False"
    };
    (ModelOptions) => {
        "distance=None, view=None, view_angle_deg=None"
    };
    (UnwrapOptions) => {
        "width=512, height=64"
    };
    (MeasureOptions) => {
        "reach=6.0, polarity=None, pixel_size=None"
    };
}
pub(crate) use keywords;

macro_rules! option_help {
    (EdgeOptions) => {
        "    low: The gradient that continues an edge: a 3x3 Sobel magnitude in the image's own units. By default it comes\n        from the image.\n    high: The gradient that starts an edge. By default it comes from the image.\n    sigma: The standard deviation of the Gaussian blur in pixels, from 0 for none to 100.\n    norm: How the gradient's magnitude is measured. It is 'l1' or 'l2'.\n    sensitivity: Above 1, fainter edges and weaker shapes are admitted, and below 1 only clearer ones. From 0.1 to 10."
    };
    (MatchOptions) => {
        "    exhaustive: Try every pose at every pixel, not from coarse to fine. It takes hundreds of times as long.\n    min_score: The lowest score to keep, from 0 to 1. By default, what chance could explain is dropped.\n    max_overlap: The most of its area, from 0 to 1, that a match may share with a better one. By default it is a half, but a\n        nearly complete copy with edges of its own may share more.\n    compete: Among several templates, give each object only to the one that fits it best.\n    limit: The most matches to keep."
    };
    (OutlineOptions) => {
        "    exhaustive: Sum every outline at every pixel. It is slower, and the result is the same.\n    low: The gradient that continues an edge: a 3x3 Sobel magnitude in the image's own units. By default it comes\n        from the image.\n    high: The gradient that starts an edge. By default it comes from the image.\n    sigma: The standard deviation of the Gaussian blur in pixels, from 0 for none to 100.\n    norm: How the gradient's magnitude is measured. It is 'l1' or 'l2'.\n    sensitivity: Above 1, fainter edges and weaker shapes are admitted, and below 1 only clearer ones. From 0.1 to 10.\n    min_score: The lowest score to keep, from 0 to 1. No peak scores 0.\n    limit: The most peaks to keep."
    };
    (PoseOptions) => {
        "    exhaustive: Refine far more candidates. It takes dozens of times as long.\n    sensitivity: Above 1, objects that are less clear or partly hidden are admitted, and below 1 only clearer ones. From 0.1 to 10.\n    min_score: The lowest score to keep, from 0 to 1. By default it is 0.5.\n    limit: The most poses to keep."
    };
    (CutOptions) => {
        "    angle_deg: How far the picture may turn from one frame to the next, in degrees. The range may wrap. One number is the\n        most either way.\n    scale: How far it may shrink and grow, where 1 is unchanged. One number is the most either way.\n    angle_step_deg: The step between the angles that are tried for the motion. By default it suits the frame's size.\n    scale_step: The same between scales.\n    motion: Also report how the picture moves from each frame to the next. It takes far longer, and changes no edit.\n    sensitivity: Above 1, less certain cuts, dissolves and wipes are admitted, and below 1 only clearer ones. From 0.1 to 10.\n    min_score: The lowest score to keep, from 0 to 1.\n    limit: The most edits to keep, from the start of the video."
    };
    (Line3dOptions) => {
        "    tolerance: How far a point may be from its line, in the cloud's units, or in metres if a file has longitude and\n        latitude. By default it comes from the scatter of the lines nearby.\n    min_points: The fewest points that a segment may have, from 3 up.\n    min_score: The lowest score to keep, from 0 to 1.\n    limit: The most segments to keep."
    };
    (TemplateOptions) => {
        "    angle_deg: The first and last angle to search, in degrees counter-clockwise on screen. The range may wrap, as 350 to\n        10 and -10 to 10 do. Ends that are 360 apart, in either order, are the whole circle.\n    scale: The least and greatest size, as multiples of the template's own. An open end goes 4 times beyond the other and 1.\n    angle_step_deg: From one angle that is tried to the next. Matches are refined between them. By default it\n        comes from the template's size.\n    scale_step: From one scale to the next, likewise.\n    low: The gradient that continues an edge: a 3x3 Sobel magnitude in the image's own units. By default it comes\n        from the image.\n    high: The gradient that starts an edge. By default it comes from the image.\n    sigma: The standard deviation of the Gaussian blur in pixels, from 0 for none to 100.\n    norm: How the gradient's magnitude is measured. It is 'l1' or 'l2'.\n    sensitivity: Above 1, fainter edges and weaker shapes are admitted, and below 1 only clearer ones. From 0.1 to 10.\n    any_contrast: Also find the shape with its contrast reversed, wholly or in part."
    };
    (ModelOptions) => {
        "    distance: The least and greatest distance from the camera to the middle of the object, in the mesh's\n        units. By default it is 3 to 20 of the object's radii.\n    view: The direction in the mesh's frame that the camera is in, if that is known. 0, 0, 1 is above a part\n        that stands with its z axis up.\n    view_angle_deg: The least and greatest angle between `view` and the direction of the camera. By default it is 0 to 90."
    };
    (UnwrapOptions) => {
        "    width: The rectangle's columns, which go counter-clockwise from the right.\n    height: Its rows, which go from the pupil outwards."
    };
    (MeasureOptions) => {
        "    reach: How far from where it is expected an edge may lie, in pixels.\n    polarity: Take only an edge that is brighter, or darker, inside. A segment's inside is on its right, from its first end. It is 'bright' or 'dark'.\n    pixel_size: The length of a pixel on the part. Results are then in its unit."
    };
}
pub(crate) use option_help;
