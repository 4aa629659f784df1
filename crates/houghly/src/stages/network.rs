//! A classifier with one hidden layer of rectified linear units, as `bench/fit/network.py` fits it.

/// Named numbers that describe a candidate. `features!` implements this.
pub(crate) trait Inputs {
    fn dot(&self, other: &Self) -> f32;
}

/// Declares a struct `Features` of these fields.
macro_rules! features {
    ($($(#[$doc:meta])+ $name:ident,)+) => {
        /// What is known of a rim, in the pixels of its own level.
        #[derive(Clone, Copy, Debug)]
        pub(super) struct Features {
            $($(#[$doc])+ pub $name: f32,)+
        }

        impl $crate::stages::network::Inputs for Features {
            fn dot(&self, other: &Self) -> f32 {
                0.0 $(+ self.$name * other.$name)+
            }
        }
    };
}
pub(crate) use features;

pub(crate) struct Unit<F> {
    pub weights: F,
    pub bias: f32,
    /// Its weight in the log-odds.
    pub output: f32,
}

pub(crate) fn log_odds<F: Inputs>(features: &F, hidden: &[Unit<F>], bias: f32) -> f32 {
    hidden.iter().fold(bias, |sum, unit| sum + unit.output * (features.dot(&unit.weights) + unit.bias).max(0.0))
}

/// Whether every rim is written to standard error with its features, for fitting a classifier.
pub(crate) static IS_DUMPING: std::sync::LazyLock<bool> =
    std::sync::LazyLock::new(|| std::env::var_os("HOUGHLY_DUMP_RIMS").is_some());
