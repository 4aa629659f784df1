//! A device is serialised by its name, such as `cuda:1`. Rows and options derive their own forms.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

use crate::Device;

impl Serialize for Device {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Device {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(Error::custom)
    }
}
