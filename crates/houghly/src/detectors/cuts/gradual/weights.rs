use super::classifier::Features;
pub(super) const WEIGHTS: Features<[f32; 1]> = Features {
    is_wipe: [0.0],
    log_length: [0.0],
    similarity: [-10.0],
    whole_similarity: [0.0],
    least_middle_similarity: [0.0],
    most_middle_similarity: [0.0],
    blend: [40.0],
    still_share: [0.0],
    area: [0.0],
    dip_depth: [0.0],
    log_dip_residual: [0.0],
    log_contrast_residual: [0.0],
    log_coarse_residual: [0.0],
    log_mix_residual: [0.0],
    log_patchwork_residual: [0.0],
    log_fine_mix_residual: [0.0],
    log_fine_patchwork_residual: [0.0],
    log_change: [0.0],
    log_relative_change: [0.0],
    log_most_prominence: [0.0],
    log_least_prominence: [0.0],
    log_unevenness: [0.0],
    changed_share: [0.0],
    histogram_share: [0.0],
    log_contrast_ratio: [0.0],
    log_coarse_ratio: [0.0],
    sharpness: [0.0],
    roughness: [0.0],
};
pub(super) const BIASES: [f32; 1] = [100.0];
pub(super) const OUTPUTS: [f32; 1] = [1.0];
pub(super) const BIAS: f32 = -100.0;
