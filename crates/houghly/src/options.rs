//! Options that can be listed, read and set by name, which is all that the command and Python know of them.

use crate::{Result, ranges::Span};

/// What values an option takes. Whether a value makes sense is for [`Options::check`] to say.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Flag,
    Count { max: u64 },
    Number,
    Range,
    Vector,
    Choice(&'static [&'static str]),
}

/// A value of the [`Kind`] of the same name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    Flag(bool),
    Count(u64),
    Number(f64),
    Range((f64, f64)),
    /// What an [`Editor`] may give for a range. The option knows what it means.
    Span(Span),
    Vector([f64; 3]),
    Choice(&'static str),
}

impl Value {
    pub(crate) fn completed(self, range: impl FnOnce(Span) -> (f64, f64)) -> Self {
        if let Self::Span(span) = self { Self::Range(range(span)) } else { self }
    }
}

/// A type that an option may have.
pub trait OptionType: Copy {
    const KIND: Kind;

    /// None if it is left to the detector.
    fn to_value(self) -> Option<Value>;

    /// None if the value is of another kind.
    fn from_value(value: Value) -> Option<Self>;
}

macro_rules! option_types {
    ($($type:ty: $variant:ident $({ $($limit:tt)+ })?,)+) => {$(
        impl OptionType for $type {
            const KIND: Kind = Kind::$variant $({ $($limit)+ })?;

            fn to_value(self) -> Option<Value> {
                Some(Value::$variant(self.try_into().ok()?))
            }

            fn from_value(value: Value) -> Option<Self> {
                if let Value::$variant(value) = value { value.try_into().ok() } else { None }
            }
        }
    )+};
}

option_types! {
    bool: Flag,
    u32: Count { max: u32::MAX as u64 },
    usize: Count { max: usize::MAX as u64 },
    f64: Number,
    (f64, f64): Range,
    [f64; 3]: Vector,
}

/// An enum whose variants are chosen by name.
pub trait Choice: Copy + PartialEq + 'static {
    const VARIANTS: &[Self];
    /// In the same order, and in lower case.
    const NAMES: &[&str];
}

impl<T: Choice> OptionType for T {
    const KIND: Kind = Kind::Choice(T::NAMES);

    fn to_value(self) -> Option<Value> {
        T::VARIANTS.iter().position(|&variant| variant == self).map(|index| Value::Choice(T::NAMES[index]))
    }

    fn from_value(value: Value) -> Option<Self> {
        T::NAMES.iter().position(|&name| Value::Choice(name) == value).map(|index| T::VARIANTS[index])
    }
}

impl<T: OptionType> OptionType for Option<T> {
    const KIND: Kind = T::KIND;

    fn to_value(self) -> Option<Value> {
        self?.to_value()
    }

    fn from_value(value: Value) -> Option<Self> {
        T::from_value(value).map(Some)
    }
}

/// One option of a struct, as it is set now.
#[derive(Clone, Copy, Debug)]
pub struct Setting {
    pub name: &'static str,
    /// The field's doc comment. Each line starts with a space.
    pub help: &'static str,
    /// The field that holds it, such as `edges`, if it is one of a nested struct.
    pub group: Option<&'static str>,
    pub kind: Kind,
    pub value: Option<Value>,
}

/// Sees each option, and may give it a new value, which must be of its kind.
pub type Editor<'a> = &'a mut dyn FnMut(Setting) -> Option<Value>;

/// A field of a struct of [`Options`]: one option, or a struct of more.
pub(crate) trait Member {
    fn edit_as(&mut self, name: &'static str, help: &'static str, editor: Editor);
}

impl<T: OptionType> Member for T {
    fn edit_as(&mut self, name: &'static str, help: &'static str, editor: Editor) {
        if let Some(value) = editor(Setting { name, help, group: None, kind: T::KIND, value: self.to_value() }) {
            *self = T::from_value(value.completed(Span::unbounded)).expect("the value is of the option's kind");
        }
    }
}

/// A struct of options. `options!` implements this.
pub trait Options: Copy + Default + Send + Sync + 'static {
    /// The struct's name.
    const NAME: &str;

    /// Shows every option to `editor`, in order.
    fn edit(&mut self, editor: Editor);

    /// Fails if any option makes no sense.
    fn check(&self) -> Result<()>;

    /// Every option, at its default.
    fn defaults() -> Vec<Setting> {
        let mut settings = Vec::new();
        Self::default().edit(&mut |setting| {
            settings.push(setting);
            None
        });
        settings
    }
}

impl Options for () {
    const NAME: &str = "";

    fn edit(&mut self, _editor: Editor) {}

    fn check(&self) -> Result<()> {
        Ok(())
    }
}

/// Defines a struct of [`Options`], which needs a `Default` and a `check` of its own.
///
/// A field's doc comment is its help in the command and in Python too, so it has no links or Rust syntax. After that,
/// `#[range(function)]` says what one number or an open end means for a range.
macro_rules! options {
    ($(#[$attribute:meta])* pub struct $name:ident {
        $($(#[doc = $help:literal])+ $(#[range($range:expr)])? pub $field:ident: $type:ty,)+
    }) => {
        $(#[$attribute])*
        pub struct $name {
            $($(#[doc = $help])+ pub $field: $type,)+
        }

        impl $crate::options::Options for $name {
            const NAME: &str = stringify!($name);

            fn edit(&mut self, editor: $crate::options::Editor) {
                use $crate::options::Member;
                $(self.$field.edit_as(stringify!($field), concat!($($help, "\n"),+), &mut |setting| {
                    editor(setting)$(.map(|value| value.completed($range)))?
                });)+
            }

            fn check(&self) -> $crate::Result<()> {
                $name::check(self)
            }
        }

        impl $crate::options::Member for $name {
            fn edit_as(&mut self, name: &'static str, _help: &'static str, editor: $crate::options::Editor) {
                use $crate::options::{Options, Setting};
                self.edit(&mut |setting| editor(Setting { group: Some(name), ..setting }));
            }
        }
    };
}
pub(crate) use options;
