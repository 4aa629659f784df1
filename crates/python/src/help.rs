//! The library's declarations in Python's words: signatures, docstrings and annotations.

use houghly::registry::{Fields, Help, ImageDetector, Kind, Options, Setting, Value};
use pyo3::prelude::*;

/// CPython reads the signature from its start.
pub fn docstring<D: ImageDetector>() -> String {
    let Help { summary, details, python_example, .. } = D::HELP;
    let OptionSet { keywords, help, .. } = OptionSet::of::<D::Options>();
    let (leading, edges) = match D::TAKES_EDGE_MAPS {
        true => (
            "image=None, *, edges=None",
            "    edges: An edge map, non-zero at edges, or a list or a stack of them, to use instead of the edges of `image`.\n",
        ),
        false => ("image, *", ""),
    };
    let (name, fields, example) = (D::NAME, D::Row::NAMES.join(", "), python_example.join("\n"));
    format!(
        "{name}({leading}, {keywords}, mask=None, axes=None, device=None, errors='raise')\n--\n
{summary}.

{details}

Args:
    image: An image, or a list or a stack of images, as for `edges`.
{edges}{help}
    mask, axes, device, errors: As for `edges`.

Returns:
    A structured array with the fields {fields}.
    A list of images gives a list. A stack gives one table, whose first field is `image`, the index.
    For both, every option may be a list with one value per image.

{example}"
    )
}

/// A struct of options.
#[derive(IntoPyObject)]
pub struct OptionSet {
    name: &'static str,
    /// Their part of a signature.
    keywords: String,
    /// Their part of a docstring.
    help: String,
    /// The name and the type of each.
    annotations: Vec<(&'static str, String)>,
}

impl OptionSet {
    pub fn of<O: Options>() -> Self {
        let settings = O::defaults();
        let keyword = |setting: &Setting| format!("{}={}", setting.name, literal(setting.value));
        let entry =
            |setting: &Setting| format!("    {}:{}", setting.name, setting.help.trim_end().replace('\n', "\n       "));
        Self {
            name: O::NAME,
            keywords: Vec::from_iter(settings.iter().map(keyword)).join(", "),
            help: Vec::from_iter(settings.iter().map(|setting| entry(setting) + &choices(setting.kind))).join("\n"),
            annotations: settings.iter().map(|setting| (setting.name, annotation(setting.kind))).collect(),
        }
    }
}

fn choices(kind: Kind) -> String {
    if let Kind::Choice(names) = kind { format!(" It is {}.", one_of(names)) } else { String::new() }
}

/// Such as `'l1' or 'l2'`.
pub fn one_of(names: &[&str]) -> String {
    format!("'{}'", names.join("' or '"))
}

fn literal(value: Option<Value>) -> String {
    match value {
        None => "None".into(),
        Some(Value::Flag(flag)) => if flag { "True" } else { "False" }.into(),
        Some(Value::Count(count)) => count.to_string(),
        Some(Value::Number(number)) => format!("{number:?}"),
        Some(Value::Range(range)) => format!("{range:?}"),
        Some(Value::Span(_)) => unreachable!("a default is a whole range"),
        Some(Value::Vector([x, y, z])) => format!("{:?}", (x, y, z)),
        Some(Value::Choice(name)) => format!("'{name}'"),
    }
}

fn annotation(kind: Kind) -> String {
    match kind {
        Kind::Flag => "bool".into(),
        Kind::Count { .. } => "int".into(),
        Kind::Number => "float".into(),
        Kind::Range => "_Range".into(),
        Kind::Vector => "ArrayLike".into(),
        Kind::Choice(names) => format!("Literal{names:?}"),
    }
}
