//! A plan's `[search]` table, whose keys are the options of a template and of its search.

use houghly::registry::{Kind, Options, Value};
use serde::de::DeserializeOwned;

/// Sets the option of this name. None if there is no such option, and otherwise what it must be if it is not.
pub(super) fn set(options: &mut impl Options, name: &str, given: &toml::Value) -> Option<Result<(), String>> {
    let mut outcome = None;
    options.edit(&mut |setting| {
        let value = (setting.name == name).then(|| value_of(setting.kind, given))?;
        outcome = Some(value.clone().map(drop));
        value.ok()
    });
    outcome
}

fn value_of(kind: Kind, given: &toml::Value) -> Result<Value, String> {
    fn read<T: DeserializeOwned>(given: &toml::Value, wanted: &str) -> Result<T, String> {
        given.clone().try_into().map_err(|_| wanted.into())
    }
    match kind {
        Kind::Flag => read(given, "true or false").map(Value::Flag),
        Kind::Count { .. } => read::<u32>(given, "a whole number").map(|count| Value::Count(count.into())),
        Kind::Number => read(given, "a number").map(Value::Number),
        Kind::Range => (read(given, "").map(|only: f64| (only, only)))
            .or_else(|_| read(given, "a number, or two as in [1, 2]"))
            .map(Value::Range),
        Kind::Vector => read(given, "three numbers").map(Value::Vector),
        Kind::Choice(names) => (names.iter().find(|&&name| given.as_str() == Some(name)))
            .map(|name| Value::Choice(name))
            .ok_or_else(|| format!("one of {names:?}")),
    }
}
