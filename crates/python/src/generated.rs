macro_rules! keywords {
    ($x:ident) => {
        "x=None"
    };
}
macro_rules! option_help {
    ($x:ident) => {
        ""
    };
}
pub(crate) use {keywords, option_help};
