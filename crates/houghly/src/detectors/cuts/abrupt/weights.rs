use super::classifier::Features;
pub(super) const WEIGHTS: Features<[f32; 1]> = Features {
    similarity: [-20.0],
    whole_similarity: [0.0],
    usual_similarity: [10.0],
    log_spike: [0.0],
    log_lead: [0.0],
    log_change: [1.0],
    changed_share: [0.0],
    replaced_share: [0.0],
    still_share: [0.0],
    area: [0.0],
    histogram_share: [0.0],
    log_least_contrast: [0.0],
    log_most_contrast: [0.0],
    missing: [0.0],
};
pub(super) const BIASES: [f32; 1] = [100.0];
pub(super) const OUTPUTS: [f32; 1] = [1.0];
pub(super) const BIAS: f32 = -101.0;
