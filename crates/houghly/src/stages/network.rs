//! A classifier with one hidden layer of rectified linear units, as `bench/fit/network.py` fits it.

use std::{env, sync::LazyLock};

/// Whether every rim is written to standard error with its features, for fitting a classifier.
pub(crate) static IS_DUMPING: LazyLock<bool> = LazyLock::new(|| env::var_os("HOUGHLY_DUMP_RIMS").is_some());

/// Declares a struct `Features` of these fields, which the module `weights` beside it classifies.
macro_rules! features {
    ($($(#[$doc:meta])+ $name:ident,)+) => {
        /// What is known of a rim, in the pixels of its own level, or else the weights of those things.
        #[derive(Clone, Copy, Debug)]
        pub(super) struct Features<T = f32> {
            $($(#[$doc])+ pub $name: T,)+
        }

        impl Features {
            /// The log-odds that the rim is that of a shape which is sought.
            pub fn log_odds(&self) -> f32 {
                use super::weights::{BIAS, BIASES, OUTPUTS, WEIGHTS};

                // The units are summed side by side in vectors.
                let mut sums = BIASES;
                $(sums.iter_mut().zip(&WEIGHTS.$name).for_each(|(sum, weight)| *sum += weight * self.$name);)+
                sums.iter().zip(&OUTPUTS).fold(BIAS, |sum, (input, output)| sum + output * input.max(0.0))
            }
        }
    };
}
pub(crate) use features;
